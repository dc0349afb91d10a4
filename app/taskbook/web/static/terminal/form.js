// The entry form for one spec. It knows nothing of storage or the network.

import { h } from "../dom.js";
import { check, enteredFields } from "../spec.js";
import { FieldRow } from "./row.js";
import { holdingStill } from "./steady.js";
import { _, translated } from "./text.js";

/**
 * Return a form element, which also has the method `focusFirstEmpty`.
 * `typed` is a Map of text by key, which the form keeps up to date. `onchange` hears of every
 * keystroke; `onsave` gets the checked values, and the form is locked until it has finished.
 * `stored` are the values of the record that it corrects, if it corrects one.
 * Saving waits for a control that is still at work, unless the operator changes something meanwhile.
 */
export function entryForm(spec, typed, { onchange, onsave, saveText, stored }) {
  const fields = enteredFields(spec);
  const rows = fields.map((field, position) => new FieldRow(field, `field-${position}`, typed, changed));
  const sections = sectionsOf(rows);
  const saveButton = h("button", { className: "primary save" }, saveText);
  const fieldset = h(
    "fieldset",
    {},
    sections.map((section) => [section.heading, section.rows.map((row) => row.element)]),
    saveButton,
  );
  const handlers = { onsubmit: submit, onkeydown: advance };
  const form = h("form", { className: "entry", noValidate: true, ...handlers }, fieldset);
  // The press of Save that is being acted on, if any.
  let request;

  /** Check what is typed, show the outcome, and return it. */
  function refresh() {
    const checked = check(spec, typed, stored);
    for (const row of rows) row.update(checked);
    for (const section of sections) {
      if (section.heading) section.heading.hidden = !section.rows.some((row) => row.isShown);
    }
    return checked;
  }

  function changed({ byOperator }) {
    if (byOperator) endRequest();
    holdingStill(refresh);
    onchange();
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
    const working = rows.filter((row) => row.isShown && row.pending);
    if (working.length) {
      saveButton.textContent = working[0].field.workingText;
      await Promise.all(working.map((row) => row.pending));
      if (request !== event) return;
    }
    try {
      for (const row of rows) row.touched = true;
      const checked = refresh();
      const blocking = rows.find((row) => row.blocksSaving);
      if (blocking) return blocking.focus();
      fieldset.disabled = true;
      await onsave(Object.fromEntries(checked.values));
    } finally {
      endRequest();
    }
  }

  /** Make Enter move on to the next field, and save after the last. */
  function advance(event) {
    if (event.key !== "Enter" || !event.target.matches("input:not([type=file]), select")) return;
    event.preventDefault();
    const position = rows.findIndex((row) => row.element.contains(event.target));
    const next = rows.slice(position + 1).find((row) => row.isShown);
    if (next) next.focus();
    else saveButton.click();
  }

  form.focusFirstEmpty = () => {
    const firstEmpty = rows.find((row) => row.isShown && !row.text);
    (firstEmpty ?? rows[0]).focus();
  };
  refresh();
  return form;
}

/** Return each run of rows in one section as { name, heading, rows }. The first needs no heading. */
function sectionsOf(rows) {
  const sections = [{ name: "", heading: null, rows: [] }];
  for (const row of rows) {
    const name = row.field.section;
    if (name !== sections.at(-1).name) {
      sections.push({ name, heading: h("h3", {}, sectionTitle(name, rows)), rows: [] });
    }
    sections.at(-1).rows.push(row);
  }
  return sections;
}

/** Return a section's heading. Any one of its fields may hold the translation. */
function sectionTitle(name, rows) {
  if (!name) return _("Other");
  const translations = rows.filter(({ field }) => field.section === name).map(({ field }) => field.sections);
  return translated(name, Object.assign({}, ...translations.reverse()));
}
