// A list of levels in the designer, for any kind of field that declares one.

import { h, labelled } from "../dom.js";
import { action, actions, arrows, box, hint, row, showing, translationBoxes } from "./boxes.js";
import { declareTitle, startEditing } from "./keys.js";

// More levels than these are first shown as lines of text.
const MOST_ROWS = 6;
const MOST_LINES_IN_SIGHT = 12;

/** Return a new level. Without a key, it gets one from its title. */
export function newLevel(title = "", key = undefined) {
  return startEditing({ key, title }, key !== undefined);
}

/** Make a field's levels ready to edit, or give it two blank ones. The keys that have been published are fixed. */
export function prepareLevels(field, publishedKeys) {
  const levels = (field.levels ??= [newLevel(), newLevel()]);
  const published = new Set(publishedKeys);
  for (const level of levels.filter(({ editing }) => !editing)) startEditing(level, published.has(level.key));
}

const titled = (levels) => levels.filter(({ title }) => title.trim());

/** Return the levels that have a title, as the server takes them. */
export function declareLevels(levels) {
  return titled(levels).map((level) => ({ ...level, title: declareTitle(level), editing: undefined }));
}

/** Return the lines of a text that are not blank, trimmed. */
export function linesOf(text) {
  return text.split(/[\r\n]+/).map((line) => line.trim()).filter(Boolean);
}

/** Return the editor of a field's levels, as rows or as lines, with any other `controls` below it. */
export function levelsEditor(field, page, ...controls) {
  const { levels, editing } = field;
  editing.asLines ??= levels.length > MOST_ROWS;
  const switchView = () => void (editing.asLines = !editing.asLines);
  const add = () => {
    levels.push(newLevel());
    return levels.at(-1);
  };
  return h(
    "div",
    { className: "levels" },
    editing.asLines ? linesBox(levels) : levels.map((_, position) => levelRow(levels, position, page)),
    actions(
      !editing.asLines && action("Add a level", page, add),
      action(editing.asLines ? "Reword or translate them" : "Paste them as lines", page, switchView),
      controls,
    ),
  );
}

/** Return a box with a line for each level. A line that stays keeps its level, with its key and translations. */
function linesBox(levels) {
  const known = new Set(levels);
  const oninput = ({ target }) => {
    const byTitle = new Map();
    for (const level of known) byTitle.set(level.title, [...(byTitle.get(level.title) ?? []), level]);
    const listed = linesOf(target.value).flatMap((title) => {
      // A title that is repeated makes no second level.
      if (!byTitle.has(title)) byTitle.set(title, [newLevel(title)]);
      return byTitle.get(title).splice(0, 1);
    });
    levels.length = 0;
    for (const level of listed) levels.push(level);
  };
  const onchange = () => levels.forEach((level) => known.add(level));
  const rows = Math.min(Math.max(levels.length, MOST_ROWS), MOST_LINES_IN_SIGHT);
  const read = () => titled(levels).map(({ title }) => title).join("\n");
  return [
    labelled("Levels, one a line", showing("textarea", read, { rows, oninput, onchange })),
    levels.some(({ editing }) => editing.fixed) &&
      hint("A changed line is a new level. To keep a level's records under another name, reword it instead."),
  ];
}

function levelRow(levels, position, page) {
  const level = levels[position];
  const onpaste = (event) => {
    const lines = linesOf(event.clipboardData.getData("text"));
    if (lines.length < 2) return;
    event.preventDefault();
    const kept = titled(levels);
    const added = [...new Set(lines)].filter((title) => !kept.some((other) => other.title === title));
    levels.splice(0, Infinity, ...kept, ...added.map((title) => newLevel(title)));
    page.redraw();
  };
  const required = position === 0 || level.editing.fixed;
  const remove = () => void levels.splice(position, 1);
  const element = row(
    box(`Level ${position + 1}`, level, "title", { size: "wide", required, onpaste, maxLength: null }),
    translationBoxes("Title", level, "title", page.languages, { maxLength: null }),
    arrows("level", levels, position, page),
    action("Remove", page, remove, { className: "danger", ariaLabel: "Remove the level" }),
  );
  return Object.assign(element, { edits: level });
}
