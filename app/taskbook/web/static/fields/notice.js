// Text for the operator to read.

import { _ } from "../terminal/text.js";
import { BadValue, Field } from "./base.js";

/** It has no value. One that is required stops the form for as long as it is relevant. */
export default class NoticeField extends Field {
  static designer = { ...Field.designer, name: "Text for the operator to read", position: 100, holdsAValue: false };

  read() {
    throw new BadValue("not_applicable");
  }

  get holdsAValue() {
    return false;
  }

  explain() {
    return _("The record cannot be saved while this is shown.");
  }

  control() {
    return [];
  }
}
