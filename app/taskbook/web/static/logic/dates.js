// Reads and writes dates and times in the device's time zone.

import { DAY, giveUp, isBlank, localDays, pad, toInteger, toNumber, toText } from "./values.js";

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const WEEKDAYS = "Sun Mon Tue Wed Thu Fri Sat".split(" ");
const MOMENT = /^(\d{1,4})-(\d\d?)-(\d\d?)(?:T(\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d+))?)?(Z|([+-])(\d\d?):?(\d\d)?)?)?$/;

const checked = (moment) => (moment.getFullYear() >= 1 && moment.getFullYear() <= 9999 ? moment : giveUp());

/** Return the moment at which the device's clock shows what UTC's does at another. */
const asLocal = (utc) => checked(new Date(utc.toJSON()?.slice(0, -1)));

/** Return what an ISO date, perhaps with a time and an offset, stands for. */
export function read(text) {
  const [, year, month, day, hour = 0, minute = 0, second = 0, fraction = "", zone, sign, hours = 0, minutes = 0] =
    MOMENT.exec(text) ?? giveUp();
  const shown = `${pad(year, 4)}-${pad(month)}-${pad(day)}T${pad(hour)}:${pad(minute)}:${pad(second)}`;
  const utc = new Date(`${shown}.${fraction.slice(0, 3).padEnd(3, "0")}Z`);
  if (!utc.toJSON()?.startsWith(shown)) giveUp();
  const offset = (hours * 60 + Number(minutes)) * 60000;
  return zone ? checked(new Date(utc.getTime() + (sign === "-" ? offset : -offset))) : asLocal(utc);
}

/** Return a value as a date with its time. A number counts days from 1970 in UTC. */
export function toMoment(value) {
  if (typeof value === "boolean") giveUp();
  if (isBlank(value) || value instanceof Date) return value;
  return typeof value === "string" ? read(value) : checked(new Date(value * DAY));
}

/** Return a value as a date. As in JavaRosa, only a text keeps its time. */
export function toDate(value) {
  const isDays = value instanceof Date || (typeof value === "number" && !isBlank(value));
  return isDays ? asLocal(new Date(toInteger(value) * DAY)) : toMoment(value);
}

export function decimalDateTime(value) {
  const moment = typeof value === "number" ? value : toMoment(value);
  return moment instanceof Date ? moment.getTime() / DAY : moment;
}

export function decimalTime(value) {
  const moment = typeof value === "number" ? value : toMoment(value);
  const days = moment instanceof Date ? localDays(moment) : moment;
  return isBlank(days) ? days : days - Math.floor(days);
}

/** Return a moment as a submission has it. */
export function write(moment) {
  const minutes = Math.round(Math.abs(moment.getTimezoneOffset()));
  const offset = `${moment.getTimezoneOffset() > 0 ? "-" : "+"}${pad(Math.floor(minutes / 60))}:${pad(minutes % 60)}`;
  return toText(moment) + formatted(moment, "T%H:%M:%S.%3") + offset;
}

/** Return the number of a week by ISO 8601, which gives it to the year of its Thursday. */
function week(moment) {
  const thursday = new Date((toNumber(moment) + 3 - ((moment.getDay() + 6) % 7)) * DAY);
  return Math.floor((thursday - new Date(thursday).setUTCMonth(0, 1)) / DAY / 7) + 1;
}

/** Return a date in a pattern of ODK's, or nothing for a blank. */
export function formatted(moment, pattern) {
  if (!(moment instanceof Date)) return "";
  const parts = {
    Y: pad(moment.getFullYear(), 4),
    y: pad(moment.getFullYear() % 100),
    m: pad(moment.getMonth() + 1),
    n: moment.getMonth() + 1,
    b: MONTHS[moment.getMonth()],
    d: pad(moment.getDate()),
    e: moment.getDate(),
    a: WEEKDAYS[moment.getDay()],
    W: week(moment),
    H: pad(moment.getHours()),
    h: moment.getHours(),
    M: pad(moment.getMinutes()),
    S: pad(moment.getSeconds()),
    3: pad(moment.getMilliseconds(), 3),
    "%": "%",
  };
  return pattern.replace(/%(.?)/g, (_, letter) => parts[letter] ?? giveUp());
}
