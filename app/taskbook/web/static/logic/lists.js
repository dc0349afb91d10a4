// A list of rows as paths see it, `root/item/column`, and the index by which rows are found.

import { own, toNumber } from "./values.js";

const LONGEST_UNINDEXED = 50;
// For each array of rows, the places of each column's values.
const indexes = new WeakMap();

class Element {
  isRelevant = true;

  constructor(name, parent, position = 1, scalar = "") {
    Object.assign(this, { name, parent, position, scalar });
  }

  children() {
    return [];
  }
}

class Item extends Element {
  constructor(table, place) {
    super("item", table, place + 1);
    this.row = table.rows[place];
  }

  children(name) {
    const columns = name === "*" ? Object.keys(this.row) : Object.hasOwn(this.row, name) ? [name] : [];
    return columns.map((column) => new Element(column, this, 1, this.row[column]));
  }
}

/** The root of a list. Any name reaches its rows, as an XML file may call them otherwise. */
export class Table extends Element {
  constructor(rows) {
    super("root");
    this.rows = rows;
  }

  children() {
    return this.rows.map((_, place) => new Item(this, place));
  }

  /** Return some rows, among which are all whose `column` equals a value. */
  likely(column, wanted) {
    const type = typeof wanted;
    if (this.rows.length <= LONGEST_UNINDEXED || (type !== "string" && type !== "number")) return this.children();
    const entry = (value) => (type === "number" ? Number(toNumber(value).toFixed(9)) : value);
    if (!indexes.has(this.rows)) indexes.set(this.rows, new Map());
    const ofRows = indexes.get(this.rows);
    if (!ofRows.has(type + column)) {
      const places = new Map();
      this.rows.forEach((row, place) => {
        const value = entry(own(row, column) ?? "");
        if (places.has(value)) places.get(value).push(place);
        else if (!Number.isNaN(value)) places.set(value, [place]);
      });
      ofRows.set(type + column, places);
    }
    return (ofRows.get(type + column).get(entry(wanted)) ?? []).map((place) => new Item(this, place));
  }
}
