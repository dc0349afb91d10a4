// The parts of a form with logic that hold others: the form itself, its groups, and its repeats' rows.
// Every part has `element`, `section`, `isShown`, `rows` (those of `terminal/row.js`) and `update(node)`.

import { button, h } from "../dom.js";
import { MOST_ROWS } from "../fields/repeat.js";
import { Sections } from "../terminal/sections.js";
import { _ } from "../terminal/text.js";
import { Question, explanation } from "./question.js";
import { Wording, promptOf } from "./wording.js";

function partFor(node, form) {
  if (!node.item.type) return new Group(node, form);
  return node.item.fields ? new Repeat(node, form) : new Question(node, form);
}

/** The parts for a list of nodes, under the headings of their sections. */
export class Members {
  #parts;
  #sections;

  /** If they are `inner` ones, the first one's section has its heading already. */
  constructor(nodes, form, { inner = false } = {}) {
    this.#parts = nodes.map((node) => partFor(node, form));
    this.#sections = new Sections(this.#parts, inner ? this.section : "");
    this.content = this.#sections.content;
  }

  get section() {
    return this.#parts[0]?.section ?? "";
  }

  get isShown() {
    return this.#parts.some((part) => part.isShown);
  }

  get rows() {
    return this.#parts.flatMap((part) => part.rows);
  }

  update(nodes) {
    this.#parts.forEach((part, position) => part.update(nodes[position]));
    this.#sections.update();
  }
}

class Group {
  #members;
  #heading;

  constructor({ item, members }, form) {
    this.#members = new Members(members, form, { inner: true });
    // A group with no words of its own only holds its questions together.
    this.#heading = (item.prompt || item.title) && new Wording(promptOf(item));
    this.element = h("div", { className: "group" }, this.#heading && h("h3", {}, this.#heading.element), this.#members.content);
    this.section = this.#members.section;
  }

  get isShown() {
    return !this.element.hidden;
  }

  get rows() {
    return this.#members.rows;
  }

  update(node) {
    this.#members.update(node.members);
    this.element.hidden = !this.#members.isShown;
    if (this.#heading && this.isShown) this.#heading.update(node);
  }
}

/** A repeat. To the form it is also a row, which stops the record from being saved if it has a problem. */
class Repeat {
  touched = false;
  text = "";
  #node;
  #form;
  #heading;
  #help;
  #list = h("div");
  #message = h("p", { className: "problem", "aria-live": "polite" });
  #addButton = button(_("Add a row"), () => this.#add(), "add-row");
  // Each row's { element, title, members }, by its Map of text.
  #drawn = new Map();

  constructor(node, form) {
    this.field = form.answers.fieldOf(node);
    this.section = this.field.section;
    this.#form = form;
    this.#heading = new Wording(promptOf(this.field));
    this.#help = new Wording(this.field.helpText ?? "");
    const heading = [h("h3", {}, this.#heading.element), h("small", {}, this.#help.element)];
    const footer = h("div", { className: "field" }, !this.field.count && this.#addButton, this.#message);
    this.element = h("div", { className: "repeat" }, heading, this.#list, footer);
  }

  get isShown() {
    return !this.element.hidden;
  }

  get takesInput() {
    return !this.field.count;
  }

  get blocksSaving() {
    return this.isShown && this.#form.answers.problems.has(this.#node);
  }

  get rows() {
    return this.isShown ? [...[...this.#drawn.values()].flatMap(({ members }) => members.rows), this] : [];
  }

  focus() {
    if (this.takesInput) this.#addButton.focus();
    else this.#message.scrollIntoView({ block: "center" });
  }

  update(node) {
    this.#node = node;
    this.element.hidden = !node.isRelevant || Boolean(this.field.hidden);
    if (!this.isShown) return;
    this.#heading.update(node);
    this.#help.update(node);
    this.#drawRows();
    this.#addButton.disabled = node.rows.length >= MOST_ROWS;
    const problem = this.#form.answers.problems.get(node);
    if (problem && this.touched) this.#message.textContent = explanation(this.field, node, problem);
    this.#message.classList.toggle("unsaid", !problem);
  }

  get #typedRows() {
    return this.#form.answers.typedAround(this.#node.place).get(this.field.key);
  }

  /** Draw the rows that are new, and leave the others in place, so that none loses the focus. */
  #drawRows() {
    const inUse = new Set(this.#typedRows.slice(0, this.#node.rows.length));
    for (const [typed, { element }] of this.#drawn) {
      if (inUse.has(typed)) continue;
      element.remove();
      this.#drawn.delete(typed);
    }
    [...inUse].forEach((typed, position) => {
      const { members, isRelevant } = this.#node.rows[position];
      if (!this.#drawn.has(typed)) this.#drawn.set(typed, this.#newRow(typed, members));
      const row = this.#drawn.get(typed);
      const title = _("Row {number}", { number: position + 1 });
      if (row.title.textContent !== title) row.title.textContent = title;
      row.element.hidden = !isRelevant;
      row.members.update(members);
    });
  }

  #newRow(typed, nodes) {
    const members = new Members(nodes, this.#form);
    const title = h("b", { id: this.#form.newId() });
    const remove = !this.field.count && button(_("Remove"), () => this.#remove(typed, members), "small danger");
    const element = h("div", { className: "repeat-row", role: "group", "aria-labelledby": title.id }, h("div", { className: "heading" }, title, remove), members.content);
    this.#list.append(element);
    return { element, title, members };
  }

  #add() {
    this.#form.answers.addRow(this.#node.place);
    // The new row takes the button's place, so the page must not follow the button down.
    this.#form.changed(this.#node.place, { byOperator: true, moves: true });
    [...this.#drawn.values()].at(-1).members.rows.find((row) => row.isShown && row.takesInput)?.focus();
  }

  #remove(typed, members) {
    if (members.rows.some((row) => row.text) && !confirm(_("Remove this row and its answers?"))) return;
    this.#typedRows.splice(this.#typedRows.indexOf(typed), 1);
    this.#form.changed(this.#node.place, { byOperator: true });
  }
}
