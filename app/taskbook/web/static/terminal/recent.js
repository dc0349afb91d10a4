// The list of this terminal's records: refused, sent back, waiting and sent.

import { button, h } from "../dom.js";
import { _, titleOf } from "./text.js";
import { describe, enteredFields, explain } from "./values.js";

const SHOWN = 20;

/** One line a record, with its newest values, and what saving an edit of it must send. */
function lines(book, outbox) {
  const byId = new Map();
  for (const { id, revision, version, values, entered_at, comment } of book.records) {
    const of = { body: { id, replaces: revision } };
    byId.set(id, { version, values, entered_at, of, remark: comment, state: comment ? "sent back" : "sent" });
  }
  for (const { key, body, errors } of outbox) {
    const earlier = byId.get(body.id);
    const version = book.specs[body.version] ? body.version : book.version;
    const line = { version, values: body.values, entered_at: earlier?.entered_at ?? body.entered_at };
    if (earlier?.state === "refused") {
      // A repair takes the place of the refused entry, and of corrections that wait behind it.
      earlier.of.keys.push(key);
      Object.assign(earlier, line);
    } else if (errors) {
      if (errors.some(({ code }) => code === "no_version")) line.version = book.version;
      const remark = errors.map((error) => reason(book.specs[version], error)).join(" ");
      byId.set(body.id, { ...line, of: { body, keys: [key] }, remark, state: "refused" });
    } else {
      // An entry is never changed in place: the server may have it already, its reply being lost.
      const of = { body: { id: body.id, replaces: (body.replaces ?? 0) + 1 } };
      byId.set(body.id, { ...line, of, state: "waiting" });
    }
  }
  return [...byId.values()].sort((a, b) => new Date(b.entered_at) - new Date(a.entered_at));
}

function reason(spec, { key, code, message }) {
  const field = enteredFields(spec).find((each) => each.key === key);
  return field ? `${titleOf(field)}: ${explain(field, code)}` : `${key} ${message}`.trim();
}

function item(book, line, edit) {
  const [word, tone] = {
    sent: [_("Sent"), "good"],
    waiting: [_("Waiting"), "warning"],
    refused: [_("Refused"), "bad"],
    "sent back": [_("Sent back"), "bad"],
  }[line.state];
  const fields = enteredFields(book.specs[line.version]).filter(({ key, type }) => Object.hasOwn(line.values, key) && type !== "photo");
  const summary = fields.slice(0, 5).map((field) => describe(field, line.values[field.key]).slice(0, 40));
  const time = new Date(line.entered_at).toLocaleString(document.documentElement.lang, { dateStyle: "short", timeStyle: "short" });
  return h(
    "li",
    {},
    h("div", {}, summary.join(" · "), h("small", {}, h("span", { className: `badge ${tone}` }, word), ` ${time}`), line.remark && h("small", { className: "problem" }, line.remark)),
    button(line.state === "refused" ? _("Repair") : _("Correct"), () => edit(line), "small"),
  );
}

/** Returns the card of records that need the operator, and the card of the others. */
export function recentCards(book, outbox, edit) {
  const all = lines(book, outbox);
  const card = (title, listed) =>
    listed.length > 0 &&
    h("section", { className: "card" }, h("h2", {}, title), h("ul", { className: "entries" }, listed.map((line) => item(book, line, edit))));
  const needsWork = ({ state }) => state === "refused" || state === "sent back";
  return [card(_("Please check"), all.filter(needsWork)), card(_("Recent records"), all.filter((line) => !needsWork(line)).slice(0, SHOWN))];
}
