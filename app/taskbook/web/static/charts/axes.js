// An axis: where each value lies on it, and its ticks.

import { onTheWall } from "../zones.js";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const MONTH = 30.44 * DAY;
const TIME_STEPS = [1, 5, 15, 30, 60, 180, 360, 720].map((minutes) => minutes * MINUTE).concat([1, 2, 7, 14].map((days) => days * DAY));
const MONTH_STEPS = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 12_000];
const PADDING = 0.04;

const inWords = (time, parts) => new Date(time).toLocaleString("en-GB", { timeZone: "UTC", ...parts });
const multiples = (step, low, high) => {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.max(Math.floor(high / step + 1e-9) - first + 1, 0) }, (_, count) => (first + count) * step);
};

export class Axis {
  /** `declared` is as `web/charts/figure.py` gives it, and `values` are all that lie on the axis. */
  constructor(declared, values) {
    Object.assign(this, declared);
    const places = (this.span ?? values).filter((value) => value !== null).map((value) => this.place(value)).filter(Number.isFinite);
    let low = places.reduce((a, b) => Math.min(a, b), this.from_zero ? 0 : Infinity);
    let high = places.reduce((a, b) => Math.max(a, b), this.from_zero ? 0 : -Infinity);
    if (!places.length) [low, high] = [0, 1];
    if (this.kind === "category") [low, high] = [-0.5, this.names.length - 0.5];
    else if (!this.span || low === high) {
      const margin = PADDING * (high - low) || (this.kind === "date" ? DAY : Math.abs(high) / 10 || 1);
      [low, high] = [this.from_zero && low === 0 ? 0 : low - margin, high + margin];
    }
    Object.assign(this, { low, high });
    this.countsWhole = values.every((value) => value === null || Number.isInteger(value));
  }

  /** Return a value as a number along the axis. */
  place(value) {
    if (this.kind === "date") return onTheWall(value);
    return this.kind === "log" ? Math.log10(value) : value;
  }

  /** Return how far along the axis a place is, from 0 to 1. */
  share(place) {
    return (place - this.low) / (this.high - this.low);
  }

  /** Return a value in words. */
  show(value) {
    if (this.kind === "category") return this.names[value];
    if (this.kind === "date") return inWords(this.place(value), { dateStyle: "medium", timeStyle: "short" }).replace(", 00:00", "");
    const digits = Math.abs(value) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
    return value.toLocaleString("en", { style: this.percent ? "percent" : "decimal", ...digits });
  }

  /** Return about `most` ticks at round values, each as its place and its text. */
  ticks(most) {
    if (this.kind === "date") return this.#dateTicks(most);
    if (this.kind === "log") return this.#logTicks(most);
    if (this.kind === "category") {
      const every = Math.ceil(this.names.length / most);
      return this.names.map((name, place) => [place, name]).filter(([place]) => place % every === 0);
    }
    const least = Math.max((this.high - this.low) / most, this.countsWhole && !this.percent ? 1 : 0);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    const style = { style: this.percent ? "percent" : "decimal", maximumSignificantDigits: 12 };
    return multiples(step, this.low, this.high).map((place) => [place, (place + 0).toLocaleString("en", style)]);
  }

  #logTicks(most) {
    const powers = multiples(1, Math.floor(this.low), this.high);
    const within = (factors) => powers.flatMap((power) => factors.map((factor) => factor * 10 ** power))
      .filter((value) => Math.log10(value) >= this.low && Math.log10(value) <= this.high);
    const values = [[1, 2, 5], [1, 3], [1]].map(within).find((found) => found.length <= most) ?? within([1]);
    return values.map((value) => [Math.log10(value), this.show(value)]);
  }

  #dateTicks(most) {
    const least = (this.high - this.low) / most;
    const step = TIME_STEPS.find((length) => length >= least);
    if (step) {
      const text = (time) => inWords(time, time % DAY ? { timeStyle: "short" } : { day: "numeric", month: "short" });
      return multiples(step, this.low, this.high).map((time) => [time, text(time)]);
    }
    const months = MONTH_STEPS.find((count) => count * MONTH >= least) ?? MONTH_STEPS.at(-1);
    const monthOf = (time) => 12 * new Date(time).getUTCFullYear() + new Date(time).getUTCMonth();
    const parts = months < 12 ? { month: "short", year: "numeric" } : { year: "numeric" };
    return multiples(months, monthOf(this.low) + 1, monthOf(this.high))
      .map((month) => Date.UTC(Math.floor(month / 12), month % 12))
      .map((time) => [time, inWords(time, parts)]);
  }
}
