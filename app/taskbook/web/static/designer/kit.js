// The helpers from which a kind of field builds its part of the designer.

export { box, flag, numberBox, tick, translationRow, typedNumber } from "./boxes.js";
export { declareLevels, levelsEditor, newLevel, prepareLevels } from "./levels.js";
