// Questions that are asked again for each plant, child or sample.

import { fieldFrom } from "../spec.js";
import { _ } from "../terminal/text.js";
import { BadValue, Field, readJson } from "./base.js";

export const MOST_ROWS = 1000;

const isRow = (row) => row?.constructor === Object;

/** A value is a list of rows, each with the values of `fields` by key. `filling/repeats.js` draws them. */
export default class RepeatField extends Field {
  static designer = {
    ...Field.designer,
    name: "Repeat",
    position: 110,
    holdsFields: true,
    declare: ({ count }) => ({ count }),
    rows: (draft, kit, page) => kit.repeatRows(draft, page),
  };

  get innerFields() {
    return this.fields.map(fieldFrom);
  }

  read(text) {
    const rows = readJson(text, "not_rows");
    if (!Array.isArray(rows) || !rows.every(isRow) || rows.length > MOST_ROWS) throw new BadValue("not_rows");
    return rows;
  }

  asTyped(value) {
    return JSON.stringify(value);
  }

  show(value) {
    return _("Rows: {count}", { count: value.length });
  }

  get translations() {
    return [...super.translations, ...this.innerFields.flatMap((field) => field.translations)];
  }
}
