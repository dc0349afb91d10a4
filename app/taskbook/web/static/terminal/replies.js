// What came back on a past record, beside what the model had said of it.

import { h } from "../dom.js";
import { fieldFrom, filledFields } from "../spec.js";
import { adviceLine, bandOf, headlineOf, rangeNote } from "./advice.js";
import { isUnread } from "./history.js";
import { _, titleOf } from "./text.js";

/** Return { target, bands, said } for each of the book's targets that is in `byKey`. */
function byTarget(book, byKey) {
  const targets = book.specs[book.version].targets.filter(({ key }) => Object.hasOwn(byKey, key));
  const bands = new Map(Object.entries(book.bands));
  return targets.map((target) => ({ target: fieldFrom(target), bands: bands.get(target.key) ?? [], said: byKey[target.key] }));
}

/** Return true if a verdict is not the level that was shown, or is a number outside its range or band. */
function differs(value, shown, bands) {
  if ((shown?.value ?? null) === null) return false;
  if (typeof value !== "number") return value !== shown.value;
  return value < shown.low || value > shown.high || bandOf(bands, value) !== bandOf(bands, shown.value);
}

/** Return the elements that show a past record's verdicts, with their advice, and its comments. */
export function replyLines(book, past, isBeingCorrected) {
  const { reply, shown } = past;
  const verdicts = byTarget(book, reply.verdicts).map(({ target, bands, said: { value, source } }) => {
    const band = bandOf(bands, value);
    const answer = shown[target.key];
    const mark = () => _("Differs from the model, which said {value}.", { value: target.show(answer.value) });
    return [
      h("small", {}, source === "fact" ? _("Measured result") : _("The experts' verdict")),
      headlineOf(target, target.show(value), band),
      differs(value, answer, bands) && h("small", { className: "problem differs" }, mark()),
      adviceLine(band),
    ];
  });
  const answers = byTarget(book, reply.by_model ?? {}).map(({ target, bands, said }) => {
    const band = bandOf(bands, said);
    return [h("small", {}, _("The model answered. No expert has seen this record.")), headlineOf(target, target.show(said), band), adviceLine(band)];
  });
  const comments = reply.comments.map((text) => h("p", { className: "guide" }, h("small", {}, _("An expert writes:")), text));
  const lines = [...verdicts, ...answers, ...comments];
  if (lines.length && isBeingCorrected) lines.push(h("small", { className: "problem" }, _("This was said before your correction.")));
  if (reply.is_withheld) lines.push(h("small", {}, _("The reply is hidden until you have voted.")));
  if (!lines.length && isUnread(past)) lines.push(h("small", {}, _("The earlier reply no longer stands.")));
  return lines.length > 0 && h("div", { className: "notice opinion reply" }, lines);
}

/** Return a line for each value that can be read, followed by those of any rows, which are numbered. */
function valueLines(fields, values, number = "") {
  const legible = fields.filter((field) => Object.hasOwn(values, field.key) && !field.namesAFile && !field.hidden);
  return legible.map((field) => [
    h("div", {}, h("dt", {}, number && `${number} `, titleOf(field)), h("dd", {}, field.show(values[field.key]))),
    field.fields && values[field.key].map((row, place) => valueLines(field.innerFields, row, `${number}${place + 1}.`)),
  ]);
}

/** Return what opens a listed record: all its values, and the answer that the model gave then. */
export function reopened(book, { version, values, shown, past, late }) {
  const rows = valueLines(filledFields(book.specs[version], values), values);
  // A late answer is shown above, and while one is awaited, the last was for other values.
  const given = late ? {} : (shown ?? past?.shown ?? {});
  const answers = byTarget(book, given).map(({ target, bands, said }) => {
    if (said.value === null) return headlineOf(target, _("no decision"));
    const band = bandOf(bands, said.value);
    return [headlineOf(target, target.show(said.value), band), typeof said.value === "number" && h("small", {}, rangeNote(said)), adviceLine(band)];
  });
  return h(
    "details",
    {},
    h("summary", {}, _("Open")),
    h("dl", { className: "case" }, rows),
    answers.length > 0 && h("div", { className: "opinion" }, h("small", {}, _("The model's answer")), answers),
  );
}
