// A list of levels in the designer, for any kind of field that declares one.

import { button, h } from "../dom.js";
import { arrangeButtons, box, swapWithNext, translationBoxes } from "./boxes.js";
import { assignKeys, declareTitles } from "./keys.js";

/** Return a level that is still to be given a title. */
export function newLevel() {
  return { title: "", titles: {} };
}

/** Make saved levels ready to edit: give each a title, and fix the keys that have been published. */
export function prepareLevels(levels, publishedKeys) {
  for (const level of levels.filter(({ key }) => key)) {
    level.fixed = publishedKeys.includes(level.key);
    level.title ||= level.key;
  }
}

/** Give new levels their keys, and return those that have a title, as the server takes them. */
export function declareLevels(levels) {
  const fixedKeys = levels.filter(({ fixed }) => fixed).map(({ key }) => key);
  assignKeys(levels, fixedKeys, (title) => title);
  return levels.filter(({ title }) => title.trim()).map(declareTitles);
}

/** Return a row for each level, and below them a button that adds one, beside any other `controls`. */
export function levelsEditor(levels, page, ...controls) {
  const add = () => {
    levels.push(newLevel());
    page.redraw(levels.at(-1));
  };
  const rows = levels.map((level) => levelRow(levels, level, page));
  const actions = h("div", { className: "actions" }, button("Add a level", add, "small"), controls);
  return h("div", { className: "levels" }, rows, actions);
}

function levelRow(levels, level, { languages, redraw }) {
  const position = levels.indexOf(level);
  const required = position === 0 || level.fixed;
  const row = h(
    "div",
    { className: "row" },
    box(`Level ${position + 1}`, level, "title", { size: "wide", required }),
    translationBoxes("Title", level, "title", languages),
    arrangeButtons("level", levels, level, {
      swap: (upper) => swapWithNext(levels, upper),
      remove: () => levels.splice(position, 1),
      redraw,
    }),
  );
  row.edits = level;
  return row;
}
