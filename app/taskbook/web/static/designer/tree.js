// The form as a tree. An item's `editing.parent` is a group, a repeat or the root, and has it in `editing.children`.

import { isGroup, kindOf } from "./kinds.js";

export const childrenOf = (item) => item.editing.children ?? [];

/** Return an item with no declaration, which holds others. */
export const newRoot = () => ({ editing: { children: [] } });

/** Return all that lies inside an item, in the order of the form. */
export function descendants(item) {
  return childrenOf(item).flatMap((child) => [child, ...descendants(child)]);
}

/** Return the groups and repeats around an item, the innermost first. */
export function ancestors({ editing: { parent } }) {
  return parent?.editing.parent ? [parent, ...ancestors(parent)] : [];
}

/** Return the repeats around an item, the innermost first. */
export function repeatsAround(item) {
  return ancestors(item).filter((above) => kindOf(above).holdsFields);
}

/** Return the fields of the root or a repeat: those in its groups too, but not those in its repeats. */
export function fieldsOf(holder) {
  return childrenOf(holder).flatMap((child) => (isGroup(child) ? fieldsOf(child) : [child]));
}

/** Take an item out of the tree. */
export function detach(item) {
  const siblings = childrenOf(item.editing.parent);
  siblings.splice(siblings.indexOf(item), 1);
}

/** Put an item into another, by default at its end. */
export function attach(item, parent, position = Infinity) {
  item.editing.parent = parent;
  (parent.editing.children ??= []).splice(position, 0, item);
}

/** Return an item's position among its siblings. */
export const positionOf = (item) => childrenOf(item.editing.parent).indexOf(item);

/** Put an item into the root or a repeat, within its groups. A group stands where its first field does. */
export function place(item, holder, groupsByKey) {
  const group = groupsByKey.get(item.group);
  if (group && !group.editing.parent) place(group, holder, groupsByKey);
  attach(item, group ?? holder);
}
