// The keys of fields, groups and levels. A published key is fixed; any other follows its title.
//
// Each of these is its own declaration, edited in place. What only the designer needs is under `editing`.

const LONGEST_KEY = 50;

/** Return a title's letters and digits in lower case, with `separator` between its words. */
export function keyFrom(title, separator = "_") {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return words.join(separator).slice(0, LONGEST_KEY);
}

/** Make a declaration ready to edit, and return it. One with no title shows its key. */
export function startEditing(item, fixed = false) {
  const saved = { ...item };
  item.title ||= item.key ?? "";
  item.editing = { saved, fixed, keyedTitle: item.key ? item.title : null };
  return item;
}

/** Return true if an item's key is still to be made from its title. */
export function awaitsKey({ title, editing }) {
  return !editing.fixed && title !== editing.keyedTitle;
}

/** Return `wanted`, numbered if it is among the `taken` keys. */
export function freeKey(wanted, taken) {
  let key = wanted;
  for (let number = 2; taken.has(key); number++) key = `${wanted}_${number}`;
  return key;
}

/** Give each item that awaits one the key that `keyFor` makes of its title, and report each change of key. */
export function assignKeys(items, reserved, keyFor, onRename) {
  const taken = new Set([...reserved, ...items.map(({ key }) => key)]);
  for (const item of items.filter(awaitsKey)) {
    const oldKey = item.key;
    taken.delete(oldKey);
    item.key = freeKey(keyFor(item.title.trim()) || "field", taken);
    item.editing.keyedTitle = item.title;
    taken.add(item.key);
    if (oldKey && oldKey !== item.key) onRename(oldKey, item.key);
  }
}

/** Return an item's title as the server takes it: empty if the key says the same. */
export function declareTitle({ key, title, editing: { saved } }) {
  if (key === saved.key && title === saved.title) return title;
  return title === key ? "" : title;
}
