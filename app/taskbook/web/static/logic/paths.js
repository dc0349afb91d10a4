// Finds the elements that a path names. `spec/expressions/syntax.py` describes the trees.
//
// A scope is where an expression stands: `current` is its question, `context` what "." means, with its
// `position`, and `rows` a Map of the rows that indexed-repeat() asks for.

import { Table } from "./lists.js";
import { giveUp, single, toBoolean } from "./values.js";

const MOST_STEPS = 2000000;
const OF_CONTEXT = ["position", "string-length", "normalize-space"];

const isA = (kind, tree) => Array.isArray(tree) && tree[0] === kind;
const pathParts = (tree) => (isA("path", tree) ? tree.slice(1) : giveUp());

/** Return an element and all that it lies in. */
const lineage = (element) => (element ? [element, ...lineage(element.parent)] : []);

/** Return the operands of a chain of operators. */
export const operands = (tree) => tree.filter((_, at) => at % 2);

/** Return true if an expression, or any inside it, passes a test. */
export function contains(tree, test) {
  if (!Array.isArray(tree)) return false;
  const parts = tree[0] === "path" ? tree[3].flatMap((step) => step.slice(1)) : tree.slice(1);
  return test(tree) || parts.some((part) => contains(part, test));
}

const variesByRow = ([kind, name, ...rest]) =>
  (kind === "path" && name === "here") || (kind === "call" && !rest.length && OF_CONTEXT.includes(name));

/** Return a column and the value that a test asks of it, if that is the same for each row. */
function lookupIn(test) {
  if (!isA("ops", test)) return undefined;
  if (test[2] === "and") return operands(test).map(lookupIn).find(Boolean);
  if (test[2] !== "=" || test.length > 4) return undefined;
  for (const [side, other] of [operands(test), operands(test).reverse()]) {
    const steps = isA("path", side) && side[1] === "here" ? side[3].flat() : [];
    if (steps.length === 1 && ![".", "..", "*"].includes(steps[0]) && !contains(other, variesByRow)) return [steps[0], other];
  }
  return undefined;
}

/** A subclass defines `evaluate`, `root`, `namesTo` and `table`. */
export class Paths {
  stepsLeft = MOST_STEPS;

  spend(steps) {
    this.stepsLeft -= steps;
    if (this.stepsLeft < 0) giveUp();
  }

  /** Return what a path finds, whether relevant or not. */
  select(tree, scope) {
    let [origin, name, steps] = pathParts(tree);
    let start = origin === "here" ? scope.context : scope.current;
    let ownRows = [];
    if (origin === "list") {
      start = this.table(name);
      steps = steps.slice(1);
    } else if (origin !== "here" && origin !== "current") {
      start = this.root(origin === "saved");
      steps = name ? this.stepsTo(name, steps) : steps.slice(1);
      if (steps[0]?.[0] === "meta") giveUp(); // Only an ODK app has it.
      ownRows = this.ownRows(start, name, scope);
    }
    let found = [start];
    for (const step of steps) {
      found = found.flatMap((element) => this.step(element, step, scope, ownRows));
      if (step[0] === "..") found = [...new Set(found)];
    }
    return found;
  }

  /** Return the rows in which a path from the top stays: those where it stands. */
  ownRows(top, key, { context, current }) {
    const around = lineage(lineage(context).at(-1) === top ? context : current);
    // As pyxform writes it, the ${key} of a repeat inside another reaches all its rows there.
    const above = key ? around.slice(-this.namesTo(key).length) : around;
    return above.some(({ isRow }) => isRow) ? above : around;
  }

  stepsTo(key, further) {
    const steps = this.namesTo(key).map((name) => [name]);
    if (further[0]?.[0] !== ".") return [...steps, ...further];
    steps.at(-1).push(...further[0].slice(1));
    return [...steps, ...further.slice(1)];
  }

  step(start, [name, ...tests], scope, ownRows) {
    this.spend(1);
    if (name === "." || name === "..") return this.filtered([name === "." ? start : start.parent].filter(Boolean), tests, scope);
    if (start instanceof Table && tests.length) return this.filtered(this.likely(start, tests[0], scope), tests, scope);
    const number = scope.rows?.get(name);
    if (number) return start.children(name).slice(number - 1, number);
    const ownRow = !tests.length && ownRows.find((row) => row.parent === start && row.name === name);
    return ownRow ? [ownRow] : this.filtered(start.children(name), tests, scope);
  }

  /** Return the elements that pass each predicate in turn. */
  filtered(elements, tests, { current }) {
    this.spend(elements.length);
    const narrow = (found, test, number) =>
      found.filter((context, at) => {
        const position = number ? at + 1 : context.position;
        const result = this.evaluate(test, { current, context, position });
        return typeof result === "number" ? result === position : toBoolean(result);
      });
    return tests.reduce(narrow, elements);
  }

  /** Return the rows that might pass a test: few, if it asks that a column equal a value. */
  likely(table, test, { current }) {
    const [column, wanted] = lookupIn(test) ?? [];
    if (!column) return table.children();
    return table.likely(column, single(this.evaluate(wanted, { current, context: table, position: 1 })));
  }

  /** Return a relative path as one from the top of the form. */
  anchored(tree, scope) {
    const [origin, , steps] = pathParts(tree);
    if (origin !== "here" && origin !== "current") return tree;
    const whole = lineage(origin === "here" ? scope.context : scope.current).map(({ name }) => [name]).reverse();
    for (const step of steps) {
      if (step[0] === "..") whole.pop();
      else if (step[0] !== ".") whole.push(step);
    }
    return ["path", "root", "", whole];
  }

  /** Return the name of what a path ends at, even if there is none of it. */
  lastName(tree, scope) {
    const [, key, steps] = pathParts(this.anchored(tree, scope));
    return (key ? this.stepsTo(key, steps) : steps).at(-1)?.[0] ?? giveUp();
  }
}
