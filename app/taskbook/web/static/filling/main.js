// A form with logic, groups or rare kinds of field. Only a book that has one loads this folder.

import { fill, h, notice } from "../dom.js";
import "../fields/index.js";
import { steadily } from "../terminal/steady.js";
import { _, titleOf } from "../terminal/text.js";
import { Answers } from "./answers.js";
import { listNameOf, usedBy } from "./attachments.js";
import { Members } from "./parts.js";
import { Presets } from "./presets.js";

export { attachmentsOf, keepAttachments, openAttachments } from "./attachments.js";

// The server takes 8 MiB in one request, in which a file is a third larger.
const MOST_MEGABYTES = 6;
const MOST_BYTES_SENT = 8_200_000;

// The address of each picture, by its Blob.
const addresses = new WeakMap();

/** Resolves once this folder's styles are in the page, or have failed to come. */
export const styled = new Promise((resolve) => {
  const href = new URL("style.css", import.meta.url).href;
  document.head.append(h("link", { rel: "stylesheet", href, onload: resolve, onerror: resolve }));
});

/** The questions of such a form. It is the counterpart of `PlainBody` in `terminal/form.js`. */
export class LogicBody {
  answers;
  #spec;
  #surroundings;
  #onchange;
  #presets;
  #members;
  #cautions = h("div", { className: "cautions" });
  #files = new Map();
  #ids = 0;

  constructor(spec, typed, onchange, { stored, isNew = !stored, surroundings = {} }) {
    this.#spec = spec;
    this.#surroundings = surroundings;
    this.#onchange = onchange;
    this.answers = new Answers(spec, typed, { stored, surroundings });
    this.#presets = new Presets(this.answers, surroundings, isNew);
    this.#members = new Members(this.answers.read().members, this);
    this.content = [this.#cautions, this.#members.content];
  }

  get rows() {
    return this.#members.rows;
  }

  /** The keys of the questions outside repeats that are not asked, as of the last `refresh`. */
  get skippedKeys() {
    return [...this.answers.filling.nodes].filter(([, node]) => !node.isRelevant).map(([key]) => key);
  }

  /** Work the form out again, show the outcome, and return the record's values. */
  refresh({ isSaving } = {}) {
    if (isSaving) this.#presets.finish();
    this.#files = this.#surroundings.files ?? this.#files;
    this.answers.update();
    this.#members.update(this.answers.filling.members);
    const cautions = this.#cautionTexts();
    if (cautions.join("") !== this.#cautions.textContent) fill(this.#cautions, cautions.map((text) => notice("warning", text)));
    return this.answers.values();
  }

  /** Return why a record with these values could never be sent, if that is so. */
  objectionTo(values) {
    const isTooLarge = new Blob([JSON.stringify(values)]).size > MOST_BYTES_SENT;
    return isTooLarge && _("This record is larger than {size} MB. Remove a photo or a file.", { size: MOST_MEGABYTES });
  }

  /** Act on a change of the field at a place. */
  changed(place, cause) {
    this.#presets.noteChange(place, (change) => steadily(() => this.#changeQuietly(change)));
    this.answers.trigger(place);
    this.#onchange(cause);
  }

  #changeQuietly(change) {
    change();
    if (this.#cautions.isConnected) this.#onchange({ byOperator: false });
  }

  newId() {
    return `field-${this.#ids++}`;
  }

  /** How many attachments are in hand. It grows as they arrive. */
  get fileCount() {
    return this.#files.size;
  }

  /** Return an attached picture, or nothing while the device lacks it. */
  pictureOf(name) {
    const file = this.#files.get(name);
    if (!(file instanceof Blob)) return undefined;
    if (!addresses.has(file)) addresses.set(file, URL.createObjectURL(file));
    return h("img", { src: addresses.get(file), alt: "" });
  }

  /** Return a sentence for each thing in the form that cannot run here. */
  #cautionTexts() {
    const { lists = {} } = this.#surroundings;
    const isInHand = (name) => this.#files.has(name) || Object.hasOwn(lists, listNameOf(name) ?? "");
    const ofFiles = usedBy(this.#spec).map(([name, digest]) => {
      if (!digest) return _('The file "{name}" is missing. Ask an admin to add it.', { name });
      return !isInHand(name) && _('"{name}" has not reached this device yet.', { name });
    });
    const ofFunctions = Object.entries(this.#spec.unknown_functions ?? {}).map(([key, names]) => {
      const item = this.answers.fieldOf({ item: { key } }) ?? this.#spec.groups?.find((group) => group.key === key) ?? { key };
      return _('This terminal cannot work out "{title}", which uses: {names}.', { title: titleOf(item), names: names.join(", ") });
    });
    return [...ofFiles, ...ofFunctions].filter(Boolean);
  }
}
