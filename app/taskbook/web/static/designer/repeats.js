// What a repeat adds to its card: how many rows it has, and the totals of its rows that a model can read.

import { action, actions, hint } from "./boxes.js";
import { formulaBox } from "./formulas.js";
import { kindOf } from "./kinds.js";
import { reference } from "./references.js";
import { fieldsOf, positionOf, repeatsAround } from "./tree.js";

/** Return the rows of a repeat's card. */
export function repeatRows(repeat, page) {
  const { draft } = page;
  const total = (text, title, calculation, isWhole) => {
    const add = () => {
      const outermost = repeatsAround(repeat).at(-1) ?? repeat;
      const { parent } = outermost.editing;
      const field = draft.add("parameters", { type: "number", title: title(), calculation: calculation(), whole: isWhole(), required: false }, parent);
      draft.move(field, parent, positionOf(outermost) + 1);
      return field;
    };
    const isThere = draft.items.some((item) => item.calculation === calculation());
    if (isThere) return false;
    // A question's title is typed after its button is drawn.
    const control = action(text(), page, add);
    return Object.assign(control, { refresh: () => (control.textContent = text()) });
  };
  const count = total(() => "Count its rows as a parameter", () => `Number of ${repeat.title}`, () => `count(${reference(repeat.key)})`, () => true);
  // One row left blank would make the whole sum a gap.
  const sumOf = (field) =>
    total(() => `Sum "${field.title || "New"}" as a parameter`, () => `Total ${field.title}`, () => `sum(${reference(field.key)}[. != ''])`, () => field.whole);
  return [
    hint("Its questions are asked again for each plant or sample. A model reads only their counts and sums."),
    formulaBox("Number of rows", repeat, "count", page, { placeholder: "As many as the operator adds" }),
    actions(count, fieldsOf(repeat).filter((field) => kindOf(field).canBeSummed).map(sumOf)),
  ];
}
