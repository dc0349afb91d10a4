// The list of this terminal's records: refused, sent back, waiting and sent.

import { button, card, h } from "../dom.js";
import { allFields, filledFields } from "../spec.js";
import { isUnread } from "./history.js";
import { lateOpinion } from "./opinion.js";
import { reopened, replyLines } from "./replies.js";
import { _, currentLanguage, titleOf } from "./text.js";

const RECORDS_SHOWN = 20;
const VALUES_SHOWN = 5;
const CHARACTERS_A_VALUE = 40;

/**
 * One record in the list, with its newest values.
 * @typedef {object} Line
 * @property {"sent" | "sent back" | "waiting" | "refused"} state
 * @property {number} version
 * @property {object} values
 * @property {string} entered_at
 * @property {string} [remark] Why it was refused or sent back.
 * @property {object} [past] The record as `history.js` keeps it, with its reply.
 * @property {object} [shown] For one in the outbox: the model's answer.
 * @property {object} [late] The server's answer, or the wait for it, as `late-answers.js` keeps it.
 * @property {object} of What saving an edit of it must send and replace. See `Draft` in `entry.js`.
 */

// The items of the recent list, by what they were drawn from. One that has not changed is used
// again, so that it stays open and `steadily` can hold it in place.
let drawnItems = new Map();

const needsWork = ({ state }) => state === "refused" || state === "sent back";
const hasNews = ({ past }) => Boolean(past) && isUnread(past);

/** Return the card of records that need the operator. `actions` has `edit` and `discard`, which take a Line. */
export function returnedCard(book, lines, actions) {
  const items = lines.filter(needsWork).map((line) => listItem(book, line, actions));
  return items.length > 0 && card(_("Please check"), h("ul", { className: "entries" }, items));
}

/** Return the card of the other records. `actions` also has `markRead` and `showOlder`, if they are on offer. */
export function recentCard(book, lines, actions) {
  const others = lines.filter((line) => !needsWork(line));
  const listed = others.filter((line, position) => position < RECORDS_SHOWN || hasNews(line) || !actions.showOlder);
  const context = JSON.stringify([book?.bands, book?.version, book?.keepsHistory, book?.answers_follow, currentLanguage()]);
  drawnItems = new Map(
    listed.map((line) => {
      const source = context + JSON.stringify(line);
      return [source, drawnItems.get(source) ?? listItem(book, line, actions)];
    }),
  );
  if (!listed.length && !actions.markRead) return null;
  return card(
    _("Recent records"),
    actions.markRead && h("p", {}, button(_("Mark the replies as read"), actions.markRead, "small")),
    h("ul", { className: "entries" }, [...drawnItems.values()]),
    listed.length < others.length && button(_("Show older records"), actions.showOlder, "small"),
  );
}

/** Return a Line for each record that the server or the outbox has, newest first. */
export function linesOf(book, outbox, pastRecords, lateAnswers) {
  const byId = new Map([...pastRecords, ...book.records].map((record) => [record.id, sentLine(record)]));
  for (const entry of outbox) {
    byId.set(entry.body.id, outboxLine(book, entry, byId.get(entry.body.id)));
  }
  for (const past of pastRecords) byId.get(past.id).past = past;
  for (const late of lateAnswers) if (byId.has(late.id)) byId.get(late.id).late = late;
  return [...byId.values()].sort((a, b) => new Date(b.entered_at) - new Date(a.entered_at));
}

function sentLine({ id, revision, version, values, entered_at, comment, request }) {
  // A request that was kept from before they had names is told by the time of its correction.
  const answers = comment ? request : "";
  const of = { body: { id, replaces: revision, follows_own: false, answers } };
  return { version, values, entered_at, of, remark: comment, state: comment ? "sent back" : "sent" };
}

/** Return the Line for an outbox entry. `earlier` is the record's Line before this entry, if any. */
function outboxLine(book, { key, body, errors }, earlier) {
  const version = book.specs[body.version] ? body.version : book.version;
  const line = { version, values: body.values, shown: body.shown, entered_at: earlier?.entered_at ?? body.entered_at };
  if (earlier?.state === "refused") {
    // A repair takes the place of the refused entry, and of corrections that wait behind it.
    return { ...earlier, ...line, of: { ...earlier.of, keys: [...earlier.of.keys, key] } };
  }
  if (errors) {
    if (errors.some(({ code }) => code === "no_version")) line.version = book.version;
    const remark = errors.map((error) => explainRefusal(book.specs[version], error)).join(" ");
    return { ...line, of: { body, keys: [key] }, remark, state: "refused" };
  }
  // An entry is never changed in place: the server may have it already, its reply being lost.
  const replaces = (body.replaces ?? 0) + 1;
  const of = { body: { id: body.id, replaces, follows_own: Boolean(body.replaces), answers: body.answers ?? "" } };
  return { ...line, of, state: "waiting" };
}

/** Word one of a receipt's errors: by its code if it is about a field, or else as the server did. */
function explainRefusal(spec, { key, code, message }) {
  const field = allFields(spec).find((candidate) => candidate.key === key);
  if (!field) return `${key} ${message}`.trim();
  // Of a constraint, the server has the form's own message.
  return `${titleOf(field)}: ${code === "constraint" ? message : field.explain(code)}`;
}

function listItem(book, line, { edit, discard }) {
  const timeStyle = { dateStyle: "short", timeStyle: "short" };
  const time = new Date(line.entered_at).toLocaleString(document.documentElement.lang, timeStyle);
  const description = h(
    "div",
    {},
    summarise(book.specs[line.version], line.values),
    h("small", {}, badge(line.state), ` ${time} `, hasNews(line) && h("span", { className: "badge warning unread" }, _("New reply"))),
    line.remark && h("small", { className: "problem" }, line.remark),
  );
  const more = [
    line.late && line.state !== "refused" && lateOpinion(line.late, book),
    line.past && replyLines(book, line.past, line.state === "waiting"),
    book.keepsHistory && reopened(book, line),
  ];
  if (line.state !== "refused") return h("li", {}, description, button(_("Correct"), () => edit(line), "small"), more);
  const ondiscard = () => confirm(_("The server does not have these values. Discard them?")) && discard(line);
  description.append(button(_("Discard"), ondiscard, "link"));
  return h("li", {}, description, button(_("Repair"), () => edit(line), "small"), more);
}

/** Return a record's first few values as one line of text, or the titles of its photos if it has only those. */
function summarise(spec, values) {
  const filled = filledFields(spec, values);
  const legible = filled.filter((field) => !field.namesAFile && !field.hidden && !field.automatic);
  if (!legible.length) return filled.map(titleOf).join(" · ");
  return legible
    .slice(0, VALUES_SHOWN)
    .map((field) => field.show(values[field.key]).slice(0, CHARACTERS_A_VALUE))
    .join(" · ");
}

function badge(state) {
  const { text, tone } = {
    sent: { text: _("Sent"), tone: "good" },
    waiting: { text: _("Waiting"), tone: "warning" },
    refused: { text: _("Refused"), tone: "bad" },
    "sent back": { text: _("Sent back"), tone: "bad" },
  }[state];
  return h("span", { className: `badge ${tone}` }, text);
}
