// A number between declared limits.

import { _, formatNumber, translated } from "../terminal/text.js";
import { problemWith, question, readingButtons, readings } from "../typed-numbers.js";
import { BadValue, EncodableField, textBox } from "./base.js";

// The limits of a number that declares none.
const LARGEST = 1e15;

/** Values outside `min`..`max` are refused; outside `usual_min`..`usual_max`, confirmed. */
export default class NumberField extends EncodableField {
  static designer = {
    ...EncodableField.designer,
    name: "Number",
    position: 10,
    groups: ["parameters", "targets", "context"],
    canBeSummed: true,
    prepare(draft) {
      if (draft.min === -LARGEST) draft.min = null;
      if (draft.max === LARGEST) draft.max = null;
    },
    declare: (draft, kit) => ({
      unit: draft.unit,
      whole: draft.whole,
      min: kit.typedNumber(draft.min) ?? -LARGEST,
      max: kit.typedNumber(draft.max) ?? LARGEST,
      usual_min: kit.typedNumber(draft.usual_min),
      usual_max: kit.typedNumber(draft.usual_max),
      warning: draft.warning,
      warnings: draft.warnings,
    }),
    mainBoxes: (draft, kit) => [
      kit.numberBox("Lowest", draft, "min", { placeholder: "No limit" }),
      kit.numberBox("Highest", draft, "max", { placeholder: "No limit" }),
      kit.box("Unit", draft, "unit", { size: "slim" }),
    ],
    rows: (draft, kit) => kit.flag("Whole numbers only", draft, "whole"),
    entryBoxes: (draft, kit) => [
      kit.numberBox("Confirm below", draft, "usual_min"),
      kit.numberBox("Confirm above", draft, "usual_max"),
      kit.box("Warning", draft, "warning", { placeholder: "This is unusual." }),
    ],
    entryRows: (draft, kit, page) => kit.translationRow("Warning", draft, "warning", page.languages),
  };

  read(text) {
    const problem = problemWith(text, this);
    if (problem) throw new BadValue(problem);
    const [value] = readings(text, this);
    if (value < this.min || value > this.max) throw new BadValue("out_of_range");
    return value;
  }

  isUnusual(value) {
    return value < (this.usual_min ?? -Infinity) || value > (this.usual_max ?? Infinity);
  }

  get confirmationText() {
    const warning = translated(this.warning, this.warnings);
    return warning ? _("{warning} Tick here if the value is right.", { warning }) : super.confirmationText;
  }

  get translations() {
    return [...super.translations, this.warnings];
  }

  explain(code, text) {
    if (code === "ambiguous_number") return question(text);
    if (code === "not_number") return _("This is not a number. Write it like 4.75 or 4,75.");
    if (code === "not_whole") return _("This must be a whole number.");
    if (code === "out_of_range") return this.#explainRange();
    return super.explain(code);
  }

  #explainRange() {
    const [hasMin, hasMax] = [this.min > -LARGEST, this.max < LARGEST];
    if (hasMin === hasMax) return _("This must be from {low} to {high}.", this.#limits());
    return hasMin ? _("This must be at least {low}.", this.#limits()) : _("This must be at most {high}.", this.#limits());
  }

  remedies(code, input) {
    return code === "ambiguous_number" ? readingButtons(input) : null;
  }

  #limits() {
    return { low: formatNumber(this.min), high: formatNumber(this.max) };
  }

  get label() {
    return this.unit ? `${super.label}, ${this.unit}` : super.label;
  }

  get hint() {
    return this.required ? "" : _("Leave it empty if unknown. 0 means zero.");
  }

  /** Return a text box, because a number box would turn what it cannot read into a blank. */
  control(slot) {
    const isBounded = this.min > -LARGEST && this.max < LARGEST;
    const keypad = this.whole ? "numeric" : "decimal";
    return textBox("input", slot, {
      // Some phones' decimal keypads have no minus.
      inputMode: this.min < 0 ? "text" : keypad,
      placeholder: isBounded ? _("{low} to {high}", this.#limits()) : "",
    });
  }

  show(value) {
    return `${formatNumber(value)} ${this.unit}`.trim();
  }

  get columns() {
    return [{ isCategorical: false, low: this.min, high: this.max }];
  }

  toColumns(value) {
    return [value ?? null];
  }
}
