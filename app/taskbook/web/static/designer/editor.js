// The editor of one field: what every kind has, around the boxes that its own kind adds.

import { h, labelled, option } from "../dom.js";
import { arrangeButtons, box, flag, tick, translationRow } from "./boxes.js";
import { kindOf, menuOf } from "./kinds.js";
import * as kit from "./kit.js";

const LONGEST_HELP = 5000;

const row = (...content) => h("div", { className: "row" }, content);

/** Return the editor of a field in one of the draft's groups. `page` is { languages, redraw }. */
export function fieldEditor(draft, group, field, page) {
  const kind = kindOf(field);
  const title = box("Title", field, "title", { size: "wide", required: true });
  const buttons = arrangeButtons("field", draft[group], field, {
    swap: (position) => draft.swap(group, position),
    remove: (position) => draft.remove(group, position),
    redraw: page.redraw,
  });
  const editor = h(
    "fieldset",
    { className: "declared", ariaLabel: `${group} ${draft[group].indexOf(field) + 1}` },
    row(title, kindMenu(draft, group, field, page), kind.mainBoxes(field, kit)),
    kind.rows(field, kit, page),
    h(
      "div",
      { className: "heading" },
      moreOptions(draft, group, field, page),
      h("div", { className: "actions" }, draft.canMove(group, field) && moveButton(draft, group, field, page), buttons),
    ),
  );
  editor.edits = field;
  return editor;
}

function moveButton(draft, group, field, page) {
  const onclick = ({ target }) => {
    draft.move(group, field);
    // The page then knows that there is something unsaved.
    target.dispatchEvent(new Event("input", { bubbles: true }));
    page.redraw(field);
  };
  return h("button", { type: "button", className: "small", onclick }, group === "context" ? "Make it a parameter" : "Make it context");
}

function kindMenu(draft, group, field, page) {
  const kinds = menuOf(group, field.type).map(([type, name]) => option(type, name));
  const onchange = ({ target }) => {
    draft.retype(field, target.value);
    page.redraw();
  };
  return labelled("Kind", h("select", { value: field.type, disabled: field.fixed, onchange }, kinds));
}

/** Return the folded part of the editor. */
function moreOptions(draft, group, field, page) {
  const forHelp = { size: "wide", maxLength: LONGEST_HELP };
  return h(
    "details",
    { open: field.open },
    h("summary", {}, "More"),
    translationRow("Title", field, "title", page.languages),
    row(box("Help text", field, "help", forHelp)),
    translationRow("Help", field, "help", page.languages, forHelp),
    group !== "targets" && entryOptions(draft, field, page),
    field.fixed && h("small", {}, `Its key, "${field.key}", and its kind are permanent.`),
  );
}

/** Return the options that matter only for a field on the form. */
function entryOptions(draft, field, page) {
  return [
    row(box("Section", field, "section"), kindOf(field).entryBoxes(field, kit)),
    translationRow("Section", field, "section", page.languages),
    kindOf(field).entryRows(field, kit, page),
    flag("Required: it cannot be left unknown", field, "required"),
    flag("Carries over to the next record", field, "carry_over"),
    conditionEditor(field, draft.possibleParents(field), page),
  ];
}

/** Return a menu of the fields that this one may depend on, and a checkbox for each level of the chosen. */
function conditionEditor(field, parents, page) {
  // The field that it depended on may have been removed, or moved below it.
  if (!parents.includes(field.condition?.parent)) field.condition = null;
  if (!parents.length) return null;
  const onchange = ({ target }) => {
    field.condition = target.value ? { parent: parents[target.value], levels: [] } : null;
    page.redraw();
  };
  const value = field.condition ? String(parents.indexOf(field.condition.parent)) : "";
  const choices = parents.map(({ title }, position) => option(position, `Only when "${title}" is…`));
  const menu = h("select", { value, onchange }, option("", "Always"), choices);
  return [labelled("Show this field", menu), field.condition && levelTicks(field.condition)];
}

function levelTicks(condition) {
  const options = new Map(kindOf(condition.parent).options(condition.parent));
  const ticked = new Set(condition.levels);
  const toggle = (level, checked) => {
    if (checked) ticked.add(level);
    else ticked.delete(level);
    condition.levels = [...options.keys()].filter((candidate) => ticked.has(candidate));
  };
  return [...options].map(([level, title]) =>
    tick(title, ticked.has(level), (checked) => toggle(level, checked)),
  );
}
