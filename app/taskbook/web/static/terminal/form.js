// The entry form for one spec. It knows nothing of storage or the network.

import { fill, h } from "../dom.js";
import { check, enteredFields, filling, isPlain } from "../spec.js";
import { FieldRow } from "./row.js";
import { Sections } from "./sections.js";
import { holdingStill } from "./steady.js";

/**
 * Return a form element, with the methods at the end of this function. The spec must have been through `prepare`.
 * `typed` is a Map of text by key, which the form keeps up to date. `onchange` hears of every
 * keystroke; `onsave` gets the checked values and the keys that logic skipped, and the form is locked until it has finished.
 * `stored` are the values of the record that it corrects, if it corrects one. `isNew` is false for that and for a repair.
 * `surroundings` are what logic may read: { lists, files, device, user, lastSaved, now }.
 * Saving waits for a control that is still at work, unless the operator changes something meanwhile.
 */
export function entryForm(spec, typed, { onchange, onsave, saveText, ...circumstances }) {
  const body = new (isPlain(spec) ? PlainBody : filling.LogicBody)(spec, typed, changed, circumstances);
  const saveButton = h("button", { className: "primary save" }, saveText);
  const objection = h("div", { className: "problem", role: "alert" });
  const fieldset = h("fieldset", {}, body.content, saveButton, objection);
  const handlers = { onsubmit: submit, onkeydown: advance };
  const form = h("form", { className: "entry", noValidate: true, ...handlers }, fieldset);
  // The press of Save that is being acted on, if any.
  let request;

  /** `moves` is true if the operator expects the form to move, as for a new row. */
  function changed({ byOperator, moves }) {
    if (byOperator) endRequest();
    fill(objection);
    if (moves) body.refresh();
    else holdingStill(() => body.refresh());
    onchange();
    form.dispatchEvent(new Event("entered"));
  }

  function endRequest() {
    request = undefined;
    fieldset.disabled = false;
    saveButton.textContent = saveText;
  }

  async function submit(event) {
    event.preventDefault();
    if (request) return;
    request = event;
    const working = body.rows.filter((row) => row.isShown && row.pending);
    if (working.length) {
      saveButton.textContent = working[0].field.workingText;
      await Promise.all(working.map((row) => row.pending));
      if (request !== event) return;
    }
    try {
      for (const row of body.rows) row.touched = true;
      const values = body.refresh({ isSaving: true });
      const blocking = body.rows.find((row) => row.blocksSaving);
      if (blocking) return blocking.focus();
      fill(objection, body.objectionTo?.(values));
      if (objection.textContent) return objection.scrollIntoView({ block: "center" });
      fieldset.disabled = true;
      await onsave(values, body.skippedKeys);
    } finally {
      endRequest();
    }
  }

  /** Make Enter move on to the next field, and save after the last. */
  function advance(event) {
    if (event.key !== "Enter" || !event.target.matches("input:not([type=file]), select")) return;
    event.preventDefault();
    const { rows } = body;
    const position = rows.findIndex((row) => row.element.contains(event.target));
    const next = rows.slice(position + 1).find((row) => row.isShown && row.takesInput);
    if (next) next.focus();
    else saveButton.click();
  }

  form.focusFirstEmpty = () => {
    const open = body.rows.filter((row) => row.isShown && row.takesInput);
    (open.find((row) => !row.text) ?? open[0])?.focus();
  };
  /** Return the row of a field that is outside repeats. */
  form.rowOf = (key) => body.rows.find((row) => row.field.key === key);
  /** Fill fields in as if they had been typed, from a Map of text by key. */
  form.enter = (texts) => texts.forEach((text, key) => form.rowOf(key)?.enter?.(text));
  /** Show what has changed in the surroundings. */
  form.refresh = () => body.refresh();
  body.refresh();
  return form;
}

/** The questions of a form that has no logic. */
class PlainBody {
  #check;
  #sections;

  constructor(spec, typed, onchange, { stored }) {
    this.#check = () => check(spec, typed, stored);
    this.rows = enteredFields(spec).map((field, position) => new FieldRow(field, `field-${position}`, typed, onchange));
    this.#sections = new Sections(this.rows);
    this.content = this.#sections.content;
  }

  /** Check what is typed, show the outcome, and return the record's values. */
  refresh() {
    const { values, problems, shown } = this.#check();
    for (const row of this.rows) {
      const { key } = row.field;
      row.update({ value: values.get(key), problem: problems.get(key), isShown: shown.has(key) });
    }
    this.#sections.update();
    return Object.fromEntries(values);
  }
}
