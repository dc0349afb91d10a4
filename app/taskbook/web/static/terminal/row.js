// One field on the entry form: its label, its kind's control, and any message about what is typed.
//
// A message is given its room by the keystroke that causes it, and only a keystroke takes that room back.
// Leaving the field only makes it visible, because the tap that leaves it is on its way to something below.

import { button, fill, h } from "../dom.js";
import { holdingStill, steadily } from "./steady.js";
import { _ } from "./text.js";

export class FieldRow {
  /** False until the operator has left the field or tried to save: nobody is scolded while typing. */
  touched;
  /** While the control is finding its value, a promise that resolves when that ends, however it ends. */
  pending;
  #endPending;
  #typed;
  #onchange;
  #face;
  #id;
  #input;
  #controls = [];
  // The text that the control shows.
  #controlText;
  #message;
  // What the message was last drawn from.
  #drawnFrom;
  #confirmBox = h("input", { type: "checkbox" });
  #confirmation;
  #problemCode;
  #isUnusual = false;

  /**
   * The row writes its text to `typed`, the form's Map by key, and then calls `onchange`.
   * That is told whether the operator made the change, or the control did by finding a value.
   * `face` stands in for the field's label, help, control and messages, where a form's logic changes them.
   */
  constructor(field, id, typed, onchange, face = field) {
    this.field = field;
    this.section = field.section;
    this.#face = face;
    this.#id = id;
    this.#typed = typed;
    this.#onchange = onchange;
    this.touched = Boolean(this.text);
    this.#confirmation = h("label", { className: "check problem" }, this.#confirmBox, field.confirmationText);
    this.#message = h("div", { id: `${id}-message`, className: "message", "aria-live": "polite" });
    const { helpText, hint, label } = face;
    const guide = (helpText || hint) && h("small", { id: `${id}-hint`, className: "guide" }, helpText, helpText && hint && "\n", hint);
    this.element = face.isGroup
      ? h("fieldset", { className: "field" }, h("legend", {}, label), guide, this.#message)
      : h("div", { className: "field" }, h("label", { htmlFor: id }, label), guide, this.#message);
    this.element.addEventListener("focusout", () => this.#leave());
    this.element.addEventListener("input", (event) => this.#closeGap(event));
    this.redrawControl();
  }

  redrawControl() {
    const id = this.#id;
    const control = this.#face.control({
      id,
      text: this.text,
      change: (text) => this.#setText(text, { byOperator: true }),
      attempt: (work, show) => this.#attempt(work, show),
    });
    for (const old of this.#controls) old.remove();
    this.#controls = [control].flat(Infinity).filter(Boolean);
    this.#controlText = this.text;
    this.element.firstChild.after(...this.#controls);
    this.#input = this.element.querySelector(":is(input, select, textarea):not(.message *)");
    this.#input?.setAttribute("aria-describedby", `${id}-hint ${id}-message`);
  }

  /** Replace the field's text, as if the operator had typed it. */
  enter(text) {
    this.#setText(text, { byOperator: true });
    this.redrawControl();
  }

  /** False if it only shows something. */
  get takesInput() {
    return Boolean(this.#input);
  }

  get text() {
    return this.#typed.get(this.field.key) ?? "";
  }

  get isShown() {
    return !this.element.hidden;
  }

  /** True if the field has a problem, an unusual value that is not confirmed, or a value that never came. */
  get blocksSaving() {
    if (!this.isShown) return false;
    return this.#isUnfinished || Boolean(this.#problemCode) || (this.#isUnusual && !this.#confirmBox.checked);
  }

  /** The key that marks an attempt in `typed`, so that a draft which is opened again still knows of it. */
  get #unfinishedKey() {
    return `${this.field.key}\nunfinished`;
  }

  get #isUnfinished() {
    return this.#typed.has(this.#unfinishedKey);
  }

  /** Focus on what the message asks for, if anything, or else on the control. */
  focus() {
    if (this.#isUnfinished || !this.#input) return this.#message.scrollIntoView({ block: "center" });
    if (this.touched && this.#confirmation.isConnected) return this.#confirmBox.focus();
    const chosenButton = this.element.querySelector(".options :checked");
    (chosenButton ?? this.#input).focus();
  }

  /** Show what the form has made of the field's text: its value, or the code of its problem. */
  update({ value, problem, isShown }) {
    this.#problemCode = problem;
    this.#isUnusual = value !== undefined && this.field.isUnusual(value);
    if (isShown !== this.isShown) this.element.hidden = !isShown;
    if (this.text !== this.#controlText) this.redrawControl();
    this.#showMessage();
  }

  #setText(text, cause) {
    this.#stopWaiting();
    this.#typed.delete(this.#unfinishedKey);
    this.#typed.set(this.field.key, text);
    this.#controlText = text;
    this.#confirmBox.checked = false;
    this.#onchange(cause);
  }

  /** Wait for `work`, a promise of the field's text. Anything that the operator enters meanwhile wins. */
  async #attempt(work, show) {
    this.#stopWaiting();
    const pending = new Promise((resolve) => (this.#endPending = resolve));
    this.pending = pending;
    this.#typed.set(this.#unfinishedKey, "");
    this.#onchange({ byOperator: true });
    const text = await work.catch(() => undefined);
    steadily(() => {
      if (this.pending !== pending || !this.element.isConnected) return;
      if (text === undefined) {
        this.#stopWaiting();
        return this.#showMessage();
      }
      show(text);
      this.#setText(text, { byOperator: false });
    });
  }

  #stopWaiting() {
    this.#endPending?.();
    this.pending = undefined;
  }

  /** Give up the room of a message that typing has mended, such as "too low" for the 1 of 15. */
  #closeGap({ inputType }) {
    const isTyping = Boolean(inputType);
    if (isTyping) holdingStill(() => (this.#message.style.minHeight = ""));
  }

  #leave() {
    if (!this.text) return;
    this.touched = true;
    this.#showMessage();
  }

  #showMessage() {
    // An empty field is not yet missed, and needs no room.
    const code = this.touched || this.text ? this.#problemCode : undefined;
    const inputs = JSON.stringify([this.#isUnfinished, Boolean(this.pending), code && [this.text, this.#face.explain(code, this.text)], this.#isUnusual]);
    // Drawing it again would take the focus, or a press, from what is in it.
    if (inputs !== this.#drawnFrom) {
      this.#message.style.minHeight = `${this.#message.getBoundingClientRect().height}px`;
      fill(this.#message, this.#messageContent(code));
    }
    this.#drawnFrom = inputs;
    this.#message.classList.toggle("unsaid", !this.touched && !this.#isUnfinished);
    this.#input?.setAttribute("aria-invalid", this.touched && Boolean(code));
  }

  #messageContent(code) {
    const { field } = this;
    if (this.#isUnfinished) {
      // Both texts take their room at once, so that a failure moves nothing.
      const working = h("span", { className: this.pending ? "muted" : "muted unsaid" }, field.workingText);
      const failure = h("span", { className: this.pending ? "problem unsaid" : "problem" }, field.failureText);
      const giveUp = button(_("Go on without it"), () => this.#setText(this.text, { byOperator: true }), "small");
      return [h("div", { className: "stacked" }, working, failure), giveUp];
    }
    if (code) return [h("span", { className: "problem" }, this.#face.explain(code, this.text)), this.#input && field.remedies(code, this.#input)];
    return this.#isUnusual && this.#confirmation;
  }
}
