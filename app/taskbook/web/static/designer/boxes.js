// The designer's boxes and buttons. A box edits one attribute of an object in place.

import { button, h, labelled, option } from "../dom.js";
import { readings } from "../typed-numbers.js";

const LONGEST_LINE = 200;
const LONGEST_PARAGRAPH = 5000;

export const row = (...content) => h("div", { className: "row" }, content);
export const actions = (...content) => h("div", { className: "actions" }, content);
export const hint = (...content) => h("p", { className: "muted hint" }, content);

/** Return a control that shows `read()`, and does so again when the page calls its `refresh`. */
export function showing(tag, read, properties) {
  const control = h(tag, { value: read(), ...properties });
  control.refresh = () => {
    control.value = read();
  };
  return control;
}

/** Return a text box for `owner[attribute]`. A `long` one takes several lines. Other options are its properties. */
export function box(label, owner, attribute, { size, long, ...properties } = {}) {
  const oninput = ({ target }) => {
    owner[attribute] = target.value;
  };
  const shape = long ? { rows: 1, maxLength: LONGEST_PARAGRAPH } : { maxLength: LONGEST_LINE };
  const control = showing(long ? "textarea" : "input", () => owner[attribute] ?? "", { oninput, ...shape, ...properties });
  return labelled(label, control, long ? "wide" : size);
}

/** Return a box for a number. It keeps the text as typed, which `typedNumber` reads. */
export function numberBox(label, owner, attribute, options = {}) {
  return box(label, owner, attribute, { size: "slim", "data-number": "any", ...options });
}

/** Return the number in a box, or null if it is empty. Other text is kept, for the server to refuse. */
export function typedNumber(typed) {
  if (typeof typed === "number") return typed;
  const text = (typed ?? "").trim();
  if (!text) return null;
  const numbers = readings(text);
  return numbers.length === 1 ? numbers[0] : text;
}

/** Return a menu of [value, text] pairs, whose values may be of any type. It calls `change` with the one chosen. */
export function menu(label, choices, current, change, properties = {}) {
  const options = choices.map(([, text], position) => option(position, text));
  const value = String(Math.max(0, choices.findIndex(([candidate]) => candidate === current)));
  const onchange = ({ target }) => change(choices[target.value][0], target);
  return labelled(label, h("select", { value, onchange, ...properties }, options));
}

/** Return a menu for `owner[attribute]`. */
export function menuFor(label, owner, attribute, choices, afterwards = () => {}) {
  return menu(label, choices, owner[attribute], (value) => {
    owner[attribute] = value;
    afterwards();
  });
}

/** Return [item, title] pairs for a menu. */
export const byTitle = (items) => items.map((item) => [item, item.title]);

/** Return a checkbox that calls `change` with its new state. */
export function tick(label, checked, change) {
  const onchange = ({ target }) => change(target.checked);
  return h("label", { className: "check" }, h("input", { type: "checkbox", checked, onchange }), label);
}

/** Return a checkbox for `owner[attribute]`. */
export function flag(label, owner, attribute) {
  return tick(label, Boolean(owner[attribute]), (checked) => {
    owner[attribute] = checked;
  });
}

/** Return a box in each language for `owner[attribute]`, whose plural holds its translations. */
export function translationBoxes(label, owner, attribute, languages, options = {}) {
  const texts = owner[`${attribute}s`] ?? {};
  const oninput = ({ target }) => {
    owner[`${attribute}s`] = texts;
    if (target.value) texts[target.lang] = target.value;
    else delete texts[target.lang];
  };
  return languages.map((code) => box(`${label} in ${code}`, texts, code, { lang: code, oninput, ...options }));
}

/** Return `translationBoxes` as a row, or nothing for a book of one language. */
export function translationRow(...boxArguments) {
  const boxes = translationBoxes(...boxArguments);
  return boxes.length > 0 && row(boxes);
}

/** Return a part that is built when it is first unfolded. The item remembers whether it is. */
export function folded(title, item, build) {
  const unfolded = (item.editing.unfolded ??= new Set());
  const details = h("details", { open: unfolded.has(title) }, h("summary", {}, title));
  const follow = (isOpen) => {
    if (isOpen && details.children.length === 1) details.append(h("div", {}, build()));
    if (isOpen) unfolded.add(title);
    else unfolded.delete(title);
  };
  // The toggle event comes too late for a redraw that follows at once.
  details.firstChild.onclick = () => follow(!details.open);
  follow(details.open);
  return details;
}

/** Return a small button that makes a change and draws the page anew. Focus goes to any item that `change` returns. */
export function action(text, page, change, { className = "", ...properties } = {}) {
  return button(text, () => page.redraw(change()), `small ${className}`, properties);
}

/** Return the buttons that move an item among its siblings. `mayPass` says if two of them can trade places. */
export function arrows(noun, siblings, position, page, mayPass = () => true) {
  const arrow = (text, direction, upper) => {
    const pair = [siblings[upper], siblings[upper + 1]];
    const swap = () => void siblings.splice(upper, 2, pair[1], pair[0]);
    const disabled = pair.includes(undefined) || !mayPass(...pair);
    const control = action(text, page, swap, { disabled, ariaLabel: `Move the ${noun} ${direction}` });
    return Object.assign(control, { moves: siblings[position] });
  };
  return [arrow("↑", "up", position - 1), arrow("↓", "down", position)];
}
