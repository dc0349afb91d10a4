// The values of expressions, and JavaRosa's conversions between them.
// Each file here is the twin of one in the server's `spec/expressions/` or `spec/`.
// A value is a boolean, a number, a text, a Date, or an array of what a path has found. A blank is "".

const TINY = 1e-12;
const LARGEST_INT = 2 ** 31 - 1;
const NUMBER = /^-?(\d+(\.\d*)?|\.\d+)$/;
export const DAY = 86400000;

/** An expression has no result here: it is faulty, past a limit, or needs what is not known. */
export class CannotTell {}

export function giveUp() {
  throw new CannotTell();
}

/** Return what `work` gives, or `otherwise` if that cannot be told. */
export function told(work, otherwise) {
  try {
    return work();
  } catch (error) {
    if (error instanceof CannotTell) return otherwise;
    throw error;
  }
}

/** Return an object's own property, which a key such as "constructor" may not be. */
export const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

export const pad = (number, width = 2) => String(number).padStart(width, "0");

/** Return a level's key as it stands among those of a multi-select, which spaces part. */
export const asOneWord = (key) => String(key).trim().replace(/\s+/g, "_");

export const isBlank = (value) => value === "" || Number.isNaN(value);

/** Return a text without the spaces and control characters at its ends. */
export function trim(text) {
  let end = text.length;
  while (end && text[end - 1] <= " ") end--;
  return text.slice(0, end).replace(/^[\0- ]+/, "");
}

/** Return a value, or that of the one element that a path has found. */
export function single(value) {
  if (!Array.isArray(value)) return value;
  if (value.length > 1) giveUp();
  return value.length ? value[0].scalar : "";
}

export function toBoolean(value) {
  const scalar = single(value);
  return typeof scalar === "number" ? Math.abs(scalar) > TINY : Boolean(scalar);
}

/** Return the days from 1970 to what the device's clock shows at a moment. */
export function localDays(moment) {
  const day = new Date(0).setUTCFullYear(moment.getFullYear(), moment.getMonth(), moment.getDate());
  const time = [moment.getHours(), moment.getMinutes(), moment.getSeconds(), moment.getMilliseconds()];
  return new Date(day).setUTCHours(...time) / DAY;
}

/** Return a value as a number: NaN for a blank, and for a date its whole days since 1970. */
export function toNumber(value) {
  const scalar = single(value);
  if (scalar instanceof Date) return Math.floor(localDays(scalar));
  if (typeof scalar !== "string") return Number(scalar);
  const text = trim(scalar.replaceAll(",", "."));
  return NUMBER.test(text) ? Number(text) : NaN;
}

/** Return a value as Java casts it: cut toward zero, within 32 bits, and 0 for NaN. */
export const toInteger = (value) => Math.max(-LARGEST_INT - 1, Math.min(LARGEST_INT, toNumber(value))) | 0;

export function toText(value) {
  const scalar = single(value);
  if (scalar instanceof Date) return `${pad(scalar.getFullYear(), 4)}-${pad(scalar.getMonth() + 1)}-${pad(scalar.getDate())}`;
  if (typeof scalar !== "number") return String(scalar);
  return Math.abs(scalar - toInteger(scalar)) < TINY ? String(toInteger(scalar)) : javaText(scalar);
}

/** Write a number as Java does: 30.0, or 4.0E-4. */
export function javaText(number) {
  if (!Number.isFinite(number)) return String(number);
  const isPlain = number === 0 || (Math.abs(number) >= 1e-3 && Math.abs(number) < 1e7);
  const [digits, exponent] = isPlain ? [String(number)] : number.toExponential().split("e");
  return (digits.includes(".") ? digits : `${digits}.0`) + (isPlain ? "" : `E${Number(exponent)}`);
}

export function areEqual(left, right) {
  const types = [typeof left, typeof right];
  if (types.includes("boolean")) return toBoolean(left) === toBoolean(right);
  if (types.includes("number")) return Math.abs(toNumber(left) - toNumber(right)) < TINY;
  return toText(left) === toText(right);
}
