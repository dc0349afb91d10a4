// What every kind of field can do in the browser. Other code calls these, and never asks for the kind.
//
// Every other file in this folder is one kind: it is named for the kind's `type`, and its default export
// extends a class of this file. The server lists them in `common.js` and `index.js`, which are not on disk.
// Each is the twin of a module in `spec/fields/`, and `tests/value_cases.json` holds the two together.

import { h, option } from "../dom.js";
import { scanButton } from "../terminal/scan.js";
import { _, titleOf, translated } from "../terminal/text.js";

const MOST_BUTTONS = 6;
const UNREADABLE = "?";
const UNSTORABLE = /[\0\p{Surrogate}]/u;

/** Typed text that its field refuses. `code` is the one that the server would give. */
export class BadValue extends Error {
  constructor(code) {
    super(code);
    this.code = code;
  }
}

/**
 * How a control talks to its form. A control holds its value as text.
 * @typedef {object} Slot
 * @property {string} id The id that its label points to.
 * @property {string} text What it starts with.
 * @property {(text: string) => void} change Reports new text.
 * @property {(work: Promise<string>, show: (text: string) => void) => void} attempt Reports text that takes
 *   time to find. `show` puts it in the control. If `work` fails, nothing is saved until the operator has answered.
 * @property {boolean} [likeOdk] True on a form with logic, whose expressions expect values as ODK has them.
 */

/**
 * One thing that a book asks about a case. A kind must define only `read` and its name in `designer`.
 * A field has the attributes of its declaration in the spec, so no method may share a name with one.
 */
export class Field {
  /**
   * The kind's part of the designer. Its functions take `draft`, the plain object being edited, and
   * `kit`, the helpers of `designer/kit.js`. Those are passed in so that a terminal never loads them.
   */
  static designer = {
    /** What the Kind menu calls it. */
    name: "",
    /** Menus list the lowest first, and a new field is of the first kind. */
    position: 1000,
    /** The menus that offer it: any of "parameters", "targets" and "context". */
    groups: ["context"],
    /** What it can take part in. A kind may also set `hasLevels`, `holdsSeveral`, `holdsFields`, `isADate` and `canBeSummed`. */
    holdsAValue: true,
    /** Return false if a model cannot read this field, though it can read others of the kind. */
    canBeRead: (draft) => true,
    /** Fill in the kind's defaults. `published` lists the options that records may already hold. */
    prepare(draft, kit, published) {},
    /** Return the kind's own attributes, as the server takes them. */
    declare: (draft, kit) => ({}),
    /** Return [value, title] pairs for conditions. */
    options: (draft) => [],
    /** Return the boxes that go beside the Kind menu. */
    mainBoxes: (draft, kit) => [],
    /** Return the rows that go below it. `designer/main.js` describes `page`. */
    rows: (draft, kit, page) => [],
    /** Return the boxes under "More" that matter only on a form, and so not for a target. */
    entryBoxes: (draft, kit) => [],
    /** Return the rows that go below those. */
    entryRows: (draft, kit, page) => [],
  };

  constructor(declaration) {
    Object.assign(this, declaration);
  }

  // Checking

  /** Return true if the field is asked about a case with these values, a Map by key. */
  applies(values) {
    return !this.shown_if || this.shown_if.levels.includes(values.get(this.shown_if.key));
  }

  /** Return the value that trimmed, non-empty text stands for, or throw `BadValue`. */
  read(text) {
    throw new Error(`The kind "${this.type}" must define read().`);
  }

  /** Return the text that `read` reads as this value. */
  asTyped(value) {
    return String(value);
  }

  /** Return a value that the operator has entered as ODK would finish it, or throw `BadValue`. */
  completed(value) {
    return value;
  }

  get holdsAValue() {
    return true;
  }

  /** The fields of each row, if its value is a list of rows. */
  get innerFields() {
    return [];
  }

  /** Return true if the operator must confirm this value before it is saved. */
  isUnusual(value) {
    return false;
  }

  /** What the operator ticks to confirm such a value. */
  get confirmationText() {
    return _("This is unusual. Tick here if it is right.");
  }

  /** Put a problem's code, from `read` of `text` or from the server, in the operator's language. */
  explain(code, text) {
    if (code === "required") return _("Fill this in.");
    if (code === "too_long") return _("This is too long.");
    return _("This value cannot be accepted.");
  }

  /** Return any buttons that mend a problem with one press, by changing the text in `input`. */
  remedies(code, input) {
    return null;
  }

  /** A Map of each possible value to its title. Empty unless the values can be listed. */
  get options() {
    return new Map();
  }

  // Forms

  /** The text above its control. */
  get label() {
    return titleOf(this);
  }

  /** The book's own help text. */
  get helpText() {
    return translated(this.help, this.helps);
  }

  /** Advice on filling it in, which follows the book's own help text. */
  get hint() {
    return "";
  }

  /** What the form says while the control's `attempt` is under way. */
  get workingText() {
    return "";
  }

  /** What the form says if that attempt has failed, or was cut short. */
  get failureText() {
    return "";
  }

  /** True if the control is several inputs, which need a legend and not a label. */
  get isGroup() {
    return false;
  }

  /**
   * Return the element, or elements, with which an operator enters a value.
   * @param {Slot} slot
   */
  control(slot) {
    return textBox("input", slot);
  }

  // Display

  /** Return a stored value in words. */
  show(value) {
    return String(value);
  }

  /** True if a value stands for a file, and so means nothing as text. */
  get namesAFile() {
    return false;
  }

  /** Each of its texts' translations, by language, with those of any parts. Some may be undefined. */
  get translations() {
    return [this.titles, this.helps, this.sections, this.prompts, this.constraint_messages, this.required_messages];
  }
}

/** A field that a model can read, so that a book may make it a parameter. */
export class EncodableField extends Field {
  static designer = { ...Field.designer, groups: ["parameters"] };

  /** Its model columns. Each is { isCategorical }, and a numeric one has its limits, { low, high }. */
  get columns() {
    throw new Error(`The kind "${this.type}" must define columns.`);
  }

  /** Return a stored value's code in each of `columns`. A gap is undefined, and its codes are null. */
  toColumns(value) {
    throw new Error(`The kind "${this.type}" must define toColumns().`);
  }
}

/** A base for kinds whose value is one of their `options`. */
export class LevelsField extends EncodableField {
  get isGroup() {
    return this.options.size <= MOST_BUTTONS;
  }

  /** Return a button for each level, or a menu if there are many. */
  control({ id, text, change }) {
    const levels = [...this.options].map(([value, title]) => [this.asTyped(value), title]);
    const oninput = ({ target }) => change(target.value);
    if (!this.isGroup) {
      const blank = option("", this.required ? "" : _("Unknown"));
      const choices = levels.map(([value, title]) => option(value, title));
      return h("select", { id, value: text, oninput }, blank, choices);
    }
    if (!this.required) levels.push(["", _("Unknown")]);
    const buttons = levels.map(([value, title]) => {
      const radio = h("input", { type: "radio", name: id, value, checked: value === text, oninput });
      return h("label", {}, radio, title);
    });
    return h("div", { className: "options" }, buttons);
  }

  /** Return the level's title, followed by its key if another level has the same. */
  show(value) {
    const { options } = this;
    const title = options.get(value) ?? String(value);
    const uses = [...options.values()].filter((other) => other === title).length;
    return uses > 1 ? `${title} (${value})` : title;
  }

  get columns() {
    return [{ isCategorical: true }];
  }

  /** Return the level's position. One that the field does not list is a gap. */
  toColumns(value) {
    const position = [...this.options.keys()].indexOf(value);
    return [position < 0 ? null : position];
  }
}

/** A base for kinds whose value is text that people write. */
export class TextField extends Field {
  static longest = 200;

  read(text) {
    if (UNSTORABLE.test(text)) throw new BadValue("not_text");
    // The server counts characters, where `text.length` would count an emoji as two.
    if ([...text].length > this.constructor.longest) throw new BadValue("too_long");
    return text;
  }

  /** Return a box, and a button that fills it in from a barcode if the browser can read one. */
  control(slot) {
    const box = textBox("input", slot);
    const enter = (text) => {
      box.value = text;
      box.dispatchEvent(new Event("input", { bubbles: true }));
    };
    return [box, scanButton(enter)];
  }
}

/** Return the value that text holds as JSON, or throw `BadValue` with this code. */
export function readJson(text, code) {
  try {
    return JSON.parse(text);
  } catch {
    throw new BadValue(code);
  }
}

/** Return an input or textarea that reports each keystroke to its slot. */
export function textBox(tag, { id, text, change }, properties = {}) {
  // A box that the browser cannot read, such as half a date, looks empty. It must not pass for a gap.
  const box = h(tag, { id, ...properties, value: text, autocomplete: "off" });
  const read = () => (box.validity.badInput ? UNREADABLE : box.value);
  let wasUnreadable = text === UNREADABLE && box.value !== text;
  box.oninput = () => {
    wasUnreadable = box.validity.badInput;
    change(read());
  };
  // Browsers send no input event between an empty date and half of one.
  box.onkeyup = box.onblur = () => {
    if (box.validity.badInput !== wasUnreadable) box.oninput();
  };
  return box;
}
