// The part of a card that says when a question is asked, which answers it takes, and what fills it in.

import { box, flag, hint, menu, menuFor, row, tick, translationRow } from "./boxes.js";
import { calculationBox, conditionBox, defaultBox } from "./formulas.js";
import { kindOf } from "./kinds.js";
import { childrenOf, repeatsAround } from "./tree.js";

const FILLED_BY_THE_DEVICE = [
  ["", "Nothing"],
  ["start", "When the record was begun"],
  ["end", "When it was saved"],
  ["today", "The day of entry"],
  ["device", "The device's name"],
  ["user", "The operator's name"],
  ["place", "Where it was begun"],
];

/** Return true if a field's card shows its calculation at once, and not under "Logic". */
export const leadsWithCalculation = (field) => (field.editing.isCalculated ||= Boolean(field.calculation));

/** Return the boxes of an item's logic. */
export function logicEditor(item, page) {
  const relevance = conditionBox("Ask only when", item, "relevant", page, { placeholder: "Always" });
  const kind = kindOf(item);
  if (!kind.holdsAValue || kind.holdsFields) return relevance;
  const message = (label, attribute) => [
    row(box(label, item, attribute, { long: true })),
    translationRow(label, item, attribute, page.languages, { long: true }),
  ];
  return [
    relevance,
    conditionBox("Accept an answer only if it", item, "constraint", page, { isOwn: true, placeholder: "Any answer" }),
    message("Message if it is refused", "constraint_message"),
    conditionBox("Required only when", item, "required_if", page),
    message("Message if it is left empty", "required_message"),
    row(defaultBox(item), menuFor("The device fills in", item, "automatic", FILLED_BY_THE_DEVICE)),
    !item.editing.isCalculated && calculationBox(item, page),
    flag("The operator cannot change it", item, "read_only"),
    flag("The form does not show it", item, "hidden"),
    item.triggers?.length > 0 && hint("Its form also sets it whenever certain other answers change. That is kept."),
  ];
}

/** Return a menu of the fields that this one may depend on, and a checkbox for each level of the chosen. */
export function shownIfEditor(field, page) {
  const isInput = field.editing.role === "parameters";
  const canBeParent = (other) =>
    kindOf(other).options(other).length > 0 &&
    !kindOf(other).holdsSeveral &&
    !repeatsAround(other).length &&
    (!isInput || other.editing.role === "parameters");
  const current = page.draft.items.find(({ key }) => key === field.shown_if?.key);
  const above = repeatsAround(field).length ? [] : page.draft.above(field).filter(canBeParent);
  const parents = [...new Set([...above, current])].filter(Boolean);
  if (!parents.length) return null;
  const change = (parent) => {
    field.shown_if = parent && { key: parent.key, levels: [] };
    page.redraw();
  };
  const choices = [[null, "Always"], ...parents.map((parent) => [parent, `Only when "${parent.title}" is…`])];
  return [menu("Show this field", choices, current, change), current && levelTicks(field.shown_if, current)];
}

function levelTicks(condition, parent) {
  const options = kindOf(parent).options(parent);
  const toggle = (level, checked) => {
    const isTicked = (value) => (value === level ? checked : condition.levels.includes(value));
    condition.levels = options.map(([value]) => value).filter(isTicked);
  };
  return options.map(([level, title]) => tick(title, condition.levels.includes(level), (checked) => toggle(level, checked)));
}

/** Return the menu of the target whose true value a question gives, if it can give one. */
export function factEditor(field, page) {
  const targets = childrenOf(page.draft.targets).filter(({ type }) => type === field.type);
  const choices = [["", "No target"], ...targets.map(({ key, title }) => [key, title])];
  return row(menuFor("Its answer is the true value of", field, "fact_for", choices, () => page.redraw()));
}
