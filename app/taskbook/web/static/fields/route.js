// A line or an area on the map.

import { button, h } from "../dom.js";
import { _ } from "../terminal/text.js";
import { BadValue, Field, textBox } from "./base.js";
import PointField, { findPosition } from "./point.js";

const MOST_POINTS = 10_000;
const POINT = new PointField({ key: "point" });

const partsOf = (text) => text.split(/[;\n]/).map((part) => part.trim()).filter(Boolean);

/** A list of places. If it is `closed`, it is the edge of an area. */
export default class RouteField extends Field {
  static designer = {
    ...Field.designer,
    name: "GPS path or area",
    position: 75,
    declare: ({ closed }) => ({ closed }),
    rows: (draft, kit) => kit.flag("It is the edge of an area", draft, "closed"),
  };

  read(text) {
    const points = partsOf(text).map((part) => POINT.read(part));
    if (!points.length || points.length > MOST_POINTS) throw new BadValue("not_point");
    return points;
  }

  /** Return the points as ODK wants them, with an area's edge ending where it starts. */
  completed(points) {
    if (points.length < (this.closed ? 3 : 2)) throw new BadValue("too_few_points");
    const [first, last] = [points[0], points.at(-1)];
    const isOpen = this.closed && (first[0] !== last[0] || first[1] !== last[1]);
    return isOpen ? [...points, first] : points;
  }

  asTyped(value) {
    return value.map((point) => POINT.asTyped(point)).join("\n");
  }

  explain(code) {
    return code === "too_few_points" ? _("A line needs two points, and an area three.") : POINT.explain(code);
  }

  get hint() {
    return _("One point on each line.");
  }

  get workingText() {
    return POINT.workingText;
  }

  get failureText() {
    return POINT.failureText;
  }

  /** Return a box of points, and a button that adds the device's position if the browser may find it. */
  control(slot) {
    const box = textBox("textarea", slot, { rows: 4, wrap: "off", placeholder: "52.52, 13.40\n52.53, 13.41" });
    const withPosition = async () => [...partsOf(box.value), await findPosition({ inFull: true })].join("\n");

    function showPoints(text) {
      box.value = text;
      box.scrollTop = box.scrollHeight;
    }

    const add = button(_("Add my position"), () => slot.attempt(withPosition(), showPoints), "camera");
    return [box, isSecureContext && h("div", {}, add)];
  }

  show(value) {
    return _("Points: {count}", { count: value.length });
  }
}
