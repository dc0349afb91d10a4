// One of several declared levels.

import { titleOf } from "../terminal/text.js";
import { BadValue, LevelsField } from "./base.js";

const MOST_LEVELS = 2000;

/** A value is the key of one of `levels`. */
export default class ChoiceField extends LevelsField {
  static designer = {
    ...LevelsField.designer,
    name: "Choice",
    position: 20,
    groups: ["parameters", "targets", "context"],
    hasLevels: true,
    // A list that is missing or too long gives no levels.
    canBeRead: ({ source, levels }) => !(source && !levels.length) && levels.length <= MOST_LEVELS,
    prepare: (draft, kit, published) => kit.prepareLevels(draft, published),
    declare: (draft, kit) => ({ ordered: draft.ordered, source: draft.source, levels: kit.declareLevels(draft.levels) }),
    options: (draft) => draft.levels.filter(({ key }) => key).map(({ key, title }) => [key, title]),
    rows(draft, kit, page) {
      const ordered = kit.flag("The levels are in order, as in low, medium, high", draft, "ordered");
      return kit.sourceEditor(draft, page, ordered);
    },
  };

  read(text) {
    if (this.levels.length && !this.levels.some((level) => level.key === text)) throw new BadValue("not_level");
    return text;
  }

  get options() {
    return new Map(this.levels.map((level) => [level.key, titleOf(level)]));
  }

  get translations() {
    return [...super.translations, ...this.levels.map(({ titles }) => titles)];
  }
}
