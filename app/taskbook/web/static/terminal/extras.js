// The files that only some books need, such as those for a form's logic.

/** Have the service worker, if there is one, keep them for use with no network. Safe to repeat. */
export function keepExtras() {
  navigator.serviceWorker?.ready.then(({ active }) => active.postMessage("keep extras"));
}
