// What a new record or row starts with: its defaults, and what the device fills in by itself.

import { localTime } from "../fields/date.js";
import { findPosition } from "../fields/point.js";
import { nodeAt } from "./answers.js";

// Until the operator begins: the text that each preset has put in the form, by key.
const PRESETS = "\npresets";
const BEGUN = "\nbegun";

export class Presets {
  #answers;
  #surroundings;
  #isNew;

  /** `isNew` is false for a record that is opened again, in which only added rows get presets. */
  constructor(answers, surroundings, isNew) {
    this.#answers = answers;
    this.#surroundings = surroundings;
    this.#isNew = isNew;
    answers.onrow = (place) => this.#fill(place);
    if (this.#isWaiting) this.#renew();
  }

  get #isWaiting() {
    return this.#isNew && !this.#answers.typed.has(BEGUN);
  }

  /**
   * Note the operator's change of the field at a place. The first starts the record, and as the empty form may
   * have been open since yesterday, its presets are worked out again. `onplace` is passed a change to make later.
   */
  noteChange([key], onplace) {
    if (!this.#isWaiting) return;
    const { typed } = this.#answers;
    const entered = typed.get(key);
    // No default may go by what has only begun to be typed.
    typed.delete(key);
    this.#renew();
    typed.set(key, entered).set(BEGUN, "").delete(PRESETS);
    const located = this.#automatic("place");
    if (!located.length || !isSecureContext) return;
    const put = (text) => onplace(() => located.forEach((node) => typed.set(node.item.key, text)));
    // As in ODK, a record is saved without it if there is none to be had.
    findPosition({ inFull: true }).then(put, () => {});
  }

  /** Note the time at which a new record is saved. */
  finish() {
    if (!this.#isNew) return;
    for (const node of this.#automatic("end")) this.#answers.put(node, this.#presetOf(node));
  }

  #automatic(what) {
    return [...this.#answers.read().nodes.values()].filter(({ item }) => item.automatic === what);
  }

  #renew() {
    const { typed } = this.#answers;
    for (const [key, text] of typed.get(PRESETS) ?? []) if (typed.get(key) === text) typed.delete(key);
    typed.set(PRESETS, this.#fill([]));
  }

  /** Fill in the empty fields of the form or a row, in order, as one may go by another. Return their texts. */
  #fill(place) {
    const answers = this.#answers;
    const texts = new Map();
    const nodes = [...(nodeAt(answers.read(), place)?.nodes.values() ?? [])];
    for (const { item, place: where } of nodes.filter(({ item }) => item.default || item.automatic)) {
      const typed = answers.typedAround(where);
      if (typed.get(item.key)) continue;
      const node = nodeAt(answers.read(), where);
      answers.put(node, this.#presetOf(node));
      texts.set(item.key, typed.get(item.key));
    }
    return texts;
  }

  #presetOf(node) {
    const { automatic, with_time: hasTime } = node.item;
    if (!automatic) return node.default;
    const now = localTime(new Date());
    const [today] = now.split("T");
    const { device, user } = this.#surroundings;
    return { start: hasTime ? now : today, end: hasTime ? now : today, today, device, user }[automatic];
  }
}
