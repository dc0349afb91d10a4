// What is typed into a form with logic, and what follows from it. It draws nothing.
//
// `typed` is the draft's Map of text by key. A repeat's entry is an array of such Maps, one for each row.
// Keys with a line break are marks, which no field's key can be.

import { BadValue } from "../fields/base.js";
import { MOST_ROWS } from "../fields/repeat.js";
import { Filling } from "../logic/filling.js";
import { allFields, enteredFields } from "../spec.js";
import { chosenKeys, textOfKeys } from "./choices.js";

// In a row of a record that is being corrected: where that row is in the record.
const ORIGIN = "\norigin";
// Keeps random() and uuid() the same for one record.
const DRAWS = "\ndraws";
// One change can clear a choice or add a row, which can do so again.
const MOST_PASSES = 50;

const calculatedMark = (key) => `${key}\ncalculated`;
const own = (values, key) => (values && Object.hasOwn(values, key) ? values[key] : undefined);

/** Return the node at a place, such as ["plants", 0, "height"]. */
export function nodeAt(filling, place) {
  return place.reduce((node, step) => (typeof step === "number" ? node?.rows[step] : node?.nodes.get(step)), filling);
}

export class Answers {
  /** The form's logic, as of the last `update`. */
  filling;
  /** The code of each problem, by node. */
  problems = new Map();
  /** Is called with the place of each row that is added, to give it its defaults. */
  onrow = () => {};
  #spec;
  #stored;
  #surroundings;
  #fields = new Map();
  #topFields;
  // The logic of the record that is being corrected, as it was.
  #before;
  // The last reading of each text, by its Map and key, as reading a file or a long list is slow.
  #readings = new WeakMap();
  // How many rows of a repeat are in use, by their array. Others are kept in case the count goes up again.
  #counts = new WeakMap();

  constructor(spec, typed, { stored, surroundings }) {
    this.typed = typed;
    this.#spec = spec;
    this.#stored = stored;
    this.#surroundings = surroundings;
    this.#topFields = enteredFields(spec);
    for (const field of allFields(spec)) this.#fields.set(field.key, field);
    if (!typed.has(DRAWS)) typed.set(DRAWS, new Map());
    this.#before = stored && this.#fillingOf(stored);
  }

  fieldOf(node) {
    return this.#fields.get(node.item.key);
  }

  /** Return the Map that holds the text of the field at a place. */
  typedAround(place) {
    return place.slice(0, -1).reduce((holder, step) => (typeof step === "number" ? holder[step] : holder.get(step)), this.typed);
  }

  /** Put a value, or a gap, in a node's control. */
  put(node, value) {
    this.typedAround(node.place).set(node.item.key, value === undefined ? "" : this.fieldOf(node).asTyped(value));
  }

  addRow(place) {
    const rows = this.typedAround(place).get(place.at(-1));
    rows.push(new Map());
    this.onrow([...place, rows.length - 1]);
  }

  /** Return the logic of the form as it is typed now. */
  read() {
    return this.#fillingOf(this.#valuesOf(this.#topFields, this.typed));
  }

  /** Set the fields that the operator's change of one has triggered, and those that they trigger in turn. */
  trigger(place, seen = new Set([JSON.stringify(place)])) {
    if (![...this.#fields.values()].some(({ triggers }) => triggers?.some(({ key }) => key === place.at(-1)))) return;
    const filling = this.read();
    const effects = filling.triggeredBy(nodeAt(filling, place));
    for (const [node, value] of effects) this.put(node, value);
    for (const [node] of effects) {
      const name = JSON.stringify(node.place);
      if (!seen.has(name)) this.trigger(node.place, seen.add(name));
    }
  }

  /** Work everything out again: fit repeats to their counts, clear what is no longer offered, find problems. */
  update() {
    let nodes;
    for (let pass = 0; pass < MOST_PASSES; pass++) {
      this.filling = this.read();
      nodes = [...this.filling.walk()].filter((node) => node.isRelevant);
      if (!nodes.some((node) => this.#fitRows(node) || this.#dropUnoffered(node))) break;
    }
    this.problems = new Map();
    for (const node of nodes) {
      if (node.item.calculation) this.typedAround(node.place).set(calculatedMark(node.item.key), node.value);
      const code = this.#problemOf(node);
      if (code) this.problems.set(node, code);
    }
  }

  /** Return the record's values. */
  values() {
    const values = this.filling.values();
    for (const { key } of this.#spec.parameters) {
      const node = this.filling.nodes.get(key);
      const { blankValue } = this.fieldOf(node);
      const isLeftEmpty = node.isRelevant && !node.item.calculation && own(values, key) === undefined;
      // A correction leaves a gap as it was.
      if (blankValue && isLeftEmpty && (node.given || !this.#untouched(node)?.isRelevant)) values[key] = blankValue;
    }
    keepSkippedRows(this.filling, values);
    if (this.#stored) this.#keepRetired(this.filling, values);
    return values;
  }

  /** Give each row back the values of fields that the form has lost since, which a correction must not drop. */
  #keepRetired({ nodes }, values) {
    for (const [key, { rows = [] }] of nodes) {
      rows.forEach((row, position) => {
        if (!row.isRelevant) return;
        const kept = values[key][position];
        const stored = this.typedAround([...row.place, ""]).get(ORIGIN)?.reduce(own, this.#stored);
        for (const [inner, value] of Object.entries(stored ?? {})) if (!row.nodes.has(inner)) kept[inner] = value;
        this.#keepRetired(row, kept);
      });
    }
  }

  #fillingOf(values) {
    const { lists = {}, lastSaved, now } = this.#surroundings;
    return new Filling(this.#spec, values, { lists, lastSaved, now, draws: this.typed.get(DRAWS) });
  }

  #valuesOf(fields, typed) {
    const entries = fields.map((field) => [field.key, this.#valueOf(field, typed)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }

  #valueOf(field, typed) {
    if (field.fields) {
      const rows = this.#rowsOf(field, typed);
      const inner = field.fields.map(({ key }) => this.#fields.get(key));
      const inUse = rows.slice(0, this.#counts.get(rows));
      return inUse.length ? inUse.map((row) => this.#valuesOf(inner, row)) : undefined;
    }
    const mark = calculatedMark(field.key);
    return field.calculation && typed.has(mark) ? typed.get(mark) : this.#reading(field, typed).value;
  }

  /** Return a repeat's rows. Those of a record that is opened again come as text, and are unpacked once. */
  #rowsOf(field, typed) {
    const held = typed.get(field.key);
    if (Array.isArray(held)) return held;
    const origin = this.#originOf(typed);
    const rows = (held ? JSON.parse(held) : []).map((values, position) => {
      const filled = field.innerFields.filter(({ key }) => own(values, key) !== undefined);
      const row = new Map(filled.map((inner) => [inner.key, inner.asTyped(values[inner.key])]));
      return origin ? row.set(ORIGIN, [...origin, field.key, position]) : row;
    });
    typed.set(field.key, rows);
    return rows;
  }

  #originOf(typed) {
    return this.#stored && (typed === this.typed ? [] : typed.get(ORIGIN));
  }

  /** Return what a field's text comes to: { value, code, isUntouched }. */
  #reading(field, typed) {
    if (!this.#readings.has(typed)) this.#readings.set(typed, new Map());
    const readings = this.#readings.get(typed);
    const text = typed.get(field.key) ?? "";
    if (readings.get(field.key)?.text !== text) readings.set(field.key, { text, ...this.#readText(field, typed, text) });
    return readings.get(field.key);
  }

  #readText(field, typed, text) {
    const origin = this.#originOf(typed);
    if (origin) {
      const value = [...origin, field.key].reduce(own, this.#stored);
      if (text === (value === undefined ? "" : field.asTyped(value))) return { value, isUntouched: true };
    }
    return text.trim() ? attempt(() => field.completed(field.read(text.trim()))) : {};
  }

  /** Return a node as it was before the correction, if the operator has left its text as it was. */
  #untouched(node) {
    const typed = this.typedAround(node.place);
    const field = this.fieldOf(node);
    if (field.fields || !this.#reading(field, typed).isUntouched) return undefined;
    return nodeAt(this.#before, [...this.#originOf(typed), field.key]);
  }

  /** Give a repeat as many rows as its count says. Return true if that changed it. */
  #fitRows(node) {
    if (!node.item.count) return false;
    const rows = this.typedAround(node.place).get(node.item.key);
    const count = Math.min(node.count ?? node.rows.length, MOST_ROWS);
    if (count === node.rows.length) return false;
    this.#counts.set(rows, count);
    while (rows.length < count) this.addRow(node.place);
    return true;
  }

  /** Clear the chosen levels that are no longer offered. Return true if there were any. */
  #dropUnoffered(node) {
    if (!node.item.source || node.item.calculation || node.given === undefined) return false;
    const field = this.fieldOf(node);
    const typed = this.typedAround(node.place);
    const keys = chosenKeys(field, typed.get(field.key));
    const before = this.#untouched(node);
    const kept = keys.filter((key) => node.offers(key) || (before && !before.offers(key)));
    if (kept.length < keys.length) typed.set(field.key, textOfKeys(field, kept));
    return kept.length < keys.length;
  }

  #problemOf(node) {
    const field = this.fieldOf(node);
    if (field.fields) return node.count > MOST_ROWS ? "not_rows" : node.isRequired && !node.rows.length && "required";
    // Nobody is shown it, so nobody could mend it.
    if (field.hidden || field.automatic) return undefined;
    const code = !field.calculation && this.#reading(field, this.typedAround(node.place)).code;
    if (code) return code;
    const broken = ruleBrokenBy(node);
    // A correction need not mend what was so before, such as a gap in a field that is newer than the record.
    const before = broken && this.#untouched(node);
    return before?.isRelevant && ruleBrokenBy(before) === broken ? undefined : broken;
  }
}

/** Put an empty row in the place of each that is skipped, as the logic of the others may rest on their numbers. */
function keepSkippedRows({ nodes }, values) {
  for (const [key, { rows = [] }] of nodes) {
    if (!own(values, key)) continue;
    rows.forEach((row, position) => {
      if (row.isRelevant) keepSkippedRows(row, values[key][position]);
      else values[key].splice(position, 0, {});
    });
  }
}

/** Return { value } of `read`, or { code } of its refusal. */
function attempt(read) {
  try {
    return { value: read() };
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    return { code: error.code };
  }
}

function ruleBrokenBy(node) {
  if (node.value === undefined) return node.isRequired && !node.item.calculation ? "required" : undefined;
  return node.meetsConstraint ? undefined : "constraint";
}
