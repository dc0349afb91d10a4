// A recording or a document that comes with a record.

import { button, fill, h } from "../dom.js";
import { _ } from "../terminal/text.js";
import { TextField, readJson } from "./base.js";

const MOST_MEGABYTES = 5;
const MEGABYTE = 1_000_000;
const LONGEST_NAME = 100;

const nameOf = (value) => value.name ?? value;

/** A value is { name, data }, with the file in base64, or the name of a file that the server has already. */
export default class FileField extends TextField {
  static designer = {
    ...TextField.designer,
    name: "Recording or document",
    position: 65,
    declare: ({ media }) => ({ media }),
    mainBoxes: (draft, kit) => kit.menuFor("It takes", draft, "media", [["any", "Any file"], ["audio", "Sound"], ["video", "Video"]]),
  };

  read(text) {
    return text.startsWith('{"name":') ? readJson(text, "not_text") : super.read(text);
  }

  asTyped(value) {
    return typeof value === "string" ? value : JSON.stringify(value);
  }

  show(value) {
    return nameOf(value);
  }

  get hint() {
    return _("At most {size} MB.", { size: MOST_MEGABYTES });
  }

  get workingText() {
    return _("Reading the file…");
  }

  get failureText() {
    return _("This file cannot be read, or is larger than {size} MB.", { size: MOST_MEGABYTES });
  }

  /** Return a file picker, through which a phone also offers to record, and the name of what was chosen. */
  control({ id, text, change, attempt }) {
    const chosen = h("p", { className: "chosen-file" });

    const showFile = (file) => {
      fill(chosen, file && [h("span", {}, this.show(this.read(file))), button(_("Remove"), removeFile, "link")]);
    };

    function removeFile() {
      showFile("");
      change("");
    }

    function onchange({ target }) {
      if (target.files.length) attempt(asText(target.files[0]), showFile);
      // Or else choosing the same file again would go unnoticed.
      target.value = "";
    }

    showFile(text);
    const accept = this.media === "any" ? undefined : `${this.media}/*`;
    return [h("input", { id, type: "file", accept, onchange }), chosen];
  }
}

/** Return a file as its control holds it. Phones give every recording one name, so this adds the time. */
async function asText(file) {
  if (!file.size || file.size > MOST_MEGABYTES * MEGABYTE) throw new RangeError("The file is empty or too large.");
  const url = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = reject;
    reader.readAsDataURL(file);
  });
  const name = `${Date.now()}-${[...file.name].slice(-LONGEST_NAME).join("")}`;
  return JSON.stringify({ name, data: url.slice(url.lastIndexOf(",") + 1) });
}
