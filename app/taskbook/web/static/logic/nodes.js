// The parts of a form that is being filled in: each question, group and row, with its state.
//
// Whatever cannot be told takes its safe meaning: the question is asked but not required, any answer
// passes, and the value that was given stands.

import { titleOf, translated } from "../terminal/text.js";
import { settled, toScalar, toStored } from "./stored.js";
import { own, toBoolean, toInteger, told, toText } from "./values.js";

// What a prompt may hold in place of words: a field, or a cell of a list.
export const PLACEHOLDER = /\$\{[^}]+\}|instance\(['"][^'"]+['"]\)(?:\/[A-Za-z0-9_-]+|\[[^\]]*\])+/g;

/** The top of a form, a group, a row or a question. */
class Part {
  position = 1;
  members = [];
  /** What `Filling.once` has worked out, by the name of the method. */
  results = new Map();
  #byName = new Map();

  constructor(filling, parent, { item, name }) {
    Object.assign(this, { filling, parent, item, name, isSaved: parent?.isSaved });
  }

  /** Make the members of this part, whose values are in `record`. */
  add(branches, record) {
    for (const branch of branches) {
      const member = branch.isGroup ? new Part(this.filling, this, branch) : new Node(branch, this, record);
      member.place = [...record.place, branch.item.key];
      record.nodes.set(branch.item.key, member);
      member.add(branch.children, record);
      this.members.push(member);
      this.#byName.set(member.name, member);
    }
  }

  children(name) {
    return name === "*" ? this.members.flatMap(({ elements }) => elements) : (this.#byName.get(name)?.elements ?? []);
  }

  /** What a path finds under its name. */
  get elements() {
    return [this];
  }

  get scalar() {
    return "";
  }

  /** Whether it is asked, or undefined if that cannot be told. */
  get relevance() {
    return this.filling.once(this, "findRelevance");
  }

  get isRelevant() {
    return this.relevance !== false;
  }

  findRelevance() {
    if (!this.parent || this.isSaved) return true;
    const above = this.parent.relevance;
    if (above === false) return false;
    const { shown_if: condition, relevant } = this.item;
    const isShown = () => this.filling.nodesOf(condition.key, this).some(({ value }) => condition.levels.includes(value));
    const outcomes = [above, !condition || told(isShown), this.holds(relevant)];
    return outcomes.includes(false) ? false : outcomes.includes(undefined) ? undefined : true;
  }

  get scope() {
    return { current: this, context: this, position: this.position };
  }

  /** Return what an expression comes to here, or throw `CannotTell`. */
  result(expression) {
    return this.filling.scalar(this.filling.tree(expression), this.scope);
  }

  /** Return whether a condition holds here, or undefined if that cannot be told. */
  holds(condition) {
    return !condition || told(() => toBoolean(this.result(condition)));
  }

  /** Return a prompt or a message with the answers in place of their ${keys}. */
  fill(text) {
    return text.replace(PLACEHOLDER, (expression) => {
      const key = expression.slice(2, -1).trim().replace(/^last-saved#/, "");
      if (expression[0] === "$" && !this.filling.outline.paths.has(key)) return expression;
      return told(() => toText(this.result(expression)), "");
    });
  }

  /** What the form shows for it, in the terminal's language. */
  get prompt() {
    return this.fill(translated(this.item.prompt || titleOf(this.item), this.item.prompts));
  }
}

/** The top of a form, or a row of a repeat. Its `nodes` are all that its values can be of. */
export class Holder extends Part {
  nodes = new Map();

  constructor(filling, branches, given, { repeat, index = 0, isSaved = repeat?.isSaved } = {}) {
    super(filling, repeat?.parent, repeat ?? { name: "" });
    Object.assign(this, { given, isSaved, isRow: Boolean(repeat), position: index + 1, place: repeat ? [...repeat.place, index] : [] });
    this.add(branches, this);
  }

  get questions() {
    return [...this.nodes.values()].filter((node) => node instanceof Node);
  }

  /** Yield each field's node in the order of the form: a repeat, and then those in it. */
  *walk() {
    for (const node of this.questions) {
      yield node;
      for (const row of node.rows) yield* row.walk();
    }
  }

  /** Return the values, with the calculated ones and without any that are not relevant. */
  values() {
    const pairs = this.questions.map((node) => [node.item.key, node.value]);
    return Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
  }
}

/** A field, in one row if it lies in a repeat. */
export class Node extends Part {
  rows = [];

  constructor(branch, parent, record) {
    super(parent.filling, parent, branch);
    this.given = own(record.given, this.item.key) ?? undefined;
    this.isRepeat = branch.children.length > 0;
  }

  add(branches) {
    if (!this.isRepeat || !Array.isArray(this.given)) return;
    this.rows = this.given.map((row, index) => new Holder(this.filling, branches, row, { repeat: this, index }));
  }

  get elements() {
    return this.isRepeat ? this.rows : [this];
  }

  findRelevance() {
    if (!this.rows.length) return super.findRelevance();
    const ofRows = this.rows.map(({ relevance }) => relevance);
    return ofRows.includes(true) || (ofRows.includes(undefined) ? undefined : false);
  }

  /** Return the `result` and the `value` that is stored for it, if they can be told. */
  calculate() {
    if (this.isSaved || !this.isRelevant || this.filling.isDrawn(this)) return undefined;
    return told(() => {
      const result = this.result(this.item.calculation);
      return { result, value: toStored(this.item, result) };
    });
  }

  get calculated() {
    return this.item.calculation ? this.filling.once(this, "calculate") : undefined;
  }

  /** True if its value was worked out here. If not, the value that was given stands. */
  get isCalculated() {
    return Boolean(this.calculated);
  }

  /** Its value as it is stored, still to be checked. Undefined if it is blank or not relevant. */
  get value() {
    if (!this.isRelevant) return undefined;
    const rows = this.isRepeat && this.rows.filter((row) => row.isRelevant).map((row) => row.values());
    const value = rows || (this.calculated ? this.calculated.value : this.given);
    return value?.length === 0 ? undefined : value;
  }

  get scalar() {
    const { item, calculated, filling } = this;
    if (this.isRepeat) return "";
    return calculated ? settled(item, calculated.result, filling.now) : toScalar(item, this.given, filling.now);
  }

  get isRequired() {
    const { required, required_if: condition } = this.item;
    return this.relevance === true && (condition ? this.holds(condition) : required) === true;
  }

  /** False only if it has a value, and its constraint is known to refuse that. */
  get meetsConstraint() {
    return !this.item.constraint || this.value === undefined || this.holds(this.item.constraint) !== false;
  }

  /** How many rows a repeat should have, if the form says. */
  get count() {
    return this.item.count ? told(() => Math.max(0, toInteger(this.result(this.item.count)))) : undefined;
  }

  /** The value with which it starts, in a new record or row. */
  get default() {
    return told(() => this.storedResult(this.item.default));
  }

  /** Return an expression's result as this field stores it, or throw `CannotTell`. */
  storedResult(expression) {
    return toStored(this.item, expression ? this.result(expression) : "");
  }

  /** The rows of its source that pass the filter. Undefined if it has none, or we cannot tell. */
  get offered() {
    return this.item.source ? this.filling.once(this, "findOffered") : undefined;
  }

  findOffered() {
    const { filling } = this;
    const { name, filter } = this.item.source;
    return told(() => {
      const table = filling.table(name);
      return filter ? this.passing(filling.likely(table, filling.tree(filter), this.scope)) : table.rows;
    });
  }

  /** Return false if its source is known to lack this level, or to filter it out. */
  offers(key) {
    return !this.item.source || told(() => this.passing(this.itemsOf(key)).length > 0, true);
  }

  /** Return the rows of its source that stand for a level. */
  itemsOf(key) {
    if (!this.item.source) return [];
    const { name, key_column: column = "name" } = this.item.source;
    return this.filling.table(name).likely(column, key).filter(({ row }) => own(row, column) === key);
  }

  passing(items) {
    const { filter } = this.item.source;
    return this.filling.filtered(items, filter ? [this.filling.tree(filter)] : [], this.scope).map(({ row }) => row);
  }
}
