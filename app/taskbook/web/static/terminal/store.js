// What the device keeps: the outbox, and named values for each book, among them copies of sent records.
// Unsent records depend on this layout. Change it only by a new FORMAT with an upgrade step.

const FORMAT = 1;
const SAVED_DRAFTS_KEPT = 500;
// A copy is the value under [slug, COPY, its record's id, its key in the outbox].
const COPY = "sent";

/** The short name of the book, from the address /terminal/<slug>/. */
export const slug = location.pathname.split("/")[2];

let connection;

function connect() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("taskbook", FORMAT);
    request.onupgradeneeded = () => {
      const entries = request.result.createObjectStore("outbox", { keyPath: "key", autoIncrement: true });
      entries.createIndex("book", "book");
      request.result.createObjectStore("values");
    };
    request.onerror = () => reject(request.error);
    request.onsuccess = () => {
      request.result.onversionchange = () => request.result.close();
      resolve(request.result);
    };
  });
}

/**
 * Call `work` with both stores, { entries, values }, in one transaction.
 * Resolves once the data is on disk, with the result of any request that `work` returns.
 */
export async function transact(mode, work) {
  try {
    return await transactOnce(mode, work);
  } catch {
    // Browsers close the storage of a page that has been in the background.
    connection = undefined;
    return transactOnce(mode, work);
  }
}

/** Like `transact`, for work that matters more than the copies: they go if there is no room for it. */
async function transactAtAnyCost(work) {
  try {
    return await transact("readwrite", work);
  } catch (error) {
    if (error?.name !== "QuotaExceededError") throw error;
    await forgetCopies();
    return transact("readwrite", work);
  }
}

async function transactOnce(mode, work) {
  connection ??= connect();
  const db = await connection;
  return new Promise((resolve, reject) => {
    const tx = db.transaction(["outbox", "values"], mode, { durability: "strict" });
    let request;
    tx.oncomplete = () => resolve(request?.result);
    tx.onabort = () => reject(tx.error);
    try {
      request = work({ entries: tx.objectStore("outbox"), values: tx.objectStore("values") });
    } catch (error) {
      reject(error);
      tx.abort();
    }
  });
}

/** Return the value that this book keeps under a name, or undefined. */
export function get(name) {
  return transact("readonly", ({ values }) => values.get([slug, name]));
}

/** Keep a value for this book under a name. */
export function set(name, value) {
  return transact("readwrite", ({ values }) => values.put(value, [slug, name]));
}

/** Replace a kept value by what `revise` makes of it, in one step that no other tab can come between. */
export function change(name, revise) {
  return transact("readwrite", ({ values }) => changeIn(values, name, revise));
}

function changeIn(values, name, revise) {
  const request = values.get([slug, name]);
  request.onsuccess = () => values.put(revise(request.result), [slug, name]);
}

/** Return the entries, oldest first. Each is { key, book, body, errors }; the server is sent `body`. */
export function outbox() {
  return transact("readonly", ({ entries }) => entries.index("book").getAll(slug));
}

/**
 * Add a record to the outbox, remove the entries that it replaces, and keep the next draft.
 * It is one step, so that a crash can neither lose the record nor leave it to be saved again.
 * `source` is the { id, edit } of its draft. If another tab has saved that, do nothing and return false.
 * `changes` has, by name, a function as for `change` of each other value that goes with the record.
 */
export async function enqueue(body, nextDraft, replacedKeys, source, changes = {}) {
  let isNew;
  await transactAtAnyCost(({ entries, values }) => {
    const request = values.get([slug, "saved drafts"]);
    request.onsuccess = () => {
      const saved = request.result ?? [];
      isNew = !saved.some(({ id }) => id === source?.id);
      if (!isNew) return;
      try {
        for (const key of replacedKeys) entries.delete(key);
        entries.add({ book: slug, body });
        values.put(nextDraft, [slug, "draft"]);
        for (const [name, revise] of Object.entries(changes)) changeIn(values, name, revise);
        if (source?.id) values.put([...saved, source].slice(-SAVED_DRAFTS_KEPT), [slug, "saved drafts"]);
      } catch {
        request.transaction.abort();
      }
    };
  });
  return isNew;
}

/** Apply receipts, each as its entry with `errors`: mark one that has any as refused, make any other a copy. */
export function settle(outcomes) {
  const apply = (keepsCopies) =>
    transact("readwrite", ({ entries, values }) => {
      for (const { errors, ...entry } of outcomes) {
        if (errors) markRefused(entries, entry.key, errors);
        else entries.delete(entry.key);
        if (!errors && keepsCopies) values.put(entry, [slug, COPY, entry.body.id, entry.key]);
      }
    });
  // A full device must still be able to empty its outbox.
  return apply(true).catch(() => apply(false));
}

/** Return the keys of one record's copies, or of all. An array sorts after any id or number. */
export function copiesOf(id) {
  const start = id ? [slug, COPY, id] : [slug, COPY];
  return IDBKeyRange.bound(start, [...start, []]);
}

/** Return the ids of the records that have copies, or only this one if it has. */
export async function copiedIds(id) {
  const keys = await transact("readonly", ({ values }) => values.getAllKeys(copiesOf(id)));
  return [...new Set(keys.map((key) => key[2]))];
}

export function forgetCopies() {
  return transact("readwrite", ({ values }) => values.delete(copiesOf()));
}

/** Let every refused entry be sent again. */
export function retryRefused() {
  return transact("readwrite", ({ entries }) => {
    const request = entries.index("book").getAll(slug);
    request.onsuccess = () => {
      for (const { errors, ...entry } of request.result) if (errors) entries.put(entry);
    };
  });
}

/** Remove entries that the operator has given up. */
export function discard(keys) {
  return transact("readwrite", ({ entries }) => keys.forEach((key) => entries.delete(key)));
}

function markRefused(entries, key, errors) {
  const request = entries.get(key);
  request.onsuccess = () => {
    // It is gone if another tab has repaired it meanwhile.
    if (request.result) entries.put({ ...request.result, errors });
  };
}
