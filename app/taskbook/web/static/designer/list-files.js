// Levels from a CSV or GeoJSON file. The server reads a file when it is chosen, and keeps it when the draft is saved.

import { h, labelled, notice } from "../dom.js";
import { box, byTitle, hint, menu, menuFor, row } from "./boxes.js";
import { dependenceOf, dependingOn, possibleParents } from "./filters.js";
import { newLevel } from "./levels.js";

const LIST_ENDING = /\.(csv|geojson|xml)$/i;

export const isList = (fileName) => LIST_ENDING.test(fileName);
export const stemOf = (fileName) => fileName.replace(LIST_ENDING, "");

/** Return the editor of a field whose levels come from a file. `page.files` has the server's summary of each, by stem. */
export function fileEditor(field, page) {
  const { source, editing } = field;
  const summary = page.files.get(source?.name);
  const onchange = ({ target }) => target.files.length && upload(field, target, page);
  const picker = h("input", { type: "file", accept: ".csv,.geojson", required: !source, onchange });
  const use = (name) => {
    if (name) readFrom(field, name, page);
    page.redraw();
  };
  const attached = [...page.files].map(([stem, { name }]) => [stem, name]);
  return [
    row(
      attached.length > 0 && menu("The list", [[null, ""], ...attached], source?.name, use),
      labelled(summary ? "Replace the file" : "The file", picker),
    ),
    editing.fileProblem && notice("error", editing.fileProblem),
    source && !summary && notice("warning", `The file of the list "${source.name}" is missing. Choose it here.`),
    summary && columnsEditor(field, summary, page),
    source && row(box("Offer only the rows for which", source, "filter", { long: true })),
  ];
}

function columnsEditor(field, summary, page) {
  const { source, editing } = field;
  const columns = summary.columns.map((column) => [column, column]);
  const readAgain = () => {
    takeLevels(field, summary, { keepTranslations: false });
    page.redraw();
  };
  const dependence = dependenceOf(field, page.draft);
  const filter = (editing.filter ??= { parent: dependence?.parent, column: dependence?.column });
  const writeFilter = () => {
    source.filter = filter.parent && filter.column ? dependingOn(filter.column, filter.parent) : "";
  };
  const parents = byTitle(possibleParents(field, page.draft));
  const count = summary.count.toLocaleString("en");
  return [
    row(
      menuFor("The column to store", source, "key_column", columns, readAgain),
      menuFor("The column to show", source, "title_column", columns, readAgain),
    ),
    parents.length > 0 &&
      row(
        menuFor("Narrow it by the column", filter, "column", [[null, "None"], ...columns], writeFilter),
        menuFor("Which must equal the answer to", filter, "parent", [[null, ""], ...parents], writeFilter),
      ),
    hint(`Rows: ${count}.`, !summary.rows && " That is too many for a model to read, so it can only be context."),
  ];
}

/** Have the server read the chosen file, and make it the field's list. */
async function upload(field, picker, page) {
  try {
    const summary = await page.readList(picker.files[0]);
    // A replacement keeps the name by which the form's questions know the list.
    const stem = field.source?.name ?? stemOf(summary.name);
    const name = stem + LIST_ENDING.exec(summary.name)[0];
    if (page.draft.lists.has(stem)) throw new Error(`The form has a list "${stem}" already. Give the file another name.`);
    for (const old of [...page.draft.attachments.keys()]) {
      if (isList(old) && stemOf(old) === stem) page.draft.attachments.delete(old);
    }
    page.draft.attachments.set(name, summary.digest);
    page.files.set(stem, { ...summary, name });
    page.sendWithDraft(stem, picker);
    const readers = page.draft.items.filter(({ source }) => source?.name === stem);
    for (const reader of new Set([field, ...readers])) readFrom(reader, stem, page);
    field.editing.fileProblem = null;
  } catch (error) {
    field.editing.fileProblem = error.message;
  }
  page.redraw();
}

/** Make a list the field's source. The columns are those that it had, or else the usual ones, or else the first. */
function readFrom(field, name, page) {
  const summary = page.files.get(name);
  const firstOf = (...wanted) => wanted.find((column) => summary.columns.includes(column));
  const key_column = firstOf(field.source?.key_column, "name", "id", summary.columns[0]);
  const title_column = firstOf(field.source?.title_column, "label", "title", key_column);
  field.source = { ...field.source, name, key_column, title_column };
  takeLevels(field, summary, { keepTranslations: true });
}

/** Give the field a level for each row, or none if the list is too long for the server to have sent its rows. */
function takeLevels(field, summary, { keepTranslations }) {
  const { key_column, title_column } = field.source;
  const before = new Map(keepTranslations ? field.levels.map((level) => [level.key, level]) : []);
  const cell = (cells, column) => (cells[column] ?? "").replace(/\s*[\r\n\t]\s*/g, " ").trim();
  const titles = new Map((summary.rows ?? []).map((cells) => [cell(cells, key_column), cell(cells, title_column)]));
  titles.delete("");
  field.levels = [...titles].map(([key, title]) => Object.assign(newLevel(title, key), { titles: before.get(key)?.titles }));
}
