// Turns a field's stored value into what expressions see, and their results into stored values.

import * as dates from "./dates.js";
import { asOneWord, giveUp, isBlank, javaText, own, toNumber, toText } from "./values.js";

const isWhole = (number) => Math.abs(number) < 2 ** 53 && Math.abs(number - Math.trunc(number)) < 1e-9;
const words = (text) => text.split(/\s+/).filter(Boolean);
const list = (value) => (Array.isArray(value) ? value : giveUp());
const placeText = (place) => [...list(place), 0, 0].slice(0, 4).map(javaText).join(" ");
const placeOf = (text) => words(text).map((part) => (Number.isFinite(Number(part)) ? Number(part) : giveUp()));

/** Return the level that an expression means by a name. */
export const levelCalled = (name, levels = []) =>
  levels.find(({ key }) => key === name) ?? levels.find(({ key }) => asOneWord(key) === name);

/** Return a result as a submission has it, which is not quite as string() does. */
function answerText(result) {
  if (typeof result === "boolean") return result ? "1" : "0";
  if (typeof result === "number") return isWhole(result) ? String(Math.trunc(result)) : javaText(result);
  return result instanceof Date ? dates.write(result) : result;
}

// How each kind that is not just text is `seen` by expressions, and how a result is `stored` in it.
const TYPED = {
  number: {
    seen: Number,
    stored(result, { whole }) {
      const number = toNumber(result);
      return Number.isFinite(number) ? (whole ? Math.trunc(number) : number) + 0 : undefined;
    },
  },
  date: {
    seen: dates.read,
    stored(result, { with_time }) {
      if (!with_time) return toText(dates.toDate(result));
      const moment = dates.toMoment(result);
      return typeof result === "string" ? result : answerText(moment);
    },
  },
  time: {
    seen: (value, now) => dates.read(`${toText(now)}T${value}`),
    stored: (result) => (result instanceof Date ? dates.formatted(result, "%H:%M:%S").replace(/:00$/, "") : answerText(result)),
  },
  boolean: {
    seen: (value) => (value ? "yes" : "no"),
    stored: (result) => ["yes", "true", "1"].includes(toText(result).toLowerCase()),
  },
  choice: { seen: String, stored: answerText },
  multi: {
    seen: (keys) => list(keys).map(asOneWord).join(" "),
    stored: (result, { levels }) => words(answerText(result)).map((word) => levelCalled(word, levels)?.key ?? word),
  },
  point: { seen: placeText, stored: (result) => placeOf(answerText(result)) },
  route: {
    seen: (places) => list(places).map(placeText).join(";"),
    stored: (result) => answerText(result).split(";").map(placeOf).filter((place) => place.length),
  },
};

/** Return a stored value as expressions see it. A file is seen by its name. */
export function toScalar(field, value, now) {
  if ((value ?? "") === "") return "";
  return own(TYPED, field.type)?.seen(value, now) ?? String(value.name ?? value);
}

/** Return a result as the field would store it, still to be checked. A blank is undefined. */
export function toStored(field, result) {
  return isBlank(result) ? undefined : (own(TYPED, field.type)?.stored ?? answerText)(result, field);
}

/** Return a calculation's result as other expressions see it. A text field keeps its type. */
export function settled(field, result, now) {
  if (own(TYPED, field.type)) return toScalar(field, toStored(field, result), now);
  if (typeof result === "number" && isWhole(result)) return Math.trunc(result) + 0;
  return isBlank(result) ? "" : result;
}
