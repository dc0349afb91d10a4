// The model's answer to the record just saved, if the book lets terminals answer: from the model
// that the device keeps, or for a photo from the server.

import { h } from "../dom.js";
import { enteredFields, fieldFrom, withTitlesOf } from "../spec.js";
import { asResult, asShown, resultLines } from "./advice.js";
import { load } from "./bundle.js";
import { answer } from "./model.js";
import * as store from "./store.js";
import { _, titleOf } from "./text.js";
import { timeoutSignal } from "./timeout.js";

const PATIENCE_MS = 600_000;

let isFetching = false;

/** Fetch or forget the model, apart from the outbox: a slow download must not hold records up. */
export async function keepModel() {
  if (isFetching) return;
  isFetching = true;
  try {
    const [device, book, kept] = await Promise.all(["device", "book", "model"].map(store.get));
    const wantedRun = book?.model ?? null;
    if (wantedRun === (kept?.run ?? null)) return;
    await store.set("model", wantedRun === null ? undefined : await download(device));
  } catch {
    // The model in hand goes on answering, and the next contact tries again.
  } finally {
    isFetching = false;
  }
}

/** Return the serving model as { run, bytes }, or throw unless this terminal can read it. */
async function download(device) {
  const response = await fetch(`/api/v1/books/${store.slug}/model`, {
    headers: { Authorization: `Bearer ${device.token}` },
    signal: timeoutSignal(PATIENCE_MS),
  });
  const bytes = await response.arrayBuffer();
  load(bytes);
  return { run: Number(response.headers.get("Taskbook-Run")), bytes };
}

/** The warnings of `messages/training.py` that a bundle can hold, by code. */
const WARNINGS = {
  verbatim: ({ text }) => text,
  target_not_learnt: (names) => _('"{target}" has too few verdicts to be learnt, so it is not answered.', names),
  target_not_scored: (names) => _('"{target}" has too few verdicts to check the model against.', names),
  weak_model: (names) => _('The model is weak for "{target}": little better than one fixed answer.', names),
  target_leaked: (names) =>
    _('"{parameter}" all but gives "{target}" away. If it is not known before the answer is needed, the score is too good to be true.', names),
};

/** Return a warning with the fields that it names, by their titles as written, in the chosen language. */
function withTitles(warning, { parameters, targets }) {
  const titleIn = (fields, name) => titleOf(fields.find(({ key, title }) => (title || key) === name) ?? { key: name });
  return { ...warning, target: titleIn(targets, warning.target), parameter: titleIn(parameters, warning.parameter) };
}

/** Return what the operator should know of the model itself. */
function modelCautions({ spec, warnings, provisional, flattened, decayed, isReplaced }) {
  const texts = warnings.map((warning) => WARNINGS[warning.code](withTitles(warning, spec)));
  if (provisional && !flattened) texts.unshift(_("The model is provisional."));
  // What the book says of decay is about the model that serves it now.
  if (isReplaced) texts.unshift(_("The book has another model, which has not reached this terminal yet."));
  else if (decayed) texts.unshift(_("The model has decayed, so its answers are less sure than they look."));
  return texts;
}

/** Return a line that names the unknown parameters, and one for those with values new to the model. */
function caseCautions({ unknown, unlike, unread = [] }) {
  const named = (fields) => ({ names: fields.map(titleOf).join(", ") });
  const texts = [];
  if (unknown.length) texts.push(_("Unknown, so the answer is less sure: {names}.", named(unknown)));
  if (unlike.length) texts.push(_("Unlike anything that the model has seen: {names}.", named(unlike)));
  if (unread.length) texts.push(_("The model does not read this yet: {names}.", named(unread)));
  return texts;
}

const bandsOf = (book, target) => new Map(Object.entries(book.bands)).get(target.key) ?? [];

function opinionElement(book, results, cautions) {
  return h(
    "div",
    { className: "notice opinion" },
    results.map((result) => resultLines(result, bandsOf(book, result.target))),
    cautions.map((text) => h("small", { className: "problem" }, text)),
  );
}

/** Return true if the book's answers need a photo, which only the server can read. */
export function needsServer(book) {
  return Boolean(book.answers_follow) || readsPhotos(book.specs[book.version]);
}

const readsPhotos = (spec) => spec.parameters.some((parameter) => fieldFrom(parameter).namesAFile);

/** Return the element for one of `late-answers.js`: the answer, or that it will follow if the book has one to give. */
export function lateOpinion({ answer: given }, book) {
  if (!given) {
    const text = _("The model's answer will follow, once the server has received and read the record.");
    return book.answers_follow ? h("p", { className: "awaited muted" }, text) : null;
  }
  const spec = book.specs[book.version];
  const targets = spec.targets.filter(({ key }) => Object.hasOwn(given.targets, key)).map(fieldFrom);
  const fields = (keys) => keys.map((key) => enteredFields(spec).find((field) => field.key === key) ?? { key });
  const ofCase = { unknown: fields(given.unknown), unlike: fields(given.unlike), unread: fields(given.unread) };
  const hasStrangePhoto = ofCase.unlike.some((field) => field.namesAFile);
  const results = targets.map((target) => ({ ...asResult(target, given.targets[target.key]), hasStrangePhoto }));
  return opinionElement(book, results, [...modelCautions({ ...given, spec }), ...caseCautions(ofCase)]);
}

/** Return { run, shown, element }, or nothing. Whatever goes wrong here, the record is still saved. */
export async function opinionOn(values, book, skippedKeys = []) {
  try {
    const kept = await store.get("model");
    if (!kept || needsServer(book)) return undefined;
    const bundle = load(kept.bytes);
    if (readsPhotos(bundle.spec)) return undefined;
    bundle.spec = withTitlesOf(book.specs[book.version], bundle.spec);
    const given = answer(bundle, values, book.costs);
    given.unknown = given.unknown.filter(({ key }) => !skippedKeys.includes(key));
    const ofModel = modelCautions({ ...bundle, flattened: book.flattened, decayed: book.decayed, isReplaced: kept.run !== book.model });
    const shown = Object.fromEntries(given.results.map((result) => [result.target.key, asShown(result, bandsOf(book, result.target))]));
    return { run: kept.run, shown, element: opinionElement(book, given.results, [...ofModel, ...caseCautions(given)]) };
  } catch {
    return undefined;
  }
}
