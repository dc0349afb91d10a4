// The helpers from which a kind of field builds its part of the designer.

export { box, flag, menuFor, numberBox, tick, translationRow, typedNumber } from "./boxes.js";
export { declareLevels, prepareLevels } from "./levels.js";
export { repeatRows } from "./repeats.js";
export { sourceEditor } from "./sources.js";
