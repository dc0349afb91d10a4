// The body of an open card: what every item has, around the boxes that its own kind adds.

import { h, labelled, notice, option } from "../dom.js";
import { action, actions, box, byTitle, flag, folded, menu, row, translationRow } from "./boxes.js";
import { calculationBox } from "./formulas.js";
import { isGroup, kindOf, menuOf } from "./kinds.js";
import * as kit from "./kit.js";
import { factEditor, leadsWithCalculation, logicEditor, shownIfEditor } from "./logic.js";
import { reference } from "./references.js";
import { ancestors, childrenOf, descendants, repeatsAround } from "./tree.js";

const LONG = { long: true };

/** Return the editor of a field, group or target. `main.js` describes `page`. */
export function editor(item, page) {
  const kind = kindOf(item);
  const isTarget = item.editing.role === "targets";
  // A notice is all wording, and an imported question may have more than its title holds.
  item.editing.isWorded ??= Boolean(item.prompt);
  const isWorded = item.editing.isWorded || !(kind.holdsAValue || isGroup(item));
  return h(
    "div",
    { className: "body" },
    item.editing.refusal && notice("error", item.editing.refusal),
    row(box("Title", item, "title", { size: "wide", required: true }), !isGroup(item) && kindMenu(item, page), kind.mainBoxes(item, kit)),
    isWorded && promptRows(item, page),
    !isTarget && leadsWithCalculation(item) && calculationBox(item, page),
    kind.rows(item, kit, page),
    folded("More", item, () => [!isWorded && !isTarget && promptRows(item, page), moreOptions(item, page)]),
    !isTarget && folded("Logic: when it is asked, what it accepts, how it starts", item, () => logicEditor(item, page)),
    actions(buttons(item, page)),
  );
}

function promptRows(item, page) {
  return [
    row(box("The form's wording", item, "prompt", { ...LONG, placeholder: "If it is longer than the title" })),
    translationRow("Wording", item, "prompt", page.languages, LONG),
  ];
}

function kindMenu(field, page) {
  const kinds = menuOf(field.editing.role, field.type).map(([type, name]) => option(type, name));
  const onchange = ({ target }) => {
    page.draft.retype(field, target.value);
    page.redraw();
  };
  const disabled = field.editing.fixed || childrenOf(field).length > 0;
  return labelled("Kind", h("select", { value: field.type, disabled, onchange }, kinds));
}

/** Return true for a question whose answers could be a target's facts. */
function canGiveFacts(field) {
  return field.editing.role === "context" && kindOf(field).groups.includes("targets") && !repeatsAround(field).length;
}

/** Return the button that changes a field's role. It comes and goes as levels are pasted. */
function roleButton(item, page) {
  const isInput = item.editing.role === "parameters";
  const changeRole = () => void (item.editing.role = isInput ? "context" : "parameters");
  const control = action(isInput ? "Make it context" : "Make it a parameter", page, changeRole);
  control.refresh = () => (control.hidden = !page.draft.canChangeRole(item));
  control.refresh();
  return control;
}

function buttons(item, page) {
  const { draft } = page;
  return [
    (isGroup(item) || kindOf(item).holdsFields) && action("Add a question inside", page, () => draft.add("context", {}, item)),
    roleButton(item, page),
    canGiveFacts(item) && !item.fact_for && action("Make a target of it", page, () => draft.addTargetFor(item)),
    action(isGroup(item) ? "Ungroup" : "Remove", page, () => draft.remove(item), { className: "danger", ariaLabel: isGroup(item) ? null : "Remove the field" }),
  ];
}

function moreOptions(item, page) {
  const { role, fixed } = item.editing;
  const naming = role === "targets" || isGroup(item) ? "" : `Formulas call it ${reference(item.key)}. `;
  return [
    translationRow("Title", item, "title", page.languages),
    !isGroup(item) && [row(box("Help text", item, "help", LONG)), translationRow("Help", item, "help", page.languages, LONG)],
    role !== "targets" && [placeMenu(item, page), !isGroup(item) && entryOptions(item, page)],
    h("small", {}, naming, fixed && !isGroup(item) && `Its key, "${item.key}", and its kind are permanent.`),
  ];
}

/** Return a menu of the groups and repeats that an item can lie in. Inputs and published fields stay in their own repeat, or in none. */
function placeMenu(item, page) {
  const { draft } = page;
  const moving = [item, ...descendants(item)];
  const isBound = moving.some((part) => !isGroup(part) && (part.editing.fixed || part.editing.role === "parameters"));
  const repeatOf = (holder) => [holder, ...ancestors(holder)].find((above) => kindOf(above).holdsFields);
  const mayEnter = (holder) => !moving.includes(holder) && (!isBound || repeatOf(holder) === repeatsAround(item)[0]);
  const holders = descendants(draft.form).filter((other) => isGroup(other) || kindOf(other).holdsFields);
  const places = [[draft.form, "No group"], ...byTitle(holders)].filter(([holder]) => mayEnter(holder));
  const change = (holder) => {
    draft.move(item, holder);
    page.redraw(item);
  };
  return places.length > 1 && row(menu("Lies in", places, item.editing.parent, change));
}

/** Return the options that matter only for a field on the form. */
function entryOptions(field, page) {
  const kind = kindOf(field);
  const required = kind.holdsSeveral ? "Required: at least one must be ticked" : "Required: it cannot be left unknown";
  return [
    row(box("Section", field, "section"), kind.entryBoxes(field, kit)),
    translationRow("Section", field, "section", page.languages),
    kind.entryRows(field, kit, page),
    flag(kind.holdsAValue ? required : "The record cannot be saved while this shows", field, "required"),
    kind.holdsAValue && flag("Carries over to the next record", field, "carry_over"),
    shownIfEditor(field, page),
    canGiveFacts(field) && factEditor(field, page),
  ];
}
