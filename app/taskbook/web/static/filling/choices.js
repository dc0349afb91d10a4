// The control for a choice or a multi-select: buttons, a menu, or a list to search.

import { fill, h, option } from "../dom.js";
import { _, titleOf } from "../terminal/text.js";

const MOST_BUTTONS = 6;
const MOST_UNSEARCHED = 40;
const MOST_FOUND = 50;

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Return the keys that a field's text holds, whether or not they are levels. */
export function chosenKeys(field, text) {
  if (!field.takesSeveral) return text ? [text] : [];
  return field.keysIn(text);
}

/** Return the text that holds these keys. */
export function textOfKeys(field, keys) {
  if (!keys.length) return "";
  return field.takesSeveral ? field.asTyped(keys) : keys[0];
}

/**
 * Return the control that offers `levels`, each { key, title, titles, picture }.
 * The slot may have `captionOf(level)` and `pictureOf(name)`, which return what a button shows.
 */
export function listControl(field, levels, slot) {
  const { id, text, change, captionOf = titleOf, pictureOf } = slot;
  const chosen = new Set(chosenKeys(field, text));
  const type = field.takesSeveral ? "checkbox" : "radio";
  const unknown = !field.takesSeveral && !field.required ? [{ key: "", title: _("Unknown") }] : [];

  function oninput({ target }) {
    if (!field.takesSeveral) chosen.clear();
    if (target.checked && target.value) chosen.add(target.value);
    else chosen.delete(target.value);
    change(textOfKeys(field, [...chosen]));
  }

  function buttonFor(level) {
    const checked = level.key ? chosen.has(level.key) : !chosen.size;
    const input = h("input", { type, name: id, value: level.key, checked, oninput });
    return h("label", {}, input, level.picture && pictureOf?.(level.picture), h("span", {}, captionOf(level)));
  }

  if (!levels.length) return h("p", { className: "muted no-choices" }, _("There is nothing to choose from yet."));
  if (levels.length > MOST_UNSEARCHED) return searchable(levels, unknown, chosen, buttonFor, id);
  const prefersMenu = levels.length > MOST_BUTTONS || /\bminimal\b/i.test(field.appearance ?? "");
  if (field.takesSeveral || !prefersMenu || levels.some(({ picture }) => picture)) {
    return h("div", { className: "options" }, [...levels, ...unknown].map(buttonFor));
  }
  const menu = { id, value: text, "aria-labelledby": `${id}-label`, oninput: ({ target }) => change(target.value) };
  return h("select", menu, option("", unknown[0]?.title), levels.map((level) => option(level.key, captionOf(level))));
}

/** Return a search box over a list of fixed height, which shows what is chosen and then the first matches. */
function searchable(levels, unknown, chosen, buttonFor, id) {
  const found = h("div", { className: "options found" });
  const count = h("small", { className: "found-count" });
  const properties = { id, type: "search", placeholder: _("Search"), autocomplete: "off", "aria-labelledby": `${id}-label` };
  const box = h("input", { ...properties, oninput: search });
  let texts;

  function search() {
    const words = folded(box.value).split(/\s+/).filter(Boolean);
    if (words.length) texts ??= levels.map((level) => folded(`${titleOf(level)} ${level.key}`));
    const matches = levels.filter((level, place) => words.every((word) => texts[place].includes(word)));
    const listed = new Set([...levels.filter(({ key }) => chosen.has(key)), ...matches.slice(0, MOST_FOUND)]);
    fill(found, [...listed, ...unknown].map(buttonFor));
    found.scrollTop = 0;
    const numbers = { shown: Math.min(matches.length, MOST_FOUND), count: matches.length };
    count.textContent = _("Shown: {shown} of {count}", numbers);
  }

  search();
  return [box, found, count];
}
