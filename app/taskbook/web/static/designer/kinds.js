// Finds what each kind of field adds to the designer. See `Field.designer` in `fields/base.js`.

import { Field } from "../fields/base.js";
import KINDS from "../fields/index.js";

const GROUP = { ...Field.designer, name: "Group", groups: [], holdsAValue: false };

/** Return true for a group of questions, which is the only item with no `type`. */
export const isGroup = (item) => !item.type;

/** Return the designer's part of a draft item's kind. */
export function kindOf(item) {
  return isGroup(item) ? GROUP : KINDS[item.type].designer;
}

/** Return the [type, name] pairs of a role's Kind menu. It lists `current` even if it does not offer it. */
export function menuOf(role, current) {
  return Object.entries(KINDS)
    .filter(([type, kind]) => kind.designer.groups.includes(role) || type === current)
    .sort(([, first], [, second]) => first.designer.position - second.designer.position)
    .map(([type, kind]) => [type, kind.designer.name]);
}
