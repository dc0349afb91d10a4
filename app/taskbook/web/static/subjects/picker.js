// Turns a form's box for the subject into a search of the register, and fills in what follows from it.

import { fill, h } from "../dom.js";
import { asTyped, enteredFields } from "../spec.js";
import { holdingStill } from "../terminal/steady.js";
import { _ } from "../terminal/text.js";
import { folded } from "./copy.js";
import { adopt, filledFor, switchTo } from "./fixed-values.js";
import { lastVisit, visitLines } from "./last-visit.js";

const MOST_OFFERED = 8;

export class Picker {
  #form;
  #spec;
  #draft;
  #row;
  #source;
  #list = h("div", { id: "subject-list", className: "subject-list", role: "listbox", hidden: true });
  #about = h("div", { className: "subject-about", role: "status" });
  #offered = [];
  #highlighted = -1;
  // The name as it was last acted on, and the last that needed no question.
  #text;
  #acceptedName;

  /** `source` has the `copy`, the `book` and the device's `lines`, as they are at any moment. */
  constructor(form, row, spec, draft, source) {
    this.#form = form;
    this.#row = row;
    this.#spec = spec;
    this.#draft = draft;
    this.#source = source;
    this.#text = row.text;
    this.#acceptedName = folded(draft.of ? row.text : "");
    this.#list.setAttribute("aria-label", row.field.label);
    // The box keeps the focus, or the list would close under the finger.
    this.#list.onmousedown = (event) => event.preventDefault();
    row.element.append(h("div", { className: "subject-anchor" }, this.#list), this.#about);
    row.element.addEventListener("keydown", (event) => this.#steer(event));
    row.element.addEventListener("focusin", ({ target }) => target.select?.());
    row.element.addEventListener("focusout", () => this.#offer([]));
    row.element.addEventListener("click", ({ target }) => target === this.#box && this.#search());
    form.addEventListener("entered", () => this.#follow());
    form.addEventListener("submit", (event) => this.#askIfUnknown(event), { capture: true });
    this.#offer([]);
    this.refresh();
  }

  get #box() {
    return this.#row.element.querySelector("input");
  }

  get #subject() {
    return this.#source.copy?.find(this.#row.text);
  }

  /** Catch up with the register, for a name that was carried over, or typed before its subject had arrived. */
  refresh() {
    const { typed, of, started } = this.#draft;
    const subject = this.#subject;
    if (subject && !filledFor(typed)) {
      if (!of) {
        // Straight into the draft, as this is not the operator's doing, and never over what they have typed.
        const texts = started ? asTyped(this.#spec, subject.values ?? {}) : switchTo(subject, this.#spec, typed);
        for (const [key, text] of texts) if (!started || !typed.get(key)) typed.set(key, text);
        this.#form.refresh();
      }
      if (started) adopt(subject, this.#spec, typed);
    }
    if (!this.#source.copy) this.#offer([]);
    this.#describe();
  }

  /** Return the text of each box, from which `takeScan` can undo a scanner's keys. */
  snapshot() {
    return new Map(this.#draft.typed);
  }

  /** Take a known subject's code that a scanner has typed anywhere, unless into a box that is meant for codes. */
  takeScan(code, event, before) {
    const rows = enteredFields(this.#spec).map(({ key }) => this.#form.rowOf(key));
    const struck = rows.find((row) => row !== this.#row && row?.element.contains(event.target));
    const isElsewhere = event.target.matches("input, select, textarea") && !struck && event.target !== this.#box;
    if (!this.#source.copy?.find(code) || isElsewhere) return;
    if (struck?.field.key === this.#source.book.subjects.reference_key || struck?.field.appearance?.includes("barcode")) return;
    if (struck) this.#form.enter(new Map([[struck.field.key, before.get(struck.field.key) ?? ""]]));
    this.#enterName(code);
    if (event.target.isConnected && event.target === this.#box) return;
    event.preventDefault();
    event.stopPropagation();
    this.#form.focusFirstEmpty();
  }

  /** Act on a change of the name: replace the fixed values, and offer what fits. */
  #follow() {
    if (this.#row.text === this.#text) return;
    this.#text = this.#row.text;
    const { typed } = this.#draft;
    const subject = this.#subject;
    if ((subject?.name ?? "") !== (filledFor(typed) ?? "")) {
      this.#form.enter(switchTo(this.#asRecorded(subject), this.#spec, typed));
    }
    holdingStill(() => this.#describe());
    if (this.#text.trim() && !subject) this.#search();
    else this.#offer([]);
  }

  /** Return the subject, but with the record's own values if a correction has come back to it. */
  #asRecorded(subject) {
    const { stored } = this.#draft;
    if (!subject || !stored || this.#source.copy.find(stored[this.#row.field.key] ?? "") !== subject) return subject;
    const keys = Object.keys(subject.values ?? {}).filter((key) => Object.hasOwn(stored, key));
    return { ...subject, values: Object.fromEntries(keys.map((key) => [key, stored[key]])) };
  }

  #describe() {
    const { copy, book, lines } = this.#source;
    const subject = this.#subject;
    if (!subject) {
      const isUnknown = copy?.isWhole && this.#row.text.trim();
      return fill(this.#about, isUnknown && h("span", { className: "muted" }, _("Not in the register")));
    }
    const isOldName = folded(subject.name) !== folded(this.#row.text);
    const title = [isOldName && subject.name, subject.display].filter(Boolean).join(" · ");
    const visit = book.subjects.last_visit && lastVisit(subject, copy, book, lines, this.#draft.of?.body.id);
    fill(this.#about, h("b", {}, `✓ ${title || subject.name}`), visit && visitLines(visit, book));
  }

  #search() {
    const isFocused = document.activeElement === this.#box;
    const subjects = isFocused ? this.#source.copy?.search(this.#subject ? "" : this.#row.text, MOST_OFFERED) : [];
    this.#offer(subjects ?? []);
  }

  #offer(subjects, highlighted = -1) {
    this.#offered = subjects;
    this.#highlighted = highlighted;
    const options = subjects.map((subject, position) => {
      const properties = { id: `subject-${position}`, role: "option", "aria-selected": position === highlighted };
      return h("div", { ...properties, onclick: () => this.#pick(subject) }, subject.name, subject.display && h("small", {}, subject.display));
    });
    fill(this.#list, options);
    this.#list.hidden = !subjects.length;
    // The box is drawn anew whenever its text is replaced.
    const state = { role: "combobox", "aria-controls": this.#list.id, "aria-expanded": subjects.length > 0, "aria-activedescendant": options[highlighted]?.id ?? "" };
    for (const [name, value] of Object.entries(state)) this.#box?.setAttribute(name, value);
  }

  /** Move through the list by the arrows, pick by Enter, and close it by Escape. */
  #steer(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") return this.#offer([]);
    if (step) {
      if (this.#list.hidden) this.#search();
      this.#offer(this.#offered, Math.max(-1, Math.min(this.#highlighted + step, this.#offered.length - 1)));
    } else if (event.key === "Enter" && this.#highlighted >= 0) {
      this.#pick(this.#offered[this.#highlighted]);
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  #pick(subject) {
    this.#enterName(subject.name);
    this.#offer([]);
    this.#form.focusFirstEmpty();
  }

  #enterName(name) {
    if (name !== this.#row.text) this.#form.enter(new Map([[this.#row.field.key, name]]));
  }

  /** Ask once about a name that the register lacks, and let the form save only if the operator stands by it. */
  #askIfUnknown(event) {
    const name = this.#row.text.trim();
    const isUnknown = name && this.#row.isShown && this.#source.copy?.isWhole && !this.#subject;
    if (!isUnknown || folded(name) === this.#acceptedName) return;
    if (confirm(_("“{name}” is not in the register. Save it all the same?", { name }))) {
      this.#acceptedName = folded(name);
      return;
    }
    event.preventDefault();
    event.stopImmediatePropagation();
    this.#row.focus();
    this.#search();
  }
}
