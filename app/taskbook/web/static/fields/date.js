// A day.

import { _ } from "../terminal/text.js";
import { BadValue, EncodableField, textBox } from "./base.js";

const ISO_DATE = /^(?!0000)[0-9]{4}-[0-9]{2}-[0-9]{2}$/;
const USUAL_YEARS = { first: 1900, last: 2099 };
// These and the functions that use them are the twins of `spec/days.py`.
const MILLISECONDS_A_DAY = 86_400_000;
const EPOCH_WEEKDAY = 3;
const DAYS_A_YEAR = 365.2425;
const WEEKS_A_YEAR = 52;
const SEASON_PHASES = [0, 0.25];
const SEASON_STEPS = 10_000;

export function weekOfYear(day) {
  const years = day / DAYS_A_YEAR;
  return Math.floor((years - Math.floor(years)) * WEEKS_A_YEAR);
}

function season(day) {
  const waves = SEASON_PHASES.map((phase) => Math.sin(2 * Math.PI * (day / DAYS_A_YEAR + phase)));
  return waves.map((wave) => Math.floor(wave * SEASON_STEPS + 0.5) / SEASON_STEPS);
}

/** An ISO date. The server also takes one with a time, which a terminal never sends. */
export default class DateField extends EncodableField {
  static designer = { ...EncodableField.designer, name: "Date", groups: ["parameters", "context"], position: 50 };

  read(text) {
    // `Date` rolls 30 February over into March, so the day must come back as it was typed.
    const exists = ISO_DATE.test(text) && new Date(text).toJSON()?.startsWith(text);
    if (!exists) throw new BadValue("not_date");
    return text;
  }

  /** A year typed as "25" is the year 0025. */
  isUnusual(value) {
    const year = parseInt(value, 10);
    return year < USUAL_YEARS.first || year > USUAL_YEARS.last;
  }

  explain(code) {
    return code === "not_date" ? _("This is not a date.") : super.explain(code);
  }

  control(slot) {
    return textBox("input", slot, { type: "date" });
  }

  get columns() {
    const limits = [[-Infinity, Infinity], [-1, 1], [-1, 1], [0, 6]];
    return limits.map(([low, high]) => ({ isCategorical: false, low, high }));
  }

  /** Return the day, its season and its weekday. */
  toColumns(value) {
    if (!value) return this.columns.map(() => null);
    const day = Date.parse(value.slice(0, "YYYY-MM-DD".length)) / MILLISECONDS_A_DAY;
    return [day, ...season(day), (((day + EPOCH_WEEKDAY) % 7) + 7) % 7];
  }
}
