// Reads and checks typed values exactly as the server's spec package does.
// tests/value_cases.json holds the two together.

import { _, formatNumber, titleOf } from "./text.js";

const NUMBER = /^[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?$/;
const DATE = /^(?!0000)[0-9]{4}-[0-9]{2}-[0-9]{2}$/;
const POINT = /^(-?[0-9]+(?:\.[0-9]+)?)[,; ] *(-?[0-9]+(?:\.[0-9]+)?)$/;
const PHOTO = /^(data:image\/jpeg;base64,\/9j\/|[0-9a-f]{64}$)/;
const UNSTORABLE = /[\0\p{Surrogate}]/u;
const FLAGS = new Map([["true", true], ["yes", true], ["false", false], ["no", false]]);

const good = (value) => ({ value });
const bad = (code) => ({ code });

function readText(field, text) {
  if (UNSTORABLE.test(text)) return bad("not_text");
  return [...text].length > (field.type === "note" ? 5000 : 200) ? bad("too_long") : good(text);
}

const READERS = {
  number(field, typed) {
    const text = typed.replaceAll("−", "-");
    const value = NUMBER.test(text) ? Number(text.replace(",", ".")) : NaN;
    if (!Number.isFinite(value)) return bad("not_number");
    return value < field.min || value > field.max ? bad("out_of_range") : good(value);
  },
  choice: (field, text) => (field.levels.some(({ key }) => key === text) ? good(text) : bad("not_level")),
  boolean: (field, text) => (FLAGS.has(text.toLowerCase()) ? good(FLAGS.get(text.toLowerCase())) : bad("not_boolean")),
  date: (field, text) => (DATE.test(text) && new Date(text).toJSON()?.startsWith(text) ? good(text) : bad("not_date")),
  point(field, text) {
    const [north, east] = POINT.exec(text)?.slice(1).map(Number) ?? [];
    return Math.abs(north) <= 90 && Math.abs(east) <= 180 ? good([north, east]) : bad("not_point");
  },
  photo: (field, text) => (PHOTO.test(text) ? good(text) : bad("not_photo")),
  note: readText,
  subject: readText,
  reference: readText,
};

export const enteredFields = (spec) => [...spec.parameters, ...spec.context];

/**
 * Read a form's text, a Map by key. An empty box is a gap, and a hidden one is passed over.
 * Returns Maps of the values and of the problems' codes, and the Set of keys that apply.
 */
export function check(spec, typed) {
  const [values, problems, shown] = [new Map(), new Map(), new Set()];
  for (const field of enteredFields(spec)) {
    const rule = field.shown_if;
    if (rule && !rule.levels.includes(values.get(rule.key))) continue;
    shown.add(field.key);
    const text = (typed.get(field.key) ?? "").trim();
    const { value, code } = text ? READERS[field.type](field, text) : field.required ? bad("required") : {};
    if (code) problems.set(field.key, code);
    else if (text) values.set(field.key, value);
  }
  return { values, problems, shown };
}

export function isUnusual(field, value) {
  return value < (field.usual_min ?? -Infinity) || value > (field.usual_max ?? Infinity);
}

/** The text that `check` reads back as these values. */
export function asTyped(values) {
  return new Map(Object.entries(values).map(([key, value]) => [key, Array.isArray(value) ? value.join(", ") : String(value)]));
}

export function describe(field, value) {
  if (field.type === "number") return `${formatNumber(value)} ${field.unit}`.trim();
  if (field.type === "boolean") return value ? _("Yes") : _("No");
  if (field.type === "choice") return titleOf(field.levels.find(({ key }) => key === value) ?? { key: value });
  return String(value);
}

export function explain(field, code) {
  switch (code) {
    case "required":
      return _("Fill this in.");
    case "not_number":
      return _("This is not a number. Write it like 4.75 or 4,75.");
    case "out_of_range":
      return _("This must be from {low} to {high}.", { low: formatNumber(field.min), high: formatNumber(field.max) });
    case "not_date":
      return _("This is not a date.");
    case "not_point":
      return _("Write latitude and longitude like 52.52, 13.40.");
    case "too_long":
      return _("This is too long.");
    default:
      return _("This value cannot be accepted.");
  }
}
