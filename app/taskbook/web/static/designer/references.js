// How one part of a draft names another: as ${key} in any text, and a level or a list in quotes.

const QUOTED = /'([^']*)'|"([^"]*)"/g;

/** Return how an expression names a field. */
export const reference = (key) => `\${${key}}`;

/** Return text as an expression, in which no character can be escaped. */
export function quoted(text) {
  if (!text.includes("'")) return `'${text}'`;
  if (!text.includes('"')) return `"${text}"`;
  return `concat('${text.split("'").join(`', "'", '`)}')`;
}

/** Yield [owner, attribute] for each text of a declaration, however deep. */
function* textsOf(owner) {
  for (const [attribute, value] of Object.entries(owner)) {
    if (attribute === "editing" || attribute === "key") continue;
    if (typeof value === "string") yield [owner, attribute];
    else if (value && typeof value === "object") yield* textsOf(value);
  }
}

/** Make whatever names a field by its old key name it by the new. */
export function rename(items, oldKey, newKey) {
  for (const item of items) {
    for (const [owner, attribute] of textsOf(item)) {
      owner[attribute] = owner[attribute].split(reference(oldKey)).join(reference(newKey));
    }
    for (const link of [item.shown_if, ...(item.triggers ?? [])]) {
      if (link?.key === oldKey) link.key = newKey;
    }
    if (item.fact_for === oldKey) item.fact_for = newKey;
  }
}

/** Return the Set of all that the items have in quotes, with the names of the lists that they offer. */
export function mentions(items) {
  const found = new Set(items.map(({ source }) => source?.name));
  for (const [owner, attribute] of textsOf(items)) {
    for (const [, single, double] of owner[attribute].matchAll(QUOTED)) found.add(single ?? double);
  }
  return found;
}
