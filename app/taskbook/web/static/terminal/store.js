// What the device keeps: the outbox, and a few named values for each book.
// Records in the field depend on this layout. Change it only by a new FORMAT with an upgrade step.

const FORMAT = 1;

export const slug = location.pathname.split("/")[2];

let connection;

function connect() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("taskbook", FORMAT);
    request.onupgradeneeded = () => {
      request.result.createObjectStore("outbox", { keyPath: "key", autoIncrement: true }).createIndex("book", "book");
      request.result.createObjectStore("values");
    };
    request.onerror = () => reject(request.error);
    request.onsuccess = () => {
      request.result.onversionchange = () => request.result.close();
      resolve(request.result);
    };
  });
}

/** Resolves, with the result of any request that `work` returns, once the data is on disk. */
async function transact(mode, work) {
  const attempt = async () => {
    const db = await (connection ??= connect());
    return new Promise((resolve, reject) => {
      const tx = db.transaction(["outbox", "values"], mode, { durability: "strict" });
      let request;
      tx.oncomplete = () => resolve(request?.result);
      tx.onabort = () => reject(tx.error);
      try {
        request = work(tx.objectStore("outbox"), tx.objectStore("values"));
      } catch (error) {
        reject(error);
        tx.abort();
      }
    });
  };
  // Browsers close the storage of a page that has been in the background.
  return attempt().catch(() => {
    connection = undefined;
    return attempt();
  });
}

export const get = (name) => transact("readonly", (_, values) => values.get([slug, name]));

export const set = (name, value) => transact("readwrite", (_, values) => values.put(value, [slug, name]));

/** Oldest first. An entry is { key, book, body, errors }, `body` being what the server is sent. */
export const outbox = () => transact("readonly", (entries) => entries.index("book").getAll(slug));

/** In one step, so that a crash can neither lose the record nor leave it to be saved again. */
export function enqueue(body, nextDraft, replacedKeys) {
  return transact("readwrite", (entries, values) => {
    for (const key of replacedKeys) entries.delete(key);
    entries.add({ book: slug, body });
    values.put(nextDraft, [slug, "draft"]);
  });
}

/** Takes [key, errors] pairs. Without errors the entry has its receipt, and is forgotten. */
export function settle(outcomes) {
  return transact("readwrite", (entries) => {
    for (const [key, errors] of outcomes) {
      if (!errors) entries.delete(key);
      // Another tab may have repaired it meanwhile.
      else entries.get(key).onsuccess = ({ target: { result } }) => result && entries.put({ ...result, errors });
    }
  });
}
