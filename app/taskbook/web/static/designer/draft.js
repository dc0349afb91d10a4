// The spec being designed, and how it becomes the JSON that the server takes.
//
// Keys change with titles until they are published. So while editing, the form's order and each
// `condition`, { parent, levels }, hold the fields and levels themselves, and not their keys.

import { swapWithNext } from "./boxes.js";
import { assignKeys, declareTitles, keyFrom } from "./keys.js";
import { kindOf, menuOf } from "./kinds.js";
import * as kit from "./kit.js";

export const GROUPS = ["parameters", "targets", "context"];

/** Holds a list of fields under the name of each of `GROUPS`. A field is a plain object, edited in place. */
export class Draft {
  #published;
  // The fields in the order of the form. Null if that is the parameters and then the context.
  #order = null;

  /** `spec` is null for a new book. `published` maps each key ever published to its options' keys. */
  constructor(spec, published) {
    this.#published = published;
    for (const group of GROUPS) this[group] = spec?.[group] ?? [];
    for (const field of this.#fields) {
      field.fixed = published.has(field.key);
      field.title ||= field.key;
      this.#prepare(field);
    }
    const byKey = new Map(this.#fields.map((field) => [field.key, field]));
    for (const field of this.#fields) field.condition = loadCondition(field.shown_if, byKey);
    if (spec?.order?.length) this.#order = spec.order.map((key) => byKey.get(key));
  }

  get #fields() {
    return GROUPS.flatMap((group) => this[group]);
  }

  #prepare(field) {
    kindOf(field).prepare(field, kit, this.#published.get(field.key) ?? []);
  }

  /** Add a blank field to a group and return it. On the form it follows the last of its group. */
  add(group) {
    const [[firstType]] = menuOf(group);
    const field = { title: "", titles: {}, type: firstType, required: group !== "context" };
    this.#prepare(field);
    if (this.#order && group === "context") this.#order.push(field);
    if (this.#order && group === "parameters") {
      const last = this.#order.findLastIndex((other) => this.parameters.includes(other));
      this.#order.splice(last + 1, 0, field);
    }
    this[group].push(field);
    return field;
  }

  /** Change a field's kind. What was typed for the old kind is kept, in case the admin goes back. */
  retype(field, type) {
    field.type = type;
    this.#prepare(field);
  }

  /** Remove the field at a position in its group. */
  remove(group, position) {
    const [removed] = this[group].splice(position, 1);
    this.#order &&= this.#order.filter((field) => field !== removed);
  }

  /** Move a field between the parameters and the context. It keeps its key, and its place on the form. */
  move(group, field) {
    const form = this.#order ?? [...this.parameters, ...this.context];
    const other = otherGroup(group);
    this[group].splice(this[group].indexOf(field), 1);
    this[other] = form.filter((entered) => entered === field || this[other].includes(entered));
    const usual = [...this.parameters, ...this.context];
    this.#order = usual.every((entered, position) => entered === form[position]) ? null : form;
  }

  /** Return true if a field can go to the other group, without a parameter then depending on context. */
  canMove(group, field) {
    if (group === "targets" || !kindOf(field).groups.includes("parameters")) return false;
    if (group === "context") return !this.context.includes(field.condition?.parent);
    return !this.parameters.some(({ condition }) => condition?.parent === field);
  }

  /** Swap the field at a position in its group with the next, on the form too. */
  swap(group, position) {
    const [upper, lower] = this[group].slice(position);
    swapWithNext(this[group], position);
    if (this.#order && group !== "targets") putAbove(this.#order, lower, upper);
  }

  /** Return the fields that a field may depend on. A parameter cannot depend on context. */
  possibleParents(field) {
    const form = this.#order ?? [...this.parameters, ...this.context];
    const above = form.slice(0, form.indexOf(field));
    const isContext = this.context.includes(field);
    const allowed = isContext ? above : above.filter((other) => this.parameters.includes(other));
    return allowed.filter((other) => kindOf(other).options(other).length > 0);
  }

  /** Give new fields and levels their keys, and return the spec as JSON text. */
  toJson() {
    assignKeys(this.#fields, this.#published.keys(), keyFrom);
    // These come before any condition, which needs the keys that they give to levels.
    const ofKind = new Map(this.#fields.map((field) => [field, kindOf(field).declare(field, kit)]));
    const spec = {};
    for (const group of GROUPS) {
      spec[group] = this[group].map((field) => ({ ...declareCommon(field), ...ofKind.get(field) }));
    }
    if (this.#order) spec.order = this.#order.map(({ key }) => key);
    return JSON.stringify(spec);
  }
}

const otherGroup = (group) => (group === "context" ? "parameters" : "context");

/** Put `rising` above `sinking` on the form. They trade places, unless that would break a condition. */
function putAbove(order, rising, sinking) {
  const start = order.indexOf(sinking);
  const end = order.indexOf(rising);
  if (end < start) return;
  const between = order.slice(start + 1, end);
  let arranged = [rising, ...between, sinking];
  if (between.some((field) => field.condition?.parent === sinking)) arranged = [rising, sinking, ...between];
  else if (between.includes(rising.condition?.parent)) arranged = [...between, rising, sinking];
  order.splice(start, arranged.length, ...arranged);
}

/** Return the value that a record holds for an option, which is a level or the value itself. */
function valueOf(option) {
  return option.key ?? option;
}

function loadCondition(shownIf, fieldsByKey) {
  const parent = fieldsByKey.get(shownIf?.key);
  if (!parent) return null;
  const options = kindOf(parent).options(parent).map(([option]) => option);
  return { parent, levels: options.filter((option) => shownIf.levels.includes(valueOf(option))) };
}

/** Return the attributes that a field of any kind has. */
function declareCommon(field) {
  const { type, help, helps, required, section, sections, carry_over, condition } = field;
  const shown_if = condition && { key: condition.parent.key, levels: condition.levels.map(valueOf) };
  return { ...declareTitles(field), type, help, helps, required, section, sections, carry_over, shown_if };
}
