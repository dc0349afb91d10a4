// The spec being designed, and the changes to it that reach beyond one field.

import { assignKeys, awaitsKey, keyFrom, startEditing } from "./keys.js";
import { isGroup, kindOf, menuOf } from "./kinds.js";
import * as kit from "./kit.js";
import { mentions, rename } from "./references.js";
import { attach, childrenOf, descendants, detach, fieldsOf, newRoot, place, positionOf, repeatsAround } from "./tree.js";

export const ROLES = ["parameters", "targets", "context"];

/** Holds the form as a tree, and the targets. A field's `editing.role` is one of `ROLES`. */
export class Draft {
  form = newRoot();
  targets = newRoot();
  #published;

  /** `saved` is the spec's JSON. `published` maps each key ever published to its options' keys. */
  constructor(saved, published) {
    this.#published = published;
    this.saved = { parameters: [], targets: [], context: [], order: [], groups: [], ...saved };
    this.lists = new Map(Object.entries(saved?.lists ?? {}));
    this.attachments = new Map(Object.entries(saved?.attachments ?? {}));
    const { parameters, targets, context, order, groups } = this.saved;
    const groupsByKey = new Map(groups.map((group) => [group.key, this.#start(group)]));
    const load = (field, role, holder) => {
      const inner = kindOf(field).holdsFields ? field.fields : [];
      place(this.#start(field, role), holder, groupsByKey);
      if (inner.length) field.fields = [];
      for (const innerField of inner) load(innerField, "context", field);
    };
    const byKey = new Map([...parameters, ...context].map((field) => [field.key, field]));
    this.savedOrder = order.map((key) => byKey.get(key));
    for (const field of order.length ? this.savedOrder : byKey.values()) {
      load(field, parameters.includes(field) ? "parameters" : "context", this.form);
    }
    for (const target of targets) load(target, "targets", this.targets);
    for (const group of groups) if (!group.editing.parent) place(group, this.form, groupsByKey);
  }

  #start(item, role) {
    startEditing(item, this.#published.has(item.key)).editing.role = role;
    this.#prepare(item);
    return item;
  }

  #prepare(item) {
    kindOf(item).prepare(item, kit, this.#published.get(item.key) ?? []);
  }

  /** Every field, group and target. */
  get items() {
    return [...descendants(this.form), ...childrenOf(this.targets)];
  }

  /** Return the fields that have a role, without those inside repeats. */
  inRole(role) {
    return [...fieldsOf(this.form), ...childrenOf(this.targets)].filter(({ editing }) => editing.role === role);
  }

  /** Add a field and return it. It goes to the end of `parent`, or else after the last of its role. */
  add(role, declaration = {}, parent = null) {
    const [[type]] = menuOf(role);
    const field = this.#start({ type, required: role !== "context", ...declaration }, role);
    const isBeforeContext = role === "parameters" && !parent;
    const hasParameter = (top) => [top, ...descendants(top)].some(({ editing }) => editing.role === role);
    const position = isBeforeContext ? childrenOf(this.form).findLastIndex(hasParameter) + 1 : Infinity;
    attach(field, parent ?? (role === "targets" ? this.targets : this.form), position);
    return field;
  }

  /** Add an empty group to the end of the form, and return it. */
  addGroup() {
    const group = this.#start({});
    attach(group, this.form);
    return group;
  }

  /** Add a target that takes a question's answers as facts, and return it. */
  addTargetFor(field) {
    const { source, ...ofKind } = structuredClone(kindOf(field).declare(field, kit));
    const target = this.add("targets", { type: field.type, title: field.title, titles: { ...field.titles }, ...ofKind });
    this.settleKeys();
    field.fact_for = target.key;
    return target;
  }

  /** Change a field's kind. What was typed for the old kind is kept, in case the admin goes back. */
  retype(field, type) {
    const heldSeveral = kindOf(field).holdsSeveral;
    field.type = type;
    // If a tick were required, the operator could not say that none applies.
    if (kindOf(field).holdsSeveral) field.required = false;
    else if (heldSeveral) field.required = field.editing.role !== "context";
    this.#prepare(field);
  }

  /** Remove an item. A group leaves its questions behind, and a repeat takes them along. */
  remove(item) {
    const position = positionOf(item);
    detach(item);
    if (isGroup(item)) childrenOf(item).forEach((child, offset) => attach(child, item.editing.parent, position + offset));
    for (const other of this.items) {
      if (other.shown_if?.key === item.key) other.shown_if = null;
      if (other.fact_for === item.key) other.fact_for = "";
    }
  }

  /** Move an item into a group, a repeat or the form. */
  move(item, parent, position) {
    detach(item);
    attach(item, parent, position);
  }

  /** Return true if a field can change between parameter and context. No parameter may depend on context. */
  canChangeRole(field) {
    const parameters = this.inRole("parameters");
    if (field.editing.role === "parameters") return !parameters.some(({ shown_if }) => shown_if?.key === field.key);
    if (field.editing.role !== "context" || field.fact_for || repeatsAround(field).length) return false;
    const dependsOnContext = field.shown_if && !parameters.some(({ key }) => key === field.shown_if.key);
    return kindOf(field).groups.includes("parameters") && kindOf(field).canBeRead(field) && !dependsOnContext;
  }

  /** Return the fields that come before this item on the form. */
  above(item) {
    const items = descendants(this.form);
    return items.slice(0, items.indexOf(item)).filter((other) => !isGroup(other));
  }

  /** Bring unpublished keys in line with their titles, and whatever names them in line with the keys. */
  settleKeys() {
    const { items } = this;
    assignKeys(items, this.#published.keys(), keyFrom, (oldKey, newKey) => rename(items, oldKey, newKey));
    for (const field of items.filter(({ levels }) => levels?.some(awaitsKey))) this.#settleLevels(field, items);
  }

  /** A level that an expression or a list names keeps its key, as the same text may stand for something else there. */
  #settleLevels(field, items) {
    const levels = field.levels.filter(({ title }) => title.trim());
    const retitled = levels.filter((level) => level.key && awaitsKey(level));
    if (retitled.length) {
      const named = new Set([...mentions(items), ...[...this.lists.values()].flat().flatMap(Object.values)]);
      for (const level of retitled) level.editing.fixed = named.has(level.key);
    }
    const conditions = items.map(({ shown_if }) => shown_if).filter((condition) => condition?.key === field.key);
    assignKeys(levels, [], kindOf(field).holdsSeveral ? keyFrom : String, (oldKey, newKey) => {
      for (const condition of conditions) condition.levels = condition.levels.map((key) => (key === oldKey ? newKey : key));
    });
  }
}
