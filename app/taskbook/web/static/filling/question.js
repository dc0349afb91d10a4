// One field of a form with logic: a row of the plain form, in the words and with the levels that hold now.

import { fill, h } from "../dom.js";
import { textBox } from "../fields/base.js";
import { MOST_ROWS } from "../fields/repeat.js";
import { FieldRow } from "../terminal/row.js";
import { _, titleOf, translated } from "../terminal/text.js";
import { listControl } from "./choices.js";
import { Wording, promptOf } from "./wording.js";

const isSame = (first, second) => first === second || (first?.length === second?.length && first.every((part, place) => part === second[place]));

/** Put a problem's code in the form's own words, if it has any, and else in the terminal's. */
export function explanation(field, node, code, text) {
  const own = {
    constraint: translated(field.constraint_message, field.constraint_messages),
    required: translated(field.required_message, field.required_messages),
  }[code];
  if (own) return new Wording(own).update(node).textContent;
  if (code === "not_rows") return _("There can be at most this many rows: {count}", { count: MOST_ROWS });
  return field.explain(code, text);
}

export class Question {
  #node;
  #form;
  #label;
  #help;
  #picture = h("span", { className: "illustration" });
  #output;
  // The rows of its list, and whatever else its control was last drawn from.
  #offered;
  #drawnFrom;
  #changingLevels;

  /** `form` is the LogicBody that it is in. */
  constructor(node, form) {
    const field = form.answers.fieldOf(node);
    const id = form.newId();
    this.field = field;
    this.#node = node;
    this.#form = form;
    const prompt = promptOf(field);
    this.#label = new Wording(field.unit ? `${prompt}, ${field.unit}` : prompt);
    this.#help = new Wording(field.helpText ?? "");
    const isEntered = field.holdsAValue && !(field.calculation || field.read_only || field.hidden || field.automatic);
    if (field.holdsAValue && !isEntered) this.#output = h("output", { id });
    const face = {
      label: h("span", { id: `${id}-label` }, this.#label.element, field.picture && this.#picture),
      helpText: field.helpText && this.#help.element,
      hint: isEntered && field.hint,
      isGroup: !field.holdsAValue || (isEntered && (field.isGroup || Boolean(field.levels))),
      control: (slot) => this.#output ?? this.#control({ ...slot, likeOdk: true }),
      explain: (code, text) => explanation(field, this.#node, code, text),
    };
    this.row = new FieldRow(field, id, form.answers.typedAround(node.place), (cause) => form.changed(this.#node.place, cause), face);
    this.element = this.row.element;
    this.element.classList.toggle("said", !field.holdsAValue);
  }

  get rows() {
    return [this.row];
  }

  get section() {
    return this.field.section;
  }

  get isShown() {
    return this.row.isShown;
  }

  update(node) {
    this.#node = node;
    const { field, row } = this;
    const problem = this.#form.answers.problems.get(node);
    const isShown = node.isRelevant && !field.hidden && !field.automatic;
    if (isShown) this.#showNode();
    row.update({ value: isShown && !this.#output ? node.value : undefined, problem, isShown });
  }

  #showNode() {
    const node = this.#node;
    const { field } = this;
    this.#label.update(node);
    this.#help.update(node);
    const shown = this.#output && (node.value === undefined ? "—" : field.show(node.value));
    if (shown && shown !== this.#output.textContent) this.#output.textContent = shown;
    if (field.picture && !this.#picture.hasChildNodes()) fill(this.#picture, this.#form.pictureOf(field.picture));
    if (this.#output || !field.levels) return;
    const offered = (field.source && node.offered) || undefined;
    this.#changingLevels ??= field.levels.filter((level) => titleOf(level).includes("${"));
    const inputs = [Boolean(offered), this.#form.fileCount, ...this.#changingLevels.map((level) => node.fill(titleOf(level)))];
    if (this.#drawnFrom && isSame(inputs, this.#drawnFrom) && isSame(offered, this.#offered)) return;
    this.#offered = offered;
    this.#drawnFrom = inputs;
    this.row.redrawControl();
  }

  #control(slot) {
    const { field } = this;
    if (!field.levels) return field.control(slot);
    // Levels are drawn when the question is first shown, as a long form never shows most of its own.
    if (!this.#drawnFrom) return [];
    // While its list is missing, which the form says, the answer can still be typed.
    if (!this.#offered && !field.levels.length) return textBox("input", slot, { "aria-labelledby": `${slot.id}-label` });
    const levels = this.#levels();
    const uses = new Map();
    for (const title of levels.map(titleOf)) uses.set(title, (uses.get(title) ?? 0) + 1);
    const captionOf = (level) => {
      const caption = new Wording(titleOf(level)).update(this.#node).textContent;
      // A list of people or villages has namesakes.
      return field.source && uses.get(titleOf(level)) > 1 ? `${caption} (${level.key})` : caption;
    };
    return listControl(field, levels, { ...slot, captionOf, pictureOf: (name) => this.#form.pictureOf(name) });
  }

  /** Return the levels on offer, in the order of their list. */
  #levels() {
    const { levels, source } = this.field;
    if (!this.#offered) return levels;
    const declared = new Map(levels.map((level) => [level.key, level]));
    const byKey = new Map();
    for (const row of this.#offered) {
      const key = row[source.key_column];
      const level = declared.size ? declared.get(key) : { key, title: row[source.title_column] };
      if (key && level && !byKey.has(key)) byKey.set(key, level);
    }
    return [...byKey.values()];
  }
}
