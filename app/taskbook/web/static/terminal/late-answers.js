// The answers that the server gives once it has a record, in a book whose model reads photos.
// They are kept as a list of { id, save, by, answer }, oldest first. One with no `answer` is awaited.

import { operator } from "./operator.js";
import * as store from "./store.js";

const NAME = "late answers";
const MOST_KEPT = 200;

/**
 * Return what `store.enqueue` must change for a record to await its answer, in place of any earlier one.
 * `save` is unique to this saving of it. Without `isAwaited`, only the earlier one goes.
 */
export function onSaving(id, save, isAwaited) {
  const awaited = isAwaited ? [{ id, save, by: operator()?.name }] : [];
  return { [NAME]: (kept = []) => [...kept.filter((late) => late.id !== id), ...awaited].slice(-MOST_KEPT) };
}

/** Return those that may be shown. Someone who is signed in may be an expert, so sees only their own. */
export async function lateAnswers() {
  const signedIn = operator();
  return ((await store.get(NAME)) ?? []).filter(({ by }) => !signedIn || by === signedIn.name);
}

/** Get the awaited answers of records that have been sent, through `ask`. Return true if some are still to come. */
export async function collect(ask) {
  // In this order, a correction that is saved meanwhile is seen in the outbox.
  const awaited = ((await store.get(NAME)) ?? []).filter(({ answer }) => !answer);
  const unsent = new Set((await store.outbox()).map(({ body }) => body.id));
  const asked = awaited.filter(({ id }) => !unsent.has(id));
  if (!asked.length) return false;
  const { answers, waiting } = await ask(asked.map(({ id }) => id));
  const ended = new Set(asked.filter(({ id }) => !waiting.includes(id)).map(({ save }) => save));
  const updated = (late) => {
    if (!ended.has(late.save) || late.answer) return [late];
    return answers[late.id] ? [{ ...late, answer: answers[late.id] }] : [];
  };
  await store.change(NAME, (kept = []) => kept.flatMap(updated));
  return waiting.length > 0;
}

/** Forget them all, as when the terminal is revoked. */
export function forgetLateAnswers() {
  return store.set(NAME, undefined);
}
