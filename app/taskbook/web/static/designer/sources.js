// Where a field's levels come from: typed in, pasted under the levels of an earlier answer, or read from a file.

import { labelled } from "../dom.js";
import { box, byTitle, folded, hint, menu, row, showing, translationBoxes } from "./boxes.js";
import { freeKey, keyFrom } from "./keys.js";
import { kindOf } from "./kinds.js";
import { levelsEditor, linesOf, newLevel } from "./levels.js";
import { fileEditor } from "./list-files.js";
import { dependenceOf, dependingOn, possibleParents } from "./filters.js";

const WAYS = [
  ["typed", "Are typed or pasted here"],
  ["list", "Depend on an earlier answer"],
  ["file", "Come from a CSV or GeoJSON file"],
];
const PARENT_COLUMN = "parent";
const LINE = /^([^\t]+)\t+(.+)$|^([^,]+),(.+)$/;

/** Return the editor of a field's levels, with the menu of where they come from. */
export function sourceEditor(field, page, ...controls) {
  const { source, editing } = field;
  if (editing.role === "targets") return levelsEditor(field, page, controls);
  editing.way ??= !source ? "typed" : page.draft.lists.has(source.name) ? "list" : "file";
  const change = (way) => {
    (editing.sources ??= {})[editing.way] = field.source;
    Object.assign(editing, { way, problem: null, lines: null });
    field.source = editing.sources[way];
    page.redraw();
  };
  const editors = { typed: levelsEditor, list: listEditor, file: fileEditor };
  return [row(menu("Its levels", WAYS, editing.way, change)), editors[editing.way](field, page, controls)];
}

function listEditor(field, page) {
  const { draft } = page;
  const dependence = dependenceOf(field, draft);
  // An imported form may filter its list in any way.
  if (field.source && !dependence) {
    return [row(box("Offer only the levels for which", field.source, "filter", { long: true })), titlesEditor(field, page)];
  }
  const parents = possibleParents(field, draft);
  if (!parents.length) return hint("First put a choice above this question, such as the district.");
  const change = (parent) => {
    if (parent) {
      field.source ??= newList(field, draft);
      field.source.filter = dependingOn(dependence?.column ?? PARENT_COLUMN, parent);
      // It is about to gain levels.
      parent.editing.open = false;
    }
    page.redraw();
  };
  return [
    row(menu("The earlier question", [[null, ""], ...byTitle(parents)], dependence?.parent, change)),
    dependence && [pairsBox(field, dependence, draft), titlesEditor(field, page)],
  ];
}

/** Add an empty list to the draft, and return the source that names it. */
function newList(field, draft) {
  const name = freeKey(`${field.key.replace(/\W/g, "")}_list`, draft.lists);
  draft.lists.set(name, []);
  return { name, key_column: "name", title_column: "label" };
}

function titlesEditor(field, page) {
  const { name, key_column, title_column } = field.source;
  const titleRow = (level, position) => {
    const onchange = () => {
      const itsRows = page.draft.lists.get(name).filter((cells) => cells[key_column] === level.key);
      for (const cells of itsRows) if (title_column in cells && title_column !== key_column) cells[title_column] = level.title;
    };
    const title = box(`Level ${position + 1}`, level, "title", { required: true, onchange });
    return row(title, translationBoxes("Title", level, "title", page.languages));
  };
  return folded("Reword or translate the levels", field, () => field.levels.map(titleRow));
}

/** Return a box with a line such as "district, village" for each row of the field's list. */
function pairsBox(field, dependence, draft) {
  const { editing } = field;
  const read = () => editing.lines ?? pairsOf(field, dependence, draft).map(({ line }) => line).join("\n");
  const onchange = ({ target }) => {
    const lines = linesOf(target.value);
    const odd = lines.find((line) => !LINE.test(line));
    editing.problem = odd && `The line "${odd}" needs both names, with a comma between them.`;
    editing.lines = odd ? target.value : null;
    target.setCustomValidity(editing.problem ?? "");
    if (!odd) takePairs(field, dependence, draft, lines);
  };
  const control = showing("textarea", read, { rows: 8, required: true, placeholder: "North, Oakham\nNorth, Elmley", onchange });
  control.setCustomValidity(editing.problem ?? "");
  return [
    labelled("The earlier answer and a level, one pair a line", control),
    hint(`Two columns of a spreadsheet can be pasted too. "${dependence.parent.title}" gains any level that it lacks.`),
  ];
}

const lineOf = (parentTitle, title) => [parentTitle, title].join(/[,\t]/.test(parentTitle + title) ? "\t" : ", ");

/** Return each row of the field's list with its line. */
function pairsOf(field, { parent, column }, draft) {
  const [parentTitles, titles] = [parent, field].map((item) => new Map(kindOf(item).options(item)));
  return draft.lists.get(field.source.name).map((cells) => {
    const [parentKey, key] = [cells[column] ?? "", cells[field.source.key_column]];
    return { cells, line: lineOf(parentTitles.get(parentKey) ?? parentKey, titles.get(key) ?? key) };
  });
}

/** Make the field's list and levels those of the lines. A line that stays keeps its row and its level. */
function takePairs(field, dependence, draft, lines) {
  const { parent, column } = dependence;
  const { name, key_column, title_column } = field.source;
  const known = new Map(pairsOf(field, dependence, draft).map(({ cells, line }) => [line, cells]));
  const taken = new Set([...known.values()].map((cells) => cells[key_column]));
  const levelsByTitle = new Map(field.levels.map((level) => [level.title, level]));
  const parentKeys = new Map(kindOf(parent).options(parent).map(([key, title]) => [title, key]));
  const parentKeyOf = (title) => {
    if (!parentKeys.has(title)) {
      const key = freeKey(title, new Set(parentKeys.values()));
      parent.levels = [...parent.levels.filter((level) => level.title.trim()), newLevel(title, key)];
      parentKeys.set(title, key);
    }
    return parentKeys.get(title);
  };
  const newRow = (parentTitle, title) => {
    // A village of the same name in another district is another village.
    const key = freeKey(levelsByTitle.get(title)?.key ?? (kindOf(field).holdsSeveral ? keyFrom(title) : title), taken);
    taken.add(key);
    return { [key_column]: key, [title_column]: title, [column]: parentKeyOf(parentTitle) };
  };
  const rows = new Map();
  for (const typed of lines) {
    const pair = LINE.exec(typed).slice(1).filter(Boolean).map((part) => part.trim());
    const line = lineOf(...pair);
    if (!rows.has(line)) rows.set(line, known.get(line) ?? newRow(...pair));
  }
  draft.lists.set(name, [...rows.values()]);
  for (const reader of draft.items.filter(({ source }) => source?.name === name)) {
    const levels = new Map(reader.levels.map((level) => [level.key, level]));
    const titles = new Map([...rows.values()].map((cells) => [cells[key_column], cells[title_column]]));
    reader.levels = [...titles].map(([key, title]) => levels.get(key) ?? newLevel(title, key));
  }
}
