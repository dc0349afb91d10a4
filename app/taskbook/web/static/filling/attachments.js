// The lists and pictures of a book's form. Each is fetched once, and kept on the device by its digest.

import * as store from "../terminal/store.js";
import { timeoutSignal } from "../terminal/timeout.js";

const PATIENCE_MS = 600_000;
// The digests of all that the device keeps.
const INDEX = "attachments";
const LIST = /\.(csv|geojson|xml)$/i;
const PICTURE = /\.(jpe?g|png|gif|webp|svg|bmp|avif)$/i;

const storedAs = (digest) => `attachment ${digest}`;
// By digest: a list's rows, or a picture's Blob.
const inHand = new Map();
let isFetching = false;

/** Return the [name, digest] pairs of the attachments that a form uses. A missing one has no digest. */
export function usedBy(spec) {
  return Object.entries(spec.attachments ?? {}).filter(([name]) => LIST.test(name) || PICTURE.test(name));
}

/** Return the name by which expressions know a list, or undefined for any other file. */
export function listNameOf(fileName) {
  return LIST.test(fileName) ? fileName.replace(LIST, "") : undefined;
}

/** Return the { lists, files } of a spec that the device has in hand. */
export function attachmentsOf(spec) {
  const held = usedBy(spec).filter(([, digest]) => inHand.has(digest));
  const lists = held.filter(([name]) => listNameOf(name)).map(([name, digest]) => [listNameOf(name), inHand.get(digest)]);
  return { lists: Object.fromEntries(lists), files: new Map(held.map(([name, digest]) => [name, inHand.get(digest)])) };
}

/** Take in hand those of a book's attachments that the device keeps. */
export async function openAttachments(book) {
  for (const [name, digest] of Object.values(book.specs).flatMap(usedBy)) {
    const kept = digest && !inHand.has(digest) && (await store.get(storedAs(digest)));
    if (kept && !inHand.has(digest)) inHand.set(digest, unpacked(name, kept));
  }
}

function unpacked(name, kept) {
  return Array.isArray(kept) ? kept : new Blob([kept], { type: /\.svg$/i.test(name) ? "image/svg+xml" : "" });
}

/** Fetch the attachments that these versions lack, and forget all others. `onarrival` hears of each. */
export async function keepAttachments(book, versions, onarrival) {
  if (isFetching) return;
  isFetching = true;
  try {
    const wanted = versions.flatMap((version) => usedBy(book.specs[version] ?? {}).map(([name, digest]) => ({ version, name, digest })));
    const digests = wanted.map(({ digest }) => digest);
    const kept = (await store.get(INDEX)) ?? [];
    for (const digest of kept.filter((digest) => !digests.includes(digest))) await forget(digest);
    for (const file of wanted.filter(({ digest }) => digest && !kept.includes(digest))) {
      // One that fails holds up no other, and the next contact tries it again.
      await download(file).then(onarrival, () => {});
    }
  } finally {
    isFetching = false;
  }
}

async function forget(digest) {
  inHand.delete(digest);
  await store.change(INDEX, (kept = []) => kept.filter((other) => other !== digest));
  await store.set(storedAs(digest), undefined);
}

async function download({ version, name, digest }) {
  const { token } = await store.get("device");
  const response = await fetch(`/api/v1/books/${store.slug}/attachment?${new URLSearchParams({ version, name })}`, {
    headers: { Authorization: `Bearer ${token}` },
    signal: timeoutSignal(PATIENCE_MS),
  });
  // A hotel's sign-in page must not be kept for a picture.
  if (response.headers.get("Taskbook-Digest") !== digest) throw new Error("The reply is not the attachment.");
  await store.set(storedAs(digest), await (listNameOf(name) ? response.json() : response.arrayBuffer()));
  await store.change(INDEX, (kept = []) => [...kept, digest]);
}
