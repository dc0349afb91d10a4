// A day.

import { _ } from "../terminal/text.js";
import { BadValue, EncodableField, textBox } from "./base.js";

const ISO_DATE = /^(?!0000)[0-9]{4}-[0-9]{2}-[0-9]{2}$/;
const TIME = /^T([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?$/;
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

/** Return a moment as the device's clock shows it, with the offset of its zone. */
export function localTime(moment) {
  const minutes = -moment.getTimezoneOffset();
  const clock = new Date(moment.getTime() + minutes * 60_000).toISOString().slice(0, -1);
  const offset = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  return `${clock}${minutes < 0 ? "-" : "+"}${offset}`;
}

/** An ISO date, which has a time if the field is `with_time`. */
export default class DateField extends EncodableField {
  static designer = {
    ...EncodableField.designer,
    name: "Date",
    position: 50,
    groups: ["parameters", "context"],
    isADate: true,
    declare: ({ with_time }) => ({ with_time }),
    rows: (draft, kit) => kit.flag("With the time of day", draft, "with_time"),
  };

  read(text) {
    const [day, time] = [text.slice(0, 10), text.slice(10)];
    // `Date` rolls 30 February over into March, so the day must come back as it was typed.
    const exists = ISO_DATE.test(day) && new Date(day).toJSON()?.startsWith(day);
    if (!exists || (time && !(this.with_time && TIME.test(time)))) throw new BadValue("not_date");
    return text;
  }

  /** A box gives a time with no zone, which is the device's. */
  completed(value) {
    return /T\d\d:\d\d$/.test(value) ? localTime(new Date(value)) : value;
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
    if (!this.with_time) return textBox("input", slot, { type: "date" });
    return textBox("input", { ...slot, text: slot.text.slice(0, 16) }, { type: "datetime-local" });
  }

  show(value) {
    return value.slice(0, 16).replace("T", " ");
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
