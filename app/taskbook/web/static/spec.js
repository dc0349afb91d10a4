// A spec's fields, and the check of a record: the twin of the server's `spec/book.py`.
// A spec itself stays the plain JSON that the server sent, so that a device can store it.

import { BadValue } from "./fields/base.js";
import KINDS, { COMMON_TYPES } from "./fields/common.js";
import { catalogues } from "./terminal/text.js";

// What a plain form cannot do. A declaration has these only while they are in use.
const LOGIC = `prompt relevant constraint required_if calculation default triggers automatic
  read_only hidden picture source with_time`.split(/\s+/);
const MOST_LEVELS_IN_A_MENU = 100;

/** The module `filling/main.js`, once `prepare` has loaded it. */
export let filling;

/** Return true if a spec needs no logic, no rare kind of field and no list to search. */
export function isPlain({ parameters, context, groups, attachments }) {
  const hasPlainLevels = ({ levels = [] }) => levels.length <= MOST_LEVELS_IN_A_MENU && !levels.some(({ picture }) => picture);
  const isPlainField = (declared) =>
    COMMON_TYPES.has(declared.type) && !LOGIC.some((name) => declared[name]) && hasPlainLevels(declared);
  return !groups && !attachments && [...parameters, ...context].every(isPlainField);
}

/** Load what a spec needs beyond a plain form. Nothing else here may be given that spec until it has. */
export async function prepare(spec) {
  if (isPlain(spec)) return;
  filling ??= await import("./filling/main.js");
  await filling.styled;
}

/** Return the field that a declaration in a spec stands for. */
export function fieldFrom(declaration) {
  return new KINDS[declaration.type](declaration);
}

/** Return the fields that an operator fills in: by `order` if any, else parameters and then context. */
export function enteredFields(spec) {
  const fields = [...spec.parameters, ...spec.context].map(fieldFrom);
  if (!spec.order?.length) return fields;
  const byKey = new Map(fields.map((field) => [field.key, field]));
  return spec.order.map((key) => byKey.get(key));
}

/** Return those fields, each followed by any that are inside it. */
export function allFields(spec) {
  const withInner = (field) => [field, ...field.innerFields.flatMap(withInner)];
  return enteredFields(spec).flatMap(withInner);
}

/**
 * Read a plain form's text, a Map by key. An empty box is a gap, and a hidden one is passed over.
 * Returns Maps of the `values` and of the `problems`' codes, and the Set of keys that are `shown`.
 * A correction passes the record's `stored` values, which are kept as they are where untouched.
 */
export function check(spec, typed, stored) {
  const before = stored && new Map(Object.entries(stored));
  const typedBefore = stored && asTyped(spec, stored);
  const values = new Map();
  const problems = new Map();
  const shown = new Set();
  for (const field of enteredFields(spec)) {
    if (!field.applies(values)) continue;
    shown.add(field.key);
    if (stored && field.applies(before) && (typed.get(field.key) ?? "") === (typedBefore.get(field.key) ?? "")) {
      if (before.has(field.key)) values.set(field.key, before.get(field.key));
      continue;
    }
    const text = (typed.get(field.key) ?? "").trim();
    if (!text) {
      if (field.required) problems.set(field.key, "required");
      continue;
    }
    try {
      values.set(field.key, field.read(text));
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      problems.set(field.key, error.code);
    }
  }
  return { values, problems, shown };
}

/** Return the form's fields for which a record has a value. */
export function filledFields(spec, values) {
  return enteredFields(spec).filter((field) => Object.hasOwn(values, field.key));
}

/** Return the text, a Map by key, that `check` reads back as a record's values. */
export function asTyped(spec, values) {
  return new Map(filledFields(spec, values).map((field) => [field.key, field.asTyped(values[field.key])]));
}

/** Return a model's spec with the translated titles of a newer one, which may have been added since it was trained. */
export function withTitlesOf(newer, spec) {
  const retitle = (items, newerItems = []) =>
    items.map((item) => {
      const { titles, levels } = newerItems.find(({ key }) => key === item.key) ?? item;
      return { ...item, titles, levels: item.levels && retitle(item.levels, levels) };
    });
  const fields = [...newer.parameters, ...newer.targets, ...newer.context];
  return { ...spec, parameters: retitle(spec.parameters, fields), targets: retitle(spec.targets, fields) };
}

/** Return the codes of the terminal's own languages, and of any that a spec or bands, by target, have texts in. */
export function languagesOf(spec, bands = {}) {
  const declarations = spec ? [...spec.parameters, ...spec.targets, ...spec.context] : [];
  const ofFields = declarations.flatMap((declaration) => fieldFrom(declaration).translations);
  const ofGroups = (spec?.groups ?? []).flatMap(({ titles, prompts }) => [titles, prompts]);
  const ofBands = Object.values(bands).flat().flatMap(({ names, advices }) => [names, advices]);
  const translated = [...ofFields, ...ofGroups, ...ofBands].flatMap((texts) => Object.keys(texts ?? {}));
  return [...new Set([...Object.keys(catalogues), ...translated])];
}
