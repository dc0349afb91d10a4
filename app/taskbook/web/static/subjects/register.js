// The register of subjects on a terminal. It is loaded only for a book whose admin lets phones hold some of it.

import { h } from "../dom.js";
import { steadily } from "../terminal/steady.js";
import * as store from "../terminal/store.js";
import { Copy } from "./copy.js";
import { takenBack } from "./fixed-values.js";
import { Picker } from "./picker.js";
import { listenForScanner } from "./wedge.js";

// What the picker reads: the open `copy` if there is one, the `book`, and the device's own `lines`.
const source = { lines: [] };
let scope;
let opening;
let picker;
let attachedTo;

document.head.append(h("link", { rel: "stylesheet", href: new URL("register.css", import.meta.url).href }));
listenForScanner(
  () => picker?.snapshot(),
  (...scan) => picker?.takeScan(...scan),
);

const refresh = () => steadily(() => picker?.refresh());

/** Take the book's latest news, and the device's own records. A copy of another scope is closed. */
export async function update(book, lines) {
  if (book?.subjects?.scope !== scope) {
    close();
    scope = book?.subjects?.scope;
    const opened = scope && Copy.open(scope).then((copy) => opening === opened && (source.copy = copy));
    opening = opened;
  }
  Object.assign(source, { book, lines });
  await opening;
  refresh();
}

/** Forget the copy that is in memory. */
export function close() {
  source.copy?.close();
  source.copy = undefined;
  scope = undefined;
  opening = undefined;
}

/** Fetch what has changed in the register. */
export async function fetchChanges() {
  const device = await store.get("device");
  await source.copy?.fetch(device.token, refresh);
}

/** Give a form's box for the subject its picker. Safe to repeat. */
export function attach(form, spec, draft) {
  if (form === attachedTo) return;
  const row = source.book?.subjects && form.rowOf(source.book.subjects.subject_key);
  attachedTo = row ? form : undefined;
  picker = row ? new Picker(form, row, spec, draft, source) : undefined;
}

/** Return a draft's texts less its subject's fixed values, which must not carry over to another subject. */
export function withoutFixedValues(typed) {
  return new Map([...typed, ...takenBack(typed)]);
}
