// Which of a draft's texts were filled in from the register, so that another subject takes exactly those back.

import { asTyped } from "../spec.js";

// In the draft's `typed`: { name, boxes }. `boxes` has [the text filled in, the text before] by key.
const MARK = "\nfixed values";

const textOf = (typed, key) => typed.get(key) ?? "";

/** Return the name of the subject whose values the draft has: "" for none, or undefined if it is not yet known. */
export function filledFor(typed) {
  return typed.get(MARK)?.name;
}

/** Return, by key, what the boxes held before they were filled in. One that was typed over since is left out. */
export function takenBack(typed) {
  const boxes = [...(typed.get(MARK)?.boxes ?? [])];
  const untouched = boxes.filter(([key, [filled]]) => textOf(typed, key) === filled);
  return new Map(untouched.map(([key, [, before]]) => [key, before]));
}

/** Note that the draft is now about `subject`, or none, and return the texts that must change for it, by key. */
export function switchTo(subject, spec, typed) {
  const earlier = takenBack(typed);
  const fixed = asTyped(spec, subject?.values ?? {});
  const boxes = [...fixed].map(([key, text]) => [key, [text, earlier.get(key) ?? textOf(typed, key)]]);
  typed.set(MARK, { name: subject?.name ?? "", boxes: new Map(boxes) });
  return new Map([...earlier, ...fixed].filter(([key, text]) => text !== textOf(typed, key)));
}

/** Note that a draft is about `subject` already, and take the boxes that agree with it as filled in. */
export function adopt(subject, spec, typed) {
  const agreeing = [...asTyped(spec, subject.values ?? {})].filter(([key, text]) => text === textOf(typed, key));
  typed.set(MARK, { name: subject.name, boxes: new Map(agreeing.map(([key, text]) => [key, [text, ""]])) });
}
