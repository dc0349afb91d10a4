// The editor of one field.

import { button, h, option } from "../dom.js";
import { isChoice, newLevel, optionsOf } from "./draft.js";

const VALUE_TYPES = { number: "Number", choice: "Choice", boolean: "Yes or no" };
const CONTEXT_TYPES = {
  note: "Note",
  date: "Date",
  photo: "Photo",
  point: "GPS point",
  subject: "Subject (patient, plot)",
  reference: "Your own reference",
};
const NUMBER = String.raw`\s*[+\-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+\-]?\d+)?\s*`;

const labelled = (text, control, size = "") => h("label", { className: `field ${size}` }, h("span", {}, text), control);

function box(text, owner, name, size, more = {}) {
  const oninput = ({ target }) => (owner[name] = target.value);
  return labelled(text, h("input", { value: owner[name] ?? "", maxLength: 200, oninput, ...more }), size);
}

function tick(text, checked, change) {
  const onchange = ({ target }) => change(target.checked);
  return h("label", { className: "check" }, h("input", { type: "checkbox", checked: Boolean(checked), onchange }), text);
}

const flag = (text, owner, name) => tick(text, owner[name], (checked) => (owner[name] = checked));

/** Buttons that move or remove the item at `at`. */
function arrange(items, at, noun, redraw) {
  const move = (by) => () => {
    items.splice(at + by, 0, ...items.splice(at, 1));
    redraw();
  };
  const remove = () => {
    items.splice(at, 1);
    redraw();
  };
  return [
    button("↑", move(-1), "small", { disabled: at === 0, ariaLabel: `Move the ${noun} up` }),
    button("↓", move(1), "small", { disabled: at === items.length - 1, ariaLabel: `Move the ${noun} down` }),
    button("Remove", remove, "small danger", { ariaLabel: `Remove the ${noun}` }),
  ];
}

const translations = (item, languages) => languages.map((code) => box(`Title in ${code}`, (item.titles ??= {}), code));

function levelsEditor(field, { languages, redraw }) {
  const add = () => {
    field.levels.push(newLevel());
    redraw(field.levels.at(-1));
  };
  const rows = field.levels.map((level, at) => {
    const title = box(`Level ${at + 1}`, level, "title", "wide", { required: at === 0 || level.fixed });
    return Object.assign(h("div", { className: "row" }, title, translations(level, languages), arrange(field.levels, at, "level", redraw)), { edits: level });
  });
  return h("div", { className: "levels" }, rows, h("div", { className: "actions" }, button("Add a level", add, "small"), flag("The levels are in order, as in low, medium, high", field, "ordered")));
}

function conditionEditor(field, earlier, redraw) {
  const parents = earlier.filter(({ type }) => type === "choice" || type === "boolean");
  const { parent, levels } = field.condition ?? {};
  // The field that it depended on may have been removed, or moved below it.
  if (!parents.includes(parent)) field.condition = null;
  if (!parents.length) return null;
  const onchange = ({ target }) => {
    field.condition = target.value ? { parent: parents[target.value], levels: [] } : null;
    redraw();
  };
  const value = field.condition ? String(parents.indexOf(parent)) : "";
  const choices = parents.map(({ title }, at) => option(at, `Only when "${title}" is…`));
  const picker = labelled("Show this field", h("select", { value, onchange }, option("", "Always"), choices));
  if (!field.condition) return picker;
  const options = optionsOf(parent);
  const toggle = (level) => (checked) => {
    field.condition.levels = options.map(([each]) => each).filter((each) => (each === level ? checked : field.condition.levels.includes(each)));
  };
  return [picker, options.map(([level, title]) => tick(title, levels.includes(level), toggle(level)))];
}

/** `tools` is { languages, redraw(focusOn) }. */
export function fieldEditor(draft, group, at, tools) {
  const field = draft[group][at];
  const { languages, redraw } = tools;
  const isNumber = field.type === "number";
  const limit = (text, name, required) => box(text, field, name, "slim", { required, pattern: NUMBER, title: "A number" });
  const types = Object.entries(group === "context" ? CONTEXT_TYPES : VALUE_TYPES).map(([type, text]) => option(type, text));
  const retype = ({ target }) => {
    field.type = target.value;
    redraw();
  };
  const earlier = group === "context" ? draft.parameters : draft.parameters.slice(0, at);
  const entryOptions = group !== "targets" && [
    h("div", { className: "row" }, box("Section", field, "section"), isNumber && [limit("Confirm below", "usual_min"), limit("Confirm above", "usual_max")]),
    flag("Required: it cannot be left unknown", field, "required"),
    flag("Carries over to the next record", field, "carry_over"),
    conditionEditor(field, earlier, redraw),
  ];
  const more = h(
    "details",
    { open: Boolean(field.open), ontoggle: () => (field.open = more.open) },
    h("summary", {}, "More"),
    h("div", { className: "row" }, box("Help text", field, "help", "wide", { maxLength: 5000 }), translations(field, languages)),
    entryOptions,
    field.fixed && h("small", {}, `Its key, "${field.key}", and its kind are permanent.`),
  );
  const editor = h(
    "fieldset",
    { className: "declared", ariaLabel: `${group} ${at + 1}` },
    h(
      "div",
      { className: "row" },
      box("Title", field, "title", "wide", { required: true }),
      labelled("Kind", h("select", { value: field.type, disabled: Boolean(field.fixed), onchange: retype }, types)),
      isNumber && [limit("Lowest", "min", true), limit("Highest", "max", true), box("Unit", field, "unit", "slim")],
    ),
    isChoice(field) && levelsEditor(field, tools),
    h("div", { className: "heading" }, more, h("div", { className: "actions" }, arrange(draft[group], at, "field", redraw))),
  );
  return Object.assign(editor, { edits: field });
}
