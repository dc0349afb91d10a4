// Works out an expression's tree at one place in a form.

import { toDate } from "./dates.js";
import { elements, FUNCTIONS, LONGEST_TEXT, spread } from "./functions.js";
import { operands, Paths } from "./paths.js";
import { matches } from "./patterns.js";
import { areEqual, giveUp, isBlank, own, single, toBoolean, toInteger, toNumber, toText } from "./values.js";

const CHARACTERS_A_STEP = 20;
// With no argument, these take the value of ".".
const OF_SELF = ["string-length", "normalize-space"];

const ON_NUMBERS = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  div: (a, b) => a / b,
  mod: (a, b) => a % b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

const randomBelow = (limit) => crypto.getRandomValues(new Uint32Array(1))[0] % limit;

/** Return a UUID, or so many letters and digits. `crypto.randomUUID` needs HTTPS. */
function uuid(length) {
  if (length !== undefined) return Array.from({ length }, () => randomBelow(36).toString(36).toUpperCase()).join("");
  const digit = (kind) => (kind === "x" ? randomBelow(16) : 8 + randomBelow(4)).toString(16);
  return "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, digit);
}

/** Its limits hold for all that it works out together. A subclass adds `now`, `kept`, `drawn` and `levelTitle`. */
export class Evaluator extends Paths {
  depth = 0;

  /** Return an expression's value, or throw `CannotTell`. */
  evaluate(tree, scope) {
    this.spend(1);
    if (!Array.isArray(tree)) return tree ?? giveUp();
    this.depth++;
    try {
      if (tree[0] === "path") return this.select(tree, scope).filter((found) => found.isRelevant);
      if (tree[0] === "ops") return this.operate(tree, scope);
      if (tree[0] === "neg") return -toNumber(this.evaluate(tree[1], scope));
      return this.call(tree, scope);
    } finally {
      this.depth--;
    }
  }

  scalar(tree, scope) {
    return this.spendOn(single(this.evaluate(tree, scope)));
  }

  spendOn(value) {
    if (typeof value === "string") this.spend(Math.floor(Math.min(value.length, LONGEST_TEXT) / CHARACTERS_A_STEP));
    return value;
  }

  operate(tree, scope) {
    const holds = (part) => toBoolean(this.evaluate(part, scope));
    if (tree[2] === "and") return operands(tree).every(holds);
    if (tree[2] === "or") return operands(tree).some(holds);
    let left = this.scalar(tree[1], scope);
    for (let at = 2; at < tree.length; at += 2) {
      const sign = tree[at];
      const right = this.scalar(tree[at + 1], scope);
      left = sign in ON_NUMBERS ? ON_NUMBERS[sign](toNumber(left), toNumber(right)) : areEqual(left, right) === (sign === "=");
    }
    return left;
  }

  /** Call a function. Those here must not have all their arguments worked out first. */
  call(tree, scope) {
    const [, name, ...parts] = tree;
    const value = (at) => this.evaluate(parts[at], scope);
    switch (name) {
      case "if":
        return value(toBoolean(value(0)) ? 1 : 2);
      case "coalesce": {
        const first = this.scalar(parts[0], scope);
        return isBlank(first) ? value(1) : first;
      }
      case "once": {
        const kept = this.kept(scope.current);
        return isBlank(kept) ? value(0) : kept;
      }
      case "position":
        return parts.length ? (this.select(parts[0], scope)[0]?.position ?? 0) : scope.position;
      case "indexed-repeat":
        return this.indexed(parts, scope);
      case "jr:choice-name": {
        const key = toText(value(0));
        const [question] = this.select(parts[1], scope);
        return question && key ? this.levelTitle(question, key) : "";
      }
    }
    const values = OF_SELF.includes(name) && !parts.length ? [scope.context.scalar] : parts.map((_, at) => value(at));
    // A count reads no values, which may depend on it.
    if (name !== "count") values.flatMap((each) => spread([each])).forEach((scalar) => this.spendOn(scalar));
    const work = own(FUNCTIONS, name);
    return work ? work(...values) : this.callOnDevice(tree, values, scope);
  }

  /** Call a function that needs the clock, chance, a list or a limit on its time. */
  callOnDevice(tree, values, scope) {
    const texts = (count) => (values.length === count ? values.map(toText) : giveUp());
    switch (tree[1]) {
      case "now":
        return this.now;
      case "today":
        return toDate(this.now);
      case "regex":
        return matches(...texts(2), (steps) => this.spend(steps));
      case "pulldata":
        return this.pull(...texts(4));
      case "random":
        return this.drawn(tree, scope, Math.random);
      case "uuid": {
        const length = values.length ? Math.max(0, Math.min(toInteger(values[0]), LONGEST_TEXT)) : undefined;
        this.spend(length ?? 0);
        return this.drawn(tree, scope, () => uuid(length));
      }
    }
    return giveUp();
  }

  pull(name, column, keyColumn, key) {
    const likely = this.table(name.replace(/\.csv$/, "")).likely(keyColumn, key);
    return own(likely.find(({ row }) => own(row, keyColumn) === key)?.row, column) ?? "";
  }

  /** Return a field from the rows with the given numbers. As in JavaRosa, 0 counts as 1. */
  indexed(parts, scope) {
    const rows = new Map();
    for (let at = 1; at < parts.length; at += 2) {
      rows.set(this.lastName(parts[at], scope), Math.max(1, toInteger(this.evaluate(parts[at + 1], scope))));
    }
    return elements(this.evaluate(this.anchored(parts[0], scope), { ...scope, rows }));
  }
}
