// The entry form for one spec. It knows nothing of storage or the network.

import { fill, h } from "../dom.js";
import { controlFor, usesButtons } from "./controls.js";
import { _, titleOf } from "./text.js";
import { check, enteredFields, explain, isUnusual } from "./values.js";

/**
 * `typed` is a Map of text by key, which the form keeps up to date. `onchange` hears of every
 * keystroke; `onsave` gets the checked values, and the form is locked until it has finished.
 */
export function entryForm(spec, typed, { onchange, onsave, saveText }) {
  const rows = enteredFields(spec).map((field, at) => fieldRow(field, `field-${at}`, typed, changed));
  const fieldset = h("fieldset", {}, withSections(rows), h("button", { className: "primary save" }, saveText));
  const form = h("form", { className: "entry", noValidate: true, onsubmit: submit, onkeydown: advance }, fieldset);
  let saving = false;

  function refresh() {
    const checked = check(spec, typed);
    for (const row of rows) row.update(checked);
    for (const heading of form.querySelectorAll("h3")) heading.hidden = heading.rows.every((row) => row.element.hidden);
    return checked;
  }

  function changed() {
    refresh();
    onchange();
  }

  async function submit(event) {
    event.preventDefault();
    if (saving) return;
    saving = true;
    try {
      await form.pending;
      for (const row of rows) row.touched = true;
      const checked = refresh();
      const blocked = rows.find((row) => row.blocks);
      if (blocked) return blocked.focus();
      fieldset.disabled = true;
      await onsave(Object.fromEntries(checked.values));
    } finally {
      saving = fieldset.disabled = false;
    }
  }

  /** Enter moves on to the next field, and saves after the last. */
  function advance(event) {
    if (event.key !== "Enter" || !event.target.matches("input:not([type=file]), select")) return;
    event.preventDefault();
    const at = rows.findIndex((row) => row.element.contains(event.target));
    const next = rows.slice(at + 1).find((row) => !row.element.hidden);
    if (next) next.focus();
    else form.requestSubmit();
  }

  form.focusFirstEmpty = () => (rows.find((row) => !row.element.hidden && !typed.get(row.field.key)) ?? rows[0]).focus();
  refresh();
  return form;
}

function withSections(rows) {
  let heading;
  return rows.map((row, at) => {
    const { section } = row.field;
    const isNew = section !== (rows[at - 1]?.field.section ?? "");
    if (isNew) heading = Object.assign(h("h3", {}, section || _("Other")), { rows: [] });
    heading?.rows.push(row);
    return [isNew && heading, row.element];
  });
}

function fieldRow(field, id, typed, changed) {
  const message = h("div", { id: `${id}-message`, "aria-live": "polite" });
  const confirmed = h("input", { type: "checkbox" });
  const say = (text) => fill(message, text && h("span", { className: "problem" }, text));
  const question = h("label", { className: "check problem" }, confirmed, _("This is unusual. Tick here if it is right."));
  const control = controlFor(field, {
    id,
    text: typed.get(field.key) ?? "",
    fail: say,
    change(text) {
      typed.set(field.key, text);
      confirmed.checked = false;
      changed();
    },
  });
  const name = [titleOf(field), field.unit && `, ${field.unit}`];
  const isGap = field.type === "number" && !field.required && _("Leave it empty if unknown. 0 means zero.");
  const hint = [field.help, isGap].filter(Boolean).join(" ");
  const parts = [control, hint && h("small", { id: `${id}-hint` }, hint), message];
  const element = usesButtons(field)
    ? h("fieldset", { className: "field" }, h("legend", {}, name), parts)
    : h("div", { className: "field" }, h("label", { htmlFor: id }, name), parts);
  const input = element.querySelector("input, select, textarea");
  input.setAttribute("aria-describedby", `${id}-hint ${id}-message`);

  let latest;
  const row = {
    field,
    element,
    // Nobody is scolded while still typing.
    touched: Boolean(typed.get(field.key)),
    blocks: false,
    focus: () => (question.isConnected ? confirmed : (element.querySelector(":checked:not(option)") ?? input)).focus(),
    update(checked) {
      latest = checked;
      const code = checked.problems.get(field.key);
      const unusual = isUnusual(field, checked.values.get(field.key));
      element.hidden = !checked.shown.has(field.key);
      row.blocks = Boolean(code) || (unusual && !confirmed.checked);
      input.ariaInvalid = String(row.touched && Boolean(code));
      if (!row.touched || !unusual) say(row.touched && code && explain(field, code));
      else if (!question.isConnected) fill(message, question);
    },
  };
  element.addEventListener("focusout", ({ relatedTarget }) => {
    // A message that appears now would move the Save button from under the finger.
    if (!typed.get(field.key) || relatedTarget?.matches("button")) return;
    row.touched = true;
    row.update(latest);
  });
  return row;
}
