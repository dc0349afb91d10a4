// Yes or no.

import { _ } from "../terminal/text.js";
import { BadValue, LevelsField } from "./base.js";

const TYPED_FLAGS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }));

/** A value is true or false. */
export default class YesNoField extends LevelsField {
  static designer = {
    ...LevelsField.designer,
    name: "Yes or no",
    position: 30,
    groups: ["parameters", "targets", "context"],
    options: (draft) => [...new YesNoField(draft).options],
  };

  read(text) {
    const flag = TYPED_FLAGS.get(text.toLowerCase());
    if (flag === undefined) throw new BadValue("not_boolean");
    return flag;
  }

  get options() {
    return new Map([
      [true, _("Yes")],
      [false, _("No")],
    ]);
  }
}
