// A photo, taken on a terminal or on the Ask page.

import { button, fill, h } from "../dom.js";
import { _ } from "../terminal/text.js";
import { BadValue, Field } from "./base.js";

const UPLOAD = /^data:image\/jpeg;base64,\/9j\//;
const DIGEST = /^[0-9a-f]{64}$/;
const LONGEST_SIDE_PIXELS = 1280;
const JPEG_QUALITY = 0.7;

/**
 * A value is a JPEG data URL, or the digest of a photo that the server has already.
 * It has no `columns` here, as only the server can encode it.
 */
export default class PhotoField extends Field {
  static designer = { ...Field.designer, name: "Photo", groups: ["parameters", "context"], position: 60 };

  read(text) {
    if (!UPLOAD.test(text) && !DIGEST.test(text)) throw new BadValue("not_photo");
    return text;
  }

  get namesAFile() {
    return true;
  }

  get workingText() {
    return _("Reading the photo…");
  }

  get failureText() {
    return _("This file is not a photo that the browser can read.");
  }

  /** Return a file picker, a button for the camera, and a preview with a button that removes the photo. */
  control({ id, text, change, attempt }) {
    const picker = h("input", { id, type: "file", accept: "image/*", onchange: takeFile });
    // Android 14 offers the camera only to an input with `capture`, and that offers nothing else.
    const camera = h("input", { type: "file", accept: "image/*", capture: "environment", hidden: true, onchange: takeFile });
    const preview = h("div", { className: "preview", hidden: !text });

    function showPhoto(source) {
      fill(
        preview,
        source.startsWith("data:") && h("img", { className: "photo", src: source, alt: _("The photo") }),
        source && button(_("Remove the photo"), removePhoto, "link"),
      );
    }

    function removePhoto() {
      showPhoto("");
      change("");
    }

    function takeFile({ target }) {
      const [file] = target.files;
      if (!file) return;
      // The preview takes its room now, and not when the photo is ready.
      preview.hidden = false;
      attempt(shrink(file), showPhoto);
      // Or else choosing the same file again would go unnoticed.
      target.value = "";
    }

    showPhoto(text);
    return [picker, camera, button(_("Take a photo"), () => camera.click(), "camera"), preview];
  }
}

/** Return a picture as a small JPEG data URL. Redrawing also drops its metadata, such as the place. */
export async function shrink(file) {
  const image = await createImageBitmap(file);
  const scale = Math.min(1, LONGEST_SIDE_PIXELS / Math.max(image.width, image.height));
  const width = Math.ceil(image.width * scale);
  const height = Math.ceil(image.height * scale);
  const canvas = h("canvas", { width, height });
  const context = canvas.getContext("2d");
  // A JPEG has no transparency, and would show it as black.
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, width, height);
  return canvas.toDataURL("image/jpeg", JPEG_QUALITY);
}
