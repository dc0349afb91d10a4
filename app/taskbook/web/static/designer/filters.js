// The usual filter of a list: only the rows whose column equals an earlier answer.

import { kindOf } from "./kinds.js";
import { reference } from "./references.js";

const USUAL_FILTER = /^\s*([\p{L}\p{N}_.-]+)\s*=\s*\$\{([^}]+)\}\s*$/u;

/** Return the filter that offers the rows whose `column` has the answer to `parent`. */
export const dependingOn = (column, parent) => `${column} = ${reference(parent.key)}`;

/** Return the choices above a field, on which its levels may depend. */
export function possibleParents(field, draft) {
  return draft.above(field).filter((other) => kindOf(other).hasLevels && !kindOf(other).holdsSeveral);
}

/** Return { parent, column } if the field's source has the usual filter, or else null. */
export function dependenceOf(field, draft) {
  const [, column, key] = USUAL_FILTER.exec(field.source?.filter ?? "") ?? [];
  const parent = possibleParents(field, draft).find((other) => other.key === key);
  return parent ? { parent, column } : null;
}
