// A form's own words, with the answers that they quote.

import { fill, h } from "../dom.js";
import { PLACEHOLDER } from "../logic/nodes.js";
import { titleOf, translated } from "../terminal/text.js";
import { marked } from "./markdown.js";

const QUOTATION = new RegExp(`(${PLACEHOLDER.source})`);

/** Return what the form says for a field or a group, in the chosen language. */
export function promptOf(item) {
  // A translated title is better than a prompt in another language.
  return translated("", item.prompts) || translated("", item.titles) || item.prompt || titleOf(item);
}

/** An element that shows a text. */
export class Wording {
  element = h("span", { className: "guide" });
  // Words and quotations, by turns.
  #parts;
  #drawnFrom;

  constructor(text) {
    this.#parts = text.split(QUOTATION);
  }

  /** Show the text as it reads at a node, and return the element. */
  update(node) {
    const parts = this.#parts.map((part, position) => (position % 2 ? node.fill(part) : part));
    const joined = parts.join("");
    if (joined !== this.#drawnFrom) fill(this.element, marked(parts));
    this.#drawnFrom = joined;
    return this.element;
  }
}
