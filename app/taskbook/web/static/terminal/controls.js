// The box, buttons or picker for each kind of field. Each holds its value as text.

import { button, fill, h, option } from "../dom.js";
import { _, formatNumber, titleOf } from "./text.js";

const MOST_BUTTONS = 6;
const PHOTO_PIXELS = 1280;

/** `control` is { id, text, change(text), fail(message) }. */
export function controlFor(field, control) {
  if (field.type === "choice" || field.type === "boolean") return levels(field, control);
  if (field.type === "photo") return photo(control);
  if (field.type === "point") return point(control);
  if (field.type === "note") return box("textarea", control, { rows: 2 });
  if (field.type === "date") return box("input", control, { type: "date" });
  if (field.type !== "number") return box("input", control);
  // A number box would turn what it cannot read into a blank. Some decimal keypads lack a minus.
  return box("input", control, {
    inputMode: field.min < 0 ? "text" : "decimal",
    placeholder: _("{low} to {high}", { low: formatNumber(field.min), high: formatNumber(field.max) }),
  });
}

export const usesButtons = (field) =>
  field.type === "boolean" || (field.type === "choice" && field.levels.length <= MOST_BUTTONS);

function box(tag, { id, text, change }, more = {}) {
  const oninput = ({ target }) => change(target.validity.badInput ? "?" : target.value);
  return h(tag, { id, ...more, value: text, autocomplete: "off", oninput });
}

function levels(field, { id, text, change }) {
  const known =
    field.type === "boolean"
      ? [["true", _("Yes")], ["false", _("No")]]
      : field.levels.map((level) => [level.key, titleOf(level)]);
  const oninput = ({ target }) => change(target.value);
  if (!usesButtons(field)) {
    const blank = option("", field.required ? "" : _("Unknown"));
    return h("select", { id, value: text, oninput }, blank, known.map(([key, title]) => option(key, title)));
  }
  const all = field.required ? known : [...known, ["", _("Unknown")]];
  const radio = (value) => h("input", { type: "radio", name: id, value, checked: value === text, oninput });
  return h("div", { className: "options" }, all.map(([key, title]) => h("label", {}, radio(key), title)));
}

function point(control) {
  const input = box("input", control, { placeholder: "52.52, 13.40" });
  const found = ({ coords }) => {
    input.value = `${coords.latitude.toFixed(6)}, ${coords.longitude.toFixed(6)}`;
    if (input.isConnected) control.change(input.value);
  };
  const failed = () => control.fail(_("The position could not be found. You can type it."));
  const locate = () => navigator.geolocation.getCurrentPosition(found, failed, { enableHighAccuracy: true, timeout: 30000 });
  return [input, isSecureContext && button(_("Use my position"), locate, "link")];
}

function photo({ id, text, change, fail }) {
  const preview = h("div");
  const input = h("input", { id, type: "file", accept: "image/*" });
  const show = (source) =>
    fill(
      preview,
      source.startsWith("data:") && h("img", { className: "photo", src: source, alt: _("The photo") }),
      source && button(_("Remove the photo"), () => set(""), "link"),
    );
  const set = (source) => {
    if (!source) input.value = "";
    show(source);
    change(source);
  };
  input.onchange = () => {
    // The form waits for this, or a quick Save would leave the photo behind.
    input.form.pending = shrink(input.files[0]).then(set, () => fail(_("This file is not a photo that the browser can read.")));
  };
  show(text);
  return [input, preview];
}

/** Redrawing also drops the file's metadata, the place among it. */
async function shrink(file) {
  const image = await createImageBitmap(file);
  const scale = Math.min(1, PHOTO_PIXELS / Math.max(image.width, image.height));
  const canvas = h("canvas", { width: Math.ceil(image.width * scale), height: Math.ceil(image.height * scale) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/jpeg", 0.7);
}
