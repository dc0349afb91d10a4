// The headings that part a form into sections.

import { h } from "../dom.js";
import { _, translated } from "./text.js";

/** Parts of a form, such as its rows, with a heading before each run that is in one section. */
export class Sections {
  #runs;

  /** Each part has `element`, `section`, `isShown` and perhaps `field`. A first run in `opening` needs no heading. */
  constructor(parts, opening = "") {
    this.#runs = [{ name: opening, heading: null, parts: [] }];
    for (const part of parts) {
      const name = part.section;
      if (name !== this.#runs.at(-1).name) this.#runs.push({ name, heading: h("h3", {}, titleOf(name, parts)), parts: [] });
      this.#runs.at(-1).parts.push(part);
    }
    this.content = this.#runs.map((run) => [run.heading, run.parts.map((part) => part.element)]);
  }

  /** Hide the heading of each section that shows nothing. */
  update() {
    for (const { heading, parts } of this.#runs) if (heading) heading.hidden = !parts.some((part) => part.isShown);
  }
}

/** Return a section's heading. Any one of its fields may hold the translation. */
function titleOf(name, parts) {
  if (!name) return _("Other");
  const translations = parts.filter(({ section }) => section === name).map(({ field }) => field?.sections);
  return translated(name, Object.assign({}, ...translations.reverse()));
}
