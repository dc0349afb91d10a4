// Any of several declared levels.

import { listControl } from "../filling/choices.js";
import { titleOf } from "../terminal/text.js";
import { BadValue, EncodableField, readJson } from "./base.js";
import ChoiceField from "./choice.js";

const NONE = "(none)";

const MOST_LEVELS_READ = 500;

/** A value is a list of levels' keys. A model reads yes or no for each level. */
export default class MultiField extends EncodableField {
  static designer = {
    ...ChoiceField.designer,
    name: "Choose several",
    position: 25,
    groups: ["parameters", "context"],
    holdsSeveral: true,
    canBeRead: (draft) => ChoiceField.designer.canBeRead(draft) && draft.levels.length <= MOST_LEVELS_READ,
    declare: (draft, kit) => ({ source: draft.source, levels: kit.declareLevels(draft.levels) }),
    rows: (draft, kit, page) => kit.sourceEditor(draft, page),
  };

  /** Return the keys in a list in JSON, as its control writes them, or in text as a cell has them. */
  keysIn(text) {
    if (!text || text === NONE) return [];
    if (text.startsWith('["')) return readJson(text, "not_level");
    const isSpaced = text.includes(";") || this.levels.some(({ key }) => /\s/.test(key));
    return text.split(isSpaced ? /\s*;\s*/ : /\s+/).filter(Boolean);
  }

  read(text) {
    const keys = this.keysIn(text);
    if (this.required && !keys.length) throw new BadValue("required");
    const { options } = this;
    if (options.size && !keys.every((key) => options.has(key))) throw new BadValue("not_level");
    return [...new Set(keys)];
  }

  asTyped(value) {
    return value.length ? JSON.stringify(value) : NONE;
  }

  get options() {
    return new Map(this.levels.map((level) => [level.key, titleOf(level)]));
  }

  /** What a parameter's value is when it was asked, and left empty. */
  get blankValue() {
    return [];
  }

  get takesSeveral() {
    return true;
  }

  get isGroup() {
    return true;
  }

  control(slot) {
    return listControl(this, this.levels, slot);
  }

  show(value) {
    const { options } = this;
    return [value].flat().map((key) => options.get(key) ?? key).join(", ") || "—";
  }

  get translations() {
    return [...super.translations, ...this.levels.map(({ titles }) => titles)];
  }

  get columns() {
    return this.levels.map(() => ({ isCategorical: true }));
  }

  toColumns(value) {
    return this.levels.map(({ key }) => (value === undefined ? null : Number(value.includes(key))));
  }
}
