// A form with one record's values: what is asked, calculated, required and allowed.
// Each thing is worked out when it is first wanted, so a field may depend on one below it.

import { titleOf } from "../terminal/text.js";
import { Evaluator } from "./evaluator.js";
import { Table } from "./lists.js";
import { Node, Holder } from "./nodes.js";
import { contains } from "./paths.js";
import { levelCalled, toScalar } from "./stored.js";
import { giveUp, own, told } from "./values.js";

// How deep fields that depend on each other are followed, before the chain is taken up from its far end.
const DEEPEST = 50;
const TOO_DEEP = Symbol("too deep");
const outlines = new WeakMap();

const isChance = ([kind, name]) => kind === "call" && (name === "random" || name === "uuid");

/** Return a form's `top` branches, the `paths` of names by key, its `fields`, and a name for each tree of `chances`. */
function outlineOf(spec) {
  const groups = new Map((spec.groups ?? []).map((group) => [group.key, group]));
  const paths = new Map();
  const fields = [];

  function branchesOf(questions, above) {
    const top = { path: above, children: [] };
    const ofGroups = new Map();
    function add(item, isGroup) {
      const group = groups.get(item.group);
      if (group && !ofGroups.has(group)) {
        ofGroups.set(group, top); // A draft's groups may loop.
        ofGroups.set(group, add(group, true));
      }
      const parent = ofGroups.get(group) ?? top;
      const name = item.node || item.key;
      const branch = { item, name, isGroup, path: [...parent.path, name], children: [] };
      parent.children.push(branch);
      paths.set(item.key, branch.path);
      if (item.fact_for) paths.set(item.fact_for, branch.path);
      return branch;
    }
    for (const question of questions) {
      fields.push(question);
      const branch = add(question, false);
      branch.children = branchesOf(question.fields ?? [], branch.path);
    }
    return top.children;
  }

  const byKey = new Map([...spec.parameters, ...(spec.context ?? [])].map((field) => [field.key, field]));
  const top = branchesOf(spec.order?.length ? spec.order.map((key) => byKey.get(key)) : byKey.values(), []);
  const chances = new Map();
  for (const tree of Object.values(spec.trees ?? {})) {
    contains(tree, (part) => {
      if (isChance(part)) chances.set(part, chances.size);
    });
  }
  return { top, paths, fields, chances };
}

export class Filling extends Evaluator {
  #top;
  #lastSaved;
  #underWay = [];

  /**
   * `spec` is plain JSON with its `trees`. `values` and `lastSaved` are objects of stored values, and `lists`
   * one of the attached lists' rows. `draws` is a Map that keeps what chance has given, for one record.
   */
  constructor(spec, values, { lists, lastSaved, now = new Date(), draws = new Map() } = {}) {
    super();
    if (!outlines.has(spec)) outlines.set(spec, outlineOf(spec));
    Object.assign(this, { spec, lists, lastSaved, now, draws, outline: outlines.get(spec) });
    this.#top = new Holder(this, this.outline.top, values);
    this.nodes = this.#top.nodes;
    this.members = this.#top.members;
  }

  /** Yield each field's node in the order of the form: a repeat, and then those in it. */
  walk() {
    return this.#top.walk();
  }

  /** Return the values, with the calculated ones and without any that are not relevant. */
  values() {
    return this.#top.values();
  }

  /** Return the nodes that a change of this one sets, each as [node, its new value]. */
  triggeredBy(changed) {
    const { fields, paths } = this.outline;
    return fields.flatMap(({ key, triggers = [] }) =>
      triggers
        .filter((trigger) => paths.get(trigger.key) === paths.get(changed.item.key))
        .flatMap(({ value }) => told(() => this.nodesOf(key, changed).map((node) => [node, node.storedResult(value)]), [])),
    );
  }

  // What nodes ask of it

  /** Return what a node's method gives, and remember it. Undefined if it depends on itself. */
  once(node, method) {
    if (node.results.has(method)) return node.results.get(method);
    node.results.set(method, undefined);
    if (this.#underWay.push([node, method]) > 1) {
      if (this.depth > DEEPEST) throw TOO_DEEP;
      this.#doLast(this.depth + 1);
      return node.results.get(method);
    }
    while (this.#underWay.length) {
      try {
        this.#doLast(0);
      } catch (error) {
        if (error !== TOO_DEEP) throw error;
      }
    }
    return node.results.get(method);
  }

  #doLast(depth) {
    const [node, method] = this.#underWay.at(-1);
    const outer = this.depth;
    this.depth = depth;
    try {
      node.results.set(method, node[method]());
      this.#underWay.pop();
    } finally {
      this.depth = outer;
    }
  }

  tree(expression) {
    return own(this.spec.trees, expression) ?? giveUp();
  }

  /** Return the nodes that ${key} means at a place, whether relevant or not. */
  nodesOf(key, start) {
    return this.select(["path", "field", key, []], start.scope).filter((node) => node instanceof Node);
  }

  /** Return true if a node has a value that chance alone gave it, and so keeps that. */
  isDrawn(node) {
    const tree = own(this.spec.trees, node.item.calculation);
    return node.given !== undefined && contains(tree, isChance) && !contains(tree, ([kind]) => kind === "path");
  }

  // What the evaluator asks of it

  root(isLastSaved) {
    if (!isLastSaved) return this.#top;
    this.#lastSaved ??= new Holder(this, this.outline.top, this.lastSaved, { isSaved: true });
    return this.#lastSaved;
  }

  namesTo(key) {
    return this.outline.paths.get(key) ?? giveUp();
  }

  table(name) {
    return new Table(own(this.spec.lists, name) ?? own(this.lists, name) ?? giveUp());
  }

  /** Return the value that a question had before it was calculated. */
  kept(question) {
    return question instanceof Node ? toScalar(question.item, question.given, this.now) : "";
  }

  /** Return what chance gave to this call at this place, drawing it the first time. */
  drawn(call, { current, position }, draw) {
    const name = JSON.stringify([this.outline.chances.get(call), current.place, position]);
    if (!this.draws.has(name)) this.draws.set(name, draw());
    return this.draws.get(name);
  }

  levelTitle(question, key) {
    if (!(question instanceof Node)) giveUp();
    const { levels, source } = question.item;
    const level = levelCalled(key, levels);
    if (level) return titleOf(level);
    const [item] = question.itemsOf(key);
    return item ? (own(item.row, source.title_column ?? "label") ?? key) : "";
  }
}
