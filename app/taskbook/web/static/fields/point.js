// A place on the map.

import { button } from "../dom.js";
import { _ } from "../terminal/text.js";
import { asciiDigits } from "../typed-numbers.js";
import { BadValue, Field, textBox } from "./base.js";

// A form writes a place very near the equator or Greenwich with an exponent.
const DEGREES = String.raw`(-?\d+(?:\.\d+)?(?:e-\d+)?)`;
const TYPED_POINT = new RegExp(`^${DEGREES}[,; ] *${DEGREES}(?:,? +${DEGREES})?(?:,? +${DEGREES})?$`);
// "55,75" is more likely one number with a decimal comma than two in whole degrees.
const ONE_NUMBER = /^-?\d+,\d+$/;
const LIMITS = [90, 180, 1e9, 1e9];
// Six decimals of a degree are about 10 cm.
const DECIMALS = 6;
const GPS_OPTIONS = { enableHighAccuracy: true, timeout: 30_000 };

/** A place, as [latitude, longitude] in degrees, and then any altitude and accuracy in metres. */
export default class PointField extends Field {
  static designer = { ...Field.designer, name: "GPS point", position: 70 };

  read(text) {
    const match = TYPED_POINT.exec(asciiDigits(text));
    if (!match || ONE_NUMBER.test(match[0])) throw new BadValue("not_point");
    const parts = match.slice(1).filter(Boolean).map(Number);
    const hasDecimalCommas = parts.length > 2 && /\d,\d/.test(match[0]);
    if (hasDecimalCommas || parts.some((part, place) => Math.abs(part) > LIMITS[place])) throw new BadValue("not_point");
    return parts;
  }

  asTyped(value) {
    return Array.isArray(value) ? value.join(", ") : String(value);
  }

  explain(code) {
    if (code === "not_point") return _("Write latitude and longitude like 52.52, 13.40.");
    return super.explain(code);
  }

  get workingText() {
    return _("Finding your position…");
  }

  get failureText() {
    return _("The position could not be found. You can type it.");
  }

  /** Return a text box, and a button that fills it in if the browser may find its position. */
  control(slot) {
    const input = textBox("input", slot, { placeholder: "52.52, 13.40" });
    const locate = () => slot.attempt(findPosition({ inFull: slot.likeOdk }), (text) => (input.value = text));
    return [input, isSecureContext && button(_("Use my position"), locate, "link")];
  }
}

/** Return the device's position, as it would be typed: `inFull`, with its altitude and accuracy. */
export async function findPosition({ inFull }) {
  const { coords } = await new Promise((resolve, reject) => {
    navigator.geolocation.getCurrentPosition(resolve, reject, GPS_OPTIONS);
  });
  const degrees = [coords.latitude, coords.longitude].map((part) => part.toFixed(DECIMALS));
  const metres = inFull ? [coords.altitude ?? 0, coords.accuracy].map((part) => part.toFixed(1)) : [];
  return [...degrees, ...metres].join(", ");
}
