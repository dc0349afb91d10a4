// The files that only some books need, such as those for a form's logic.

import { filling, isPlain, prepare } from "../spec.js";

/** Have the service worker, if there is one, keep them for use with no network. Safe to repeat. */
export function keepExtras() {
  navigator.serviceWorker?.ready.then(({ active }) => active.postMessage("keep extras"));
}

/** Load all that a book's forms need. Return false if a script could not be loaded. */
export async function loadExtras(book) {
  const specs = Object.values(book?.specs ?? {});
  if (specs.every(isPlain)) return true;
  try {
    await Promise.all(specs.map(prepare));
  } catch {
    return false;
  }
  keepExtras();
  await filling.openAttachments(book);
  return true;
}
