// Copies of sent records, kept for some weeks in case the server is restored from a backup.
// Each is its outbox entry, with `kept_at` by the server's clock, and `resent` if a restore called for that.

import * as store from "./store.js";

const HOUR_MS = 3_600_000;
const KEPT_MS = 6 * 7 * 24 * HOUR_MS;
const CHECKED_AT_ONCE = 500;
const ROOM_CHARACTERS = 50_000_000;
const SHARE_OF_QUOTA = 0.1;
// No picture can be read from this, so the server stores the record without it, even if one is required.
const NO_PHOTO = "data:image/jpeg;base64,/9j/";
// A file is { name, data }. So could a repeat's row be, but not with a text as long as this.
const SMALL_FILE_CHARACTERS = 100_000;

let trimmedAt = 0;

/**
 * Ask about the copies of these records. Forget those that are gone, and put back in the outbox
 * what a restore has lost. Return true if there is any of that.
 */
export async function checkCopies(ids, ask) {
  const gone = new Set();
  const lacking = new Set();
  let restoredAt;
  for (let start = 0; start < ids.length; start += CHECKED_AT_ONCE) {
    const reply = await ask(ids.slice(start, start + CHECKED_AT_ONCE));
    for (const id of reply.gone) gone.add(id);
    for (const id of reply.lacking) lacking.add(id);
    restoredAt = reply.restored_at;
  }
  if (!gone.size && !restoredAt) return false;
  let anyLost = false;
  const revise = (copy, sendAgain) => {
    const { id, replaces, read_at } = copy.body;
    if (gone.has(id)) return undefined;
    const mayBeLost = lacking.has(id) || (replaces && new Date(read_at ?? 0) < new Date(restoredAt ?? 0));
    if (!mayBeLost || copy.resent === restoredAt) return copy;
    anyLost = true;
    sendAgain({ ...copy, resent: restoredAt });
    return undefined;
  };
  await reviseCopies(revise, ids.length === 1 ? ids[0] : undefined);
  return anyLost;
}

/** About once an hour, forget old copies, and the oldest photos beyond the room. `now` is the server's time. */
export async function trimCopies(now) {
  const nowMs = Date.parse(now);
  if (Math.abs(nowMs - trimmedAt) < HOUR_MS) return;
  trimmedAt = nowMs;
  const sizes = new Map();
  await reviseCopies((copy) => {
    if (nowMs - copy.kept_at > KEPT_MS) return undefined;
    sizes.set(copy.key, JSON.stringify(copy).length);
    return copy.kept_at ? copy : { ...copy, kept_at: nowMs };
  });
  const { quota = Infinity } = (await navigator.storage?.estimate?.()) ?? {};
  let room = Math.min(ROOM_CHARACTERS, quota * SHARE_OF_QUOTA);
  const newestFirst = [...sizes.keys()].sort((a, b) => b - a);
  const beyondRoom = new Set(newestFirst.filter((key) => (room -= sizes.get(key)) < 0));
  // A correction stays as it was sent, as that is how the server knows it again.
  const trimmed = (copy) => (beyondRoom.has(copy.key) && !copy.body.replaces ? withoutFiles(copy) : copy);
  if (beyondRoom.size) await reviseCopies(trimmed);
}

/**
 * Replace each copy, of one record or of all, by what `revise` returns. With undefined it goes.
 * `revise` also gets a function that puts an entry back in its old place in the outbox.
 */
function reviseCopies(revise, id) {
  return store.transact("readwrite", ({ entries, values }) => {
    values.openCursor(store.copiesOf(id)).onsuccess = ({ target: { result: cursor } }) => {
      if (!cursor) return;
      const copy = cursor.value;
      const revised = revise(copy, (entry) => entries.put(entry));
      if (!revised) cursor.delete();
      else if (revised !== copy) cursor.update(revised);
      cursor.continue();
    };
  });
}

function withoutFiles(copy) {
  const lighten = (_, value) => {
    if (typeof value === "string") return /^data:image\/\w+;base64,/.test(value) ? NO_PHOTO : value;
    return value?.name && value.data?.length > SMALL_FILE_CHARACTERS ? value.name : value;
  };
  return JSON.parse(JSON.stringify(copy, lighten));
}
