// A time of day.

import { _ } from "../terminal/text.js";
import { BadValue, EncodableField, textBox } from "./base.js";

const TIME = /^([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6})?)?(Z|[+-][0-9:]{2,5})?$/;
const toTheMinute = (time) => time.slice(0, "HH:MM".length);

/** The time on the operator's clock, such as 14:30. A model reads it in hours. */
export default class TimeField extends EncodableField {
  static designer = { ...EncodableField.designer, name: "Time of day", position: 55, groups: ["parameters", "context"] };

  read(text) {
    if (!TIME.test(text)) throw new BadValue("not_time");
    return text;
  }

  control(slot) {
    return textBox("input", { ...slot, text: toTheMinute(slot.text) }, { type: "time" });
  }

  explain(code) {
    return code === "not_time" ? _("This is not a time.") : super.explain(code);
  }

  get columns() {
    return [{ isCategorical: false, low: 0, high: 24 }];
  }

  toColumns(value) {
    if (!value) return [null];
    const [hours, minutes] = toTheMinute(value).split(":").map(Number);
    return [hours + minutes / 60];
  }
}
