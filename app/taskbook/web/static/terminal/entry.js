// The record in hand: its draft, how long it has taken, and saving it to the outbox.

import { button, fill, h, notice } from "../dom.js";
import { asTyped, enteredFields, filling } from "../spec.js";
import { newDraft, newId, stackOf } from "./drafts.js";
import { entryForm } from "./form.js";
import { lateAnswers, onSaving } from "./late-answers.js";
import { operator } from "./operator.js";
import { lateOpinion, needsServer, opinionOn } from "./opinion.js";
import { dropSpareRoom, steadily, whenLifted } from "./steady.js";
import * as store from "./store.js";
import { register } from "./subjects.js";
import { _ } from "./text.js";

// A longer pause is a break, not entry.
const LONGEST_PAUSE_SECONDS = 120;
// The room that is kept for an answer that will follow: so much for each target, up to a limit.
const REMS_A_TARGET = 8;
const MOST_REMS = 24;

/** Return the first of these drafts, with the others set aside behind it. */
function stacked(drafts) {
  return drafts.reduceRight((paused, draft) => ({ ...draft, paused }), undefined);
}

/** Return false for a correction or repair that has only been opened. */
const holdsWork = (draft) => !draft.of || Boolean(draft.edit);

/** Shows the form in an element, and keeps its draft on the device. */
export class Entry {
  #element;
  #book;
  #draft;
  #onsaved;
  #form;
  // The values of the last new record, which a form's defaults may read.
  #lastSaved;
  #status = h("div", { role: "status" });
  #lastKeystroke;
  // While the status waits for the server's answer to the record just saved: { save, element }.
  #awaited;
  // The ids of the drafts that have been typed into in this tab.
  #editedHere = new Set();

  /** `draft` is the one that the device kept, if any. `onsaved` is called once a record is in the outbox. */
  constructor(element, book, draft, onsaved, lastSaved) {
    this.#lastSaved = lastSaved;
    this.#element = element;
    this.#book = book;
    this.#onsaved = onsaved;
    this.#draft = draft && book.specs[draft.version] ? draft : newDraft(book.version);
    // A draft from before they had names gets the same one in every tab.
    for (const [depth, kept] of stackOf(this.#draft).entries()) {
      if (kept.started && !kept.id) kept.id = kept.edit = `kept ${depth}`;
    }
    this.#upgradeDraft();
    this.show();
  }

  /** Take the book's latest news, and show its new version unless the form has been started. */
  setBook(book) {
    this.#book = book;
    steadily(() => (this.#upgradeDraft() ? this.show() : filling && this.#form.refresh()));
    // If this fails, saving checks again.
    this.#heedOtherTabs().catch(() => {});
  }

  /** Show the answer to the record just saved, if it is among these, unless the operator has moved on. */
  setLateAnswers(answers) {
    const awaited = this.#awaited;
    const late = answers.find(({ save }) => save === awaited?.save);
    if (!awaited || (late && !late.answer)) return;
    steadily(() => {
      if (this.#awaited !== awaited) return;
      this.#awaited = undefined;
      fill(awaited.element, late && lateOpinion(late, this.#book));
    });
  }

  /**
   * Put a listed record, a Line of `recent.js`, in the form. What was being typed is set aside,
   * and a record whose correction was set aside comes back as it was left.
   * A correction is held to the book's present version, and a repair to the one that refused it.
   */
  edit(line) {
    const { values, of, remark } = line;
    const isRepair = line.state === "refused";
    const version = isRepair ? line.version : this.#book.version;
    const stored = isRepair ? undefined : values;
    const typed = asTyped(this.#book.specs[version], values);
    const worthKeeping = stackOf(this.#draft).filter(holdsWork);
    const begun = worthKeeping.find((draft) => draft.of?.body.id === of.body.id);
    const paused = stacked(worthKeeping.filter((draft) => draft !== begun));
    const fresh = { ...newDraft(version, typed), id: newId(), started: true, of, stored, remark, entered_at: line.entered_at };
    // A repair must replace the entries that are refused now.
    const resumed = begun && isRepair ? { ...begun, of, stored, remark } : begun;
    this.#switchTo({ ...(resumed ?? fresh), paused });
  }

  /** Forget the last record, and close one that was opened for correction but not changed. */
  forgetSentRecords() {
    this.#lastSaved = undefined;
    if (this.#draft.stored && !holdsWork(this.#draft)) this.#switchTo(this.#draft.paused ?? newDraft(this.#book.version));
  }

  /** Draw the draft, and return its form. */
  show() {
    const { version, typed, of, stored, remark, paused } = this.#draft;
    const form = entryForm(this.#book.specs[version], typed, {
      onchange: () => this.#noteKeystroke(),
      onsave: (values, skippedKeys) => this.#save(values, skippedKeys),
      saveText: of ? _("Save the correction") : _("Save"),
      stored,
      isNew: !of,
      surroundings: this.#surroundingsOf(this.#book.specs[version]),
    });
    this.#form = form;
    this.offerSubjects();
    const heading = h(
      "div",
      { className: "heading" },
      h("h2", {}, of ? _("Correct a record") : _("New record")),
      of && button(_("Cancel"), () => this.#switchTo(paused), "small"),
    );
    const warning = [
      remark && notice("warning", remark),
      paused?.of && h("p", { className: "muted" }, _("Your unfinished correction of another record comes back after this one.")),
    ];
    fill(this.#element, h("section", { className: "card" }, heading, this.#status, warning, form));
    return form;
  }

  /** Give the form its picker of subjects, if the register has loaded. Safe to repeat. */
  offerSubjects() {
    register?.attach(this.#form, this.#book.specs[this.#draft.version], this.#draft);
  }

  /** The versions that the form may have to show. */
  get versions() {
    return [...new Set([this.#book.version, ...stackOf(this.#draft).map(({ version }) => version)])];
  }

  /** Return what a form's logic may read. Its attachments can arrive while it is open. */
  #surroundingsOf(spec) {
    return {
      device: this.#book.terminal,
      lastSaved: this.#lastSaved,
      // Days since sowing must not grow because a record is corrected a week later.
      now: this.#draft.entered_at && new Date(this.#draft.entered_at),
      get user() {
        return operator()?.name;
      },
      get lists() {
        return filling.attachmentsOf(spec).lists;
      },
      get files() {
        return filling.attachmentsOf(spec).files;
      },
    };
  }

  /** Move a draft that has not been started to the book's version. Return true if that changed it. */
  #upgradeDraft() {
    const isOutdated = !this.#draft.started && this.#draft.version !== this.#book.version;
    if (isOutdated) this.#draft.version = this.#book.version;
    return isOutdated;
  }

  #switchTo(draft) {
    this.#draft = draft;
    this.#upgradeDraft();
    this.#keepDraft();
    this.#showStatus();
    dropSpareRoom();
    this.show().focusFirstEmpty();
  }

  #showStatus(...content) {
    this.#awaited = undefined;
    this.#status.className = "";
    fill(this.#status, content);
  }

  /** If another tab has saved the draft, move on from it, or warn if this tab has other values for it. */
  async #heedOtherTabs() {
    const saved = (await store.get("saved drafts"))?.find(({ id }) => id === this.#draft.id);
    if (!saved) return;
    whenLifted(() => {
      const draft = this.#draft;
      if (draft.id !== saved.id) return;
      if (this.#editedHere.has(draft.id) && draft.edit !== saved.edit) {
        draft.id = newId();
        this.#editedHere.add(draft.id);
        this.#keepDraft();
        const message = _("Another tab has saved this record with other values. Saving here adds these too.");
        this.#showStatus(notice("warning", message));
      } else {
        this.#draft = this.#draftAfter(draft);
        this.#upgradeDraft();
        this.show();
        this.#showStatus(notice("warning", _("Another tab has saved this record.")));
      }
      this.#status.scrollIntoView({ block: "center" });
    });
  }

  #noteKeystroke() {
    this.#countTime();
    // What was said of the last record keeps its room, or the form would jump.
    this.#status.className = "unsaid";
    this.#awaited = undefined;
    this.#draft.started = true;
    this.#draft.id ??= newId();
    this.#draft.edit = newId();
    this.#editedHere.add(this.#draft.id);
    this.#keepDraft();
  }

  /** Add the time since the last keystroke to the draft, by the monotonic clock, which nobody can set. */
  #countTime() {
    const now = performance.now() / 1000;
    const pause = now - (this.#lastKeystroke ?? now);
    this.#draft.seconds += Math.min(pause, LONGEST_PAUSE_SECONDS);
    this.#lastKeystroke = now;
  }

  #keepDraft() {
    // If this fails, so will saving, which says so.
    store.set("draft", this.#draft).catch(() => {});
  }

  async #save(values, skippedKeys) {
    if (!this.#draft.started && !this.#confirmRepeat()) return;
    this.#countTime();
    const draft = this.#draft;
    const source = { id: draft.id, edit: draft.edit };
    const stamp = {
      id: newId(),
      entered_at: new Date().toISOString(),
      entry_seconds: draft.seconds,
      proof: operator()?.proof,
    };
    const opinion = await opinionOn(values, this.#book, skippedKeys);
    const body = { ...stamp, shown_run: opinion?.run, ...draft.of?.body, shown: opinion?.shown, version: draft.version, values };
    const nextDraft = this.#draftAfter(draft);
    const isAwaited = needsServer(this.#book);
    try {
      const isNew = await store.enqueue(body, nextDraft, draft.of?.keys ?? [], source, onSaving(body.id, stamp.id, isAwaited));
      if (!isNew) return await this.#heedOtherTabs();
    } catch {
      return this.#showNotSaved();
    }
    this.#draft = nextDraft;
    if (!draft.of) this.#lastSaved = values;
    this.#lastKeystroke = undefined;
    this.#upgradeDraft();
    // The count of waiting records must be right by the time that this says "Saved".
    await this.#onsaved().catch(() => {});
    await new Promise(whenLifted);
    if (isAwaited) await this.#showAwaited(stamp.id);
    else this.#showSaved(opinion?.element);
  }

  /** Ask whether to save an untouched form, as a second tap on Save must not store carried-over values. */
  #confirmRepeat() {
    const hasText = [...this.#draft.typed.values()].some(Boolean);
    return hasText && confirm(_("Nothing has changed. Save these values as another record?"));
  }

  /** Return the draft that a correction set aside, or else a new one with the values that carry over. */
  #draftAfter({ version, typed, paused }) {
    if (paused) return paused;
    const carried = enteredFields(this.#book.specs[version]).filter((field) => field.carry_over);
    const texts = register?.withoutFixedValues(typed) ?? typed;
    return newDraft(this.#book.version, new Map(carried.map(({ key }) => [key, texts.get(key) ?? ""])));
  }

  async #showAwaited(save) {
    const element = h("div", {}, lateOpinion({}, this.#book));
    // The form stays where it is, so an answer with no room would grow off the top of the screen.
    const { targets } = this.#book.specs[this.#book.version];
    if (element.textContent) element.style.minHeight = `${Math.min(REMS_A_TARGET * targets.length, MOST_REMS)}rem`;
    this.#showSaved(element);
    this.#awaited = { save, element };
    // It may have come already.
    this.setLateAnswers(await lateAnswers());
  }

  #showSaved(opinion) {
    dropSpareRoom();
    this.#showStatus(h("p", { className: "notice" }, _("Saved on this device.")), opinion);
    this.show().focusFirstEmpty();
    if (opinion?.textContent) this.#status.scrollIntoView({ block: "center" });
  }

  #showNotSaved() {
    const message = _(
      "Not saved: this device's storage is full or closed. Your values are still here. " +
        "Free some space, then save again.",
    );
    this.#showStatus(h("p", { className: "notice error", role: "alert" }, message));
    this.#status.scrollIntoView({ block: "center" });
  }
}
