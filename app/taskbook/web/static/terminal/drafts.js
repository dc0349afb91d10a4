// Drafts, and the ids of drafts and records.

/**
 * What is in the form. Devices store it, so its names are part of the store's format.
 * @typedef {object} Draft
 * @property {number} version The version of the spec.
 * @property {Map<string, string>} typed The text of each field, by key. `filling/answers.js` adds to it.
 * @property {number} seconds The time spent on it.
 * @property {boolean} started False until the operator types.
 * @property {string} [id] Names a started draft, so that two tabs which hold it save it once.
 * @property {string} [edit] Changes with every keystroke. Missing until the first.
 * @property {object} [of] For a correction or repair: `body`, the attributes to send again, and `keys`,
 *   the outbox entries that it replaces.
 * @property {object} [stored] For a correction: the record's values before it.
 * @property {string} [entered_at] For a correction or repair: when the record was entered.
 * @property {string} [remark] Why the record was refused or sent back.
 * @property {Draft} [paused] The draft to go back to after a correction or repair.
 */

export function newDraft(version, typed = new Map()) {
  return { version, typed, seconds: 0, started: false };
}

/** Return a random (version 4) UUID. `crypto.randomUUID` does not exist over plain HTTP. */
export function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  // These bits say which version and variant it is.
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** Return a draft and those set aside behind it, nearest first. */
export function stackOf(draft) {
  return draft ? [draft, ...stackOf(draft.paused)] : [];
}
