// ODK's functions, but for those that need to know where they stand: see `evaluator.js`.
// The server has checked how many arguments each call has.

import * as dates from "./dates.js";
import * as places from "./places.js";
import { asOneWord, giveUp, single, toBoolean, toInteger, toNumber, toText, trim } from "./values.js";

export const LONGEST_TEXT = 100000;

export const elements = (value) => (Array.isArray(value) ? value : giveUp());

/** Return the values of some arguments, or those of all that a lone path has found. */
export const spread = (values) =>
  values.length === 1 && Array.isArray(values[0]) ? values[0].map(({ scalar }) => scalar) : values.map(single);

/** Return a function whose arguments are each converted by one of `takes`. */
const taking =
  (work, ...takes) =>
  (...given) =>
    given.length < work.length || given.length > takes.length ? giveUp() : work(...given.map((value, at) => takes[at](value)));

const numbers = (values) => spread(values).map(toNumber).filter((number) => !Number.isNaN(number));
const extreme = (pick, values) => (numbers(values).length ? numbers(values).reduce((a, b) => pick(a, b)) : NaN);
const chosen = (value) => toText(value).split(" ").filter(Boolean);
const placesIn = (...values) => places.read(spread(values).map(toText));

/** Round a number as it is written, not as it is held: 1.005 gives 1.01. A half goes up. */
function round(number, decimals = 0) {
  if (!Number.isFinite(number)) return number;
  if (Math.abs(decimals) > 30) return NaN;
  const shifted = (value, by) => {
    const [digits, exponent] = value.toExponential().split("e");
    return Number(`${digits}e${Number(exponent) + by}`);
  };
  const scaled = shifted(number, decimals);
  return Math.abs(scaled) < 2 ** 52 ? shifted(Math.round(scaled), -decimals) : number;
}

function join(separator, values) {
  const texts = spread(values).map(toText);
  const length = places.total(texts.map((text) => text.length)) + separator.length * (texts.length - 1);
  return length > LONGEST_TEXT ? giveUp() : texts.join(separator);
}

function translate(text, old, replacements) {
  const fresh = [...replacements];
  const table = new Map([...old].map((character, at) => [character, fresh[at] ?? ""]).reverse());
  return [...text].map((character) => table.get(character) ?? character).join("");
}

function checklist(fewest, most, ...answers) {
  const count = spread(answers).filter(toBoolean).length;
  return count >= toInteger(fewest) && (toInteger(most) < 0 || count <= toInteger(most));
}

function weightedChecklist(lowest, highest, ...pairs) {
  const [answers, weights] = [0, 1].map((side) => spread(pairs.filter((_, at) => at % 2 === side)));
  if (answers.length !== weights.length) giveUp();
  const total = places.total(weights.filter((_, at) => toBoolean(answers[at])).map(toNumber));
  return toNumber(lowest) <= total && total <= toNumber(highest);
}

const formatDate = taking((value, pattern) => dates.formatted(dates.toMoment(value), pattern), single, toText);
const MATHS = ["abs", "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "atan"];

export const FUNCTIONS = {
  true: () => true,
  false: () => false,
  boolean: taking(Boolean, toBoolean),
  not: taking((holds) => !holds, toBoolean),
  "boolean-from-string": taking((text) => ["true", "1"].includes(text.toLowerCase()), toText),
  checklist,
  "weighted-checklist": weightedChecklist,

  number: taking(Number, toNumber),
  pi: () => Math.PI,
  round: taking(round, toNumber, toInteger),
  pow: taking(Math.pow, toNumber, toNumber),
  atan2: taking(Math.atan2, toNumber, toNumber),
  int: taking(Math.trunc, toNumber),
  exp10: taking((power) => 10 ** power, toNumber),
  ...Object.fromEntries(MATHS.map((name) => [name, taking(Math[name], toNumber)])),

  count: taking((found) => found.length, elements),
  "count-non-empty": taking((found) => found.filter(({ scalar }) => scalar !== "").length, elements),
  sum: taking((found) => places.total(numbers([found])), elements),
  min: (...values) => extreme(Math.min, values),
  max: (...values) => extreme(Math.max, values),

  string: taking(String, toText),
  concat: (...values) => join("", values),
  join: (separator, ...values) => join(toText(separator), values),
  substr: taking((text, start, end = Infinity) => text.slice(start, end).replace(/\p{Surrogate}/gu, "\ufffd"), toText, toInteger, toInteger),
  "substring-before": taking((text, part) => text.slice(0, Math.max(0, text.indexOf(part))), toText, toText),
  "substring-after": taking((text, part) => (text.includes(part) ? text.slice(text.indexOf(part) + part.length) : ""), toText, toText),
  translate: taking(translate, toText, toText, toText),
  contains: taking((text, part) => text.includes(part), toText, toText),
  "starts-with": taking((text, part) => text.startsWith(part), toText, toText),
  "ends-with": taking((text, part) => text.endsWith(part), toText, toText),
  "string-length": taking((text) => text.length, toText),
  "normalize-space": taking((text) => trim(text).replace(/[ \t-\r]+/g, " "), toText),

  selected: taking((keys, key) => [trim(key), asOneWord(key)].some((word) => ` ${keys} `.includes(` ${word} `)), toText, toText),
  "selected-at": taking((keys, place) => keys[place] ?? "", chosen, toInteger),
  "count-selected": taking((keys) => keys.length, chosen),

  date: taking(dates.toDate, single),
  "date-time": taking(dates.toMoment, single),
  "decimal-date-time": taking(dates.decimalDateTime, single),
  "decimal-time": taking(dates.decimalTime, single),
  "format-date": formatDate,
  "format-date-time": formatDate,

  distance: (...values) => (values.length > 1 && spread(values).includes("") ? NaN : places.distance(placesIn(...values))),
  area: taking(places.area, placesIn),
  "enclosed-area": taking(places.area, placesIn),
  geofence: taking(([point], shape) => Boolean(point) && places.encloses(shape, point), placesIn, placesIn),
};
