// Free text.

import { MOST_TERMS, termCodes } from "../words.js";
import { TextField, textBox } from "./base.js";

/** Free text. A model reads the hashes of its words. */
export default class NoteField extends TextField {
  static designer = {
    ...TextField.designer,
    name: "Note",
    position: 40,
    groups: ["parameters", "context"],
    declare: ({ one_line }) => ({ one_line }),
    entryRows: (draft, kit) => kit.flag("One line is enough", draft, "one_line"),
  };
  static longest = 5000;

  control(slot) {
    if (this.appearance?.includes("barcode")) return super.control(slot);
    return this.one_line ? textBox("input", slot) : textBox("textarea", slot, { rows: 2 });
  }

  get columns() {
    return Array(MOST_TERMS).fill({ isCategorical: true });
  }

  /** Return the hashes of the note's terms, and then nulls. */
  toColumns(value) {
    const codes = termCodes(value ?? "");
    return this.columns.map((_, place) => codes[place] ?? null);
  }
}
