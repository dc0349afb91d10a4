// Loads the register of subjects for a book that uses it, and clears it whether or not that has loaded.

import { keepExtras } from "./extras.js";
import * as store from "./store.js";

/** The module `subjects/register.js`, once it has loaded. */
export let register;

let opened;

/** Bring the register up to date with the book and the device's records. The form need not wait for it. */
export function openRegister(book, lines) {
  opened = register || !book?.subjects ? register?.update(book, lines) : load().then(() => register.update(book, lines));
  return Promise.resolve(opened);
}

async function load() {
  register = await import("../subjects/register.js");
  keepExtras();
}

export async function fetchSubjects() {
  await opened;
  await register?.fetchChanges();
}

export function forgetSubjects() {
  register?.close();
  return store.set("subjects", undefined);
}
