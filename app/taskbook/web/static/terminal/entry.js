// The record in hand: its draft, how long it has taken, and saving it to the outbox.

import { button, fill, h } from "../dom.js";
import { entryForm } from "./form.js";
import { operator } from "./operator.js";
import { opinionOn } from "./opinion.js";
import * as store from "./store.js";
import { _ } from "./text.js";
import { asTyped, enteredFields } from "./values.js";

// A longer pause is a break, not entry.
const LONGEST_PAUSE_SECONDS = 120;

/** `crypto.randomUUID` does not exist over plain HTTP. */
function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/**
 * A draft is { version, typed, seconds, started }. One that corrects or repairs a record also has
 * `of`: { body, keys }, the fields to send again and the outbox entries that it replaces, and
 * `paused`, the draft to go back to.
 */
const blank = (version, typed = new Map()) => ({ version, typed, seconds: 0, started: false });

export class Entry {
  #lastKeystroke;

  /** `onsaved` hears of each record's body once it is safely in the outbox. */
  constructor(element, book, draft, onsaved) {
    Object.assign(this, { element, book, onsaved });
    this.draft = draft && book.specs[draft.version] ? draft : blank(book.version);
    this.status = h("div", { role: "status" });
    this.#upgrade();
    this.show();
  }

  /** A form that has been started keeps its version until it is saved. */
  learn(book) {
    this.book = book;
    if (this.#upgrade()) this.show();
  }

  #upgrade() {
    const outdated = !this.draft.started && this.draft.version !== this.book.version;
    if (outdated) this.draft.version = this.book.version;
    return outdated;
  }

  /** Put a listed record in the form. `line` is as `recent.js` makes them. */
  edit({ version, values, of, remark }) {
    const paused = this.draft.paused ?? this.draft;
    this.draft = { version, typed: asTyped(values), seconds: 0, started: true, of, remark, paused };
    this.#switched();
  }

  #switched() {
    this.#upgrade();
    this.#keepDraft();
    fill(this.status);
    this.show().focusFirstEmpty();
  }

  show() {
    const { version, typed, of, remark, paused } = this.draft;
    const form = entryForm(this.book.specs[version], typed, {
      onchange: () => this.#typed(),
      onsave: (values) => this.#save(values),
      saveText: of ? _("Save the correction") : _("Save"),
    });
    const cancel = () => {
      this.draft = paused;
      this.#switched();
    };
    const heading = h("div", { className: "heading" }, h("h2", {}, of ? _("Correct a record") : _("New record")), of && button(_("Cancel"), cancel, "small"));
    fill(this.element, h("section", { className: "card" }, heading, this.status, remark && h("p", { className: "notice warning" }, remark), form));
    return form;
  }

  #typed() {
    this.#countTime();
    if (!this.draft.started) fill(this.status);
    this.draft.started = true;
    this.#keepDraft();
  }

  /** By the monotonic clock, which nobody can set. */
  #countTime() {
    const now = performance.now() / 1000;
    this.draft.seconds += Math.min(now - (this.#lastKeystroke ?? now), LONGEST_PAUSE_SECONDS);
    this.#lastKeystroke = now;
  }

  #keepDraft() {
    // If this fails, so will saving, which says so.
    store.set("draft", this.draft).catch(() => {});
  }

  async #save(values) {
    const { version, typed, of, paused, started } = this.draft;
    // A second tap on Save must not store the carried-over values as another record.
    if (!started && !(this.#canRepeat() && confirm(_("Nothing has changed. Save these values as another record?")))) return;
    this.#countTime();
    const made = { id: newId(), entered_at: new Date().toISOString(), entry_seconds: this.draft.seconds, proof: operator()?.proof };
    const opinion = await opinionOn(values, this.book);
    const body = { ...made, shown_run: opinion?.run, ...of?.body, version, values };
    const carried = enteredFields(this.book.specs[version]).filter((field) => field.carry_over);
    const next = paused ?? blank(this.book.version, new Map(carried.map(({ key }) => [key, typed.get(key) ?? ""])));
    try {
      await store.enqueue(body, next, of?.keys ?? []);
    } catch {
      const message = _("Not saved: this device's storage is full or closed. Your values are still here. Free some space, then save again.");
      fill(this.status, h("p", { className: "notice error", role: "alert" }, message));
      return this.status.scrollIntoView({ block: "center" });
    }
    this.draft = next;
    this.#lastKeystroke = undefined;
    this.#upgrade();
    // The count of waiting records must be right by the time that this says "Saved".
    await this.onsaved(body).catch(() => {});
    this.show().focusFirstEmpty();
    fill(this.status, h("p", { className: "notice" }, _("Saved on this device.")), opinion?.element);
    if (opinion) this.status.scrollIntoView({ block: "center" });
  }

  #canRepeat() {
    return [...this.draft.typed.values()].some(Boolean);
  }
}
