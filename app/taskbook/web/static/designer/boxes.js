// The designer's boxes and buttons. A box edits one attribute of an object in place.

import { button, h, labelled } from "../dom.js";
import { readings } from "../typed-numbers.js";

const LONGEST_LINE = 200;

/** Return a text box for `owner[attribute]`. Options other than `size` are the input's properties. */
export function box(label, owner, attribute, { size, ...properties } = {}) {
  const oninput = ({ target }) => {
    owner[attribute] = target.value;
  };
  const value = owner[attribute] ?? "";
  return labelled(label, h("input", { value, maxLength: LONGEST_LINE, oninput, ...properties }), size);
}

/** Return a box for a number. It keeps the text as typed, which `typedNumber` reads. */
export function numberBox(label, owner, attribute, options = {}) {
  return box(label, owner, attribute, { size: "slim", "data-number": "any", ...options });
}

/** Return the number in a box, or null if it is empty. Other text is kept, for the server to refuse. */
export function typedNumber(typed) {
  const text = String(typed ?? "").trim();
  if (!text) return null;
  const numbers = readings(text);
  return numbers.length === 1 ? numbers[0] : text;
}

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
  const texts = (owner[`${attribute}s`] ??= {});
  return languages.map((code) => box(`${label} in ${code}`, texts, code, { lang: code, ...options }));
}

/** Return `translationBoxes` as a row, or nothing for a book of one language. */
export function translationRow(...boxArguments) {
  const boxes = translationBoxes(...boxArguments);
  return boxes.length > 0 && h("div", { className: "row" }, boxes);
}

/** Return the buttons that move or remove `item`. `swap` takes the position of the upper of two items. */
export function arrangeButtons(noun, items, item, { swap, remove, redraw }) {
  const position = items.indexOf(item);
  const andRedraw = (change) => () => {
    change();
    redraw();
  };
  const up = { disabled: position === 0, ariaLabel: `Move the ${noun} up` };
  const down = { disabled: position === items.length - 1, ariaLabel: `Move the ${noun} down` };
  return [
    button("↑", andRedraw(() => swap(position - 1)), "small", up),
    button("↓", andRedraw(() => swap(position)), "small", down),
    button("Remove", andRedraw(() => remove(position)), "small danger", { ariaLabel: `Remove the ${noun}` }),
  ];
}

/** Swap the item at `position` with the one after it. */
export function swapWithNext(items, position) {
  items.splice(position, 2, items[position + 1], items[position]);
}
