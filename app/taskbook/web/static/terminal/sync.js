// Sends the outbox. Only a receipt that names a record clears it; on any doubt it stays.

import { takeNews } from "./history.js";
import { collect } from "./late-answers.js";
import { operator } from "./operator.js";
import * as store from "./store.js";
import { forgetSubjects } from "./subjects.js";
import { timeoutSignal } from "./timeout.js";

const BATCH_RECORDS = 100;
const BATCH_CHARACTERS = 300_000;
const SIGN_OUTS_A_CONTACT = 100;
// A request may take this long, and longer by its size at the speed of a very poor link.
const TIMEOUT_MS = 20_000;
const CHARACTERS_A_MS = 2;
const RECEIPT_STATUSES = ["stored", "repeated", "conflict", "refused"];

export const UNAUTHORISED = 401;
const TOO_LARGE = 413;
const TOO_MANY_REQUESTS = 429;
const SERVER_ERROR = 500;

/** The server understood a request and said no. Any other error may be the network's. */
export class Refused extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Post JSON to a path of the book's API, and return the reply. */
export async function post(path, body, token) {
  const text = JSON.stringify(body);
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(`/api/v1/books/${store.slug}/${path}`, {
    method: "POST",
    headers,
    body: text,
    redirect: "error",
    signal: timeoutSignal(TIMEOUT_MS + Math.ceil(text.length / CHARACTERS_A_MS)),
  });
  if (response.status === TOO_LARGE) throw new Refused(TOO_LARGE, "Too large.");
  // A hotel's sign-in page fails here, or later for want of receipts.
  const reply = await response.json();
  if (response.ok) return reply;
  const isRefusal = response.status < SERVER_ERROR && Array.isArray(reply.errors);
  throw isRefusal ? new Refused(response.status, reply.detail) : new Error(response.statusText);
}

/**
 * Send all that can be sent, then exchange news. `onreceipts` hears of each batch's receipts.
 * Return true if the server has records whose answers are still to come.
 */
export async function sync(onreceipts) {
  const device = await store.get("device");
  if (!device) return false;
  await sendOutbox(device.token, onreceipts);
  const { recheck, as_of } = await makeContact(device.token);
  if (recheck !== (await store.get("checked"))) {
    const anyLost = await checkCopies(device.token);
    await store.set("checked", recheck);
    if (anyLost) return sync(onreceipts);
  }
  if (copies || (await store.copiedIds()).length) loadCopies().then(() => copies.trimCopies(as_of)).catch(() => {});
  // If only this fails, the records are safe, and it is tried again like an answer that is not ready.
  return collect((records) => post("contact/answers", { records }, device.token)).catch(() => true);
}

// The module `copies.js`, which is loaded once there are any.
let copies;
let loads = 0;

async function loadCopies() {
  // A browser never tries again an address that has failed.
  copies ??= await import(`./copies.js?try=${++loads}`);
}

/** Check the copies of one record, or of all. Return true if some are to be sent again. */
async function checkCopies(token, id) {
  const ids = await store.copiedIds(id);
  if (!ids.length) return false;
  await loadCopies();
  return copies.checkCopies(ids, (records) => post("contact/copies", { records }, token));
}

async function sendOutbox(token, onreceipts) {
  const checkedIds = new Set();
  for (;;) {
    const batch = nextBatch(await store.outbox());
    if (!batch.length) return;
    const [{ body }] = batch;
    if (body.replaces && !checkedIds.has(body.id)) {
      // A restore may have lost what this corrects, which must then go first.
      checkedIds.add(body.id);
      if (await checkCopies(token, body.id)) continue;
    }
    if (body.replaces) body.read_at ??= await store.get("read at");
    onreceipts(await deliver(batch, token));
  }
}

/** Return true if the server ended this device's token. It may only have been restored to before that. */
export async function wasRevoked() {
  const { token } = await store.get("device");
  return (await post("contact/standing", { token })).was_revoked;
}

/** Return the entries to send next. New records go together; a correction, alone and after its record. */
function nextBatch(entries) {
  const batch = [];
  const earlierIds = new Set();
  let characters = 0;
  for (const entry of entries) {
    const isReady = !entry.errors && !earlierIds.has(entry.body.id);
    earlierIds.add(entry.body.id);
    if (!isReady) continue;
    if (entry.body.replaces) return batch.length ? batch : [entry];
    characters += JSON.stringify(entry.body).length;
    const isFull = characters > BATCH_CHARACTERS || batch.length === BATCH_RECORDS;
    if (batch.length && isFull) break;
    batch.push(entry);
  }
  return batch;
}

/** Send a batch, or its first part if the whole is refused. Settle what was sent, and return the receipts. */
async function deliver(batch, token) {
  const bodies = batch.map((entry) => entry.body);
  let receipts;
  try {
    receipts = (await postRecords(bodies, token)).receipts;
  } catch (error) {
    if (!blamesTheRecords(error)) throw error;
    // One record must not hold up the others, so find out which it is.
    if (batch.length > 1) return deliver(batch.slice(0, Math.floor(batch.length / 2)), token);
    receipts = [{ id: bodies[0].id, status: "refused", errors: [{ key: "", message: error.message }] }];
  }
  if (!bodies.every((body, position) => isReceiptFor(body, receipts?.[position]))) {
    throw new Error("The reply holds no receipts.");
  }
  await store.settle(batch.map((entry, position) => ({ ...entry, errors: errorsOf(receipts[position]) })));
  return receipts;
}

function postRecords(bodies, token) {
  const [first] = bodies;
  if (first.replaces) return post(`records/${first.id}/revisions`, first, token);
  return post("records", { records: bodies, sent_at: new Date().toISOString() }, token);
}

function blamesTheRecords(error) {
  return error instanceof Refused && ![UNAUTHORISED, TOO_MANY_REQUESTS].includes(error.status);
}

function isReceiptFor(body, receipt) {
  return receipt?.id === body.id && RECEIPT_STATUSES.includes(receipt.status);
}

/** Return the list of a refused record's errors, or null if the server has the record. */
function errorsOf(receipt) {
  if (receipt.status !== "refused") return null;
  return receipt.errors ?? [];
}

/** Tell the server how this terminal stands, and keep and return the book's news, with any new specs. */
async function makeContact(token) {
  const book = await store.get("book");
  const signedOut = ((await store.get("signed out")) ?? []).slice(0, SIGN_OUTS_A_CONTACT);
  const entries = await store.outbox();
  const report = {
    sent_at: new Date().toISOString(),
    waiting: entries.length,
    known_versions: Object.keys(book?.specs ?? {}).map(Number),
    proof: operator()?.proof,
    signed_out: signedOut,
    cursor: (await store.get("history"))?.cursor,
  };
  const { history, ...news } = await post("contact", report, token);
  const specs = { ...book?.specs, ...news.specs };
  if (!specs[news.version]) throw new Error("The reply holds no spec.");
  if (book?.subjects?.scope !== news.subjects?.scope) await forgetSubjects();
  await store.set("book", { ...news, specs, keepsHistory: Boolean(history) });
  await store.set("read at", news.as_of);
  await takeNews(history, report);
  if (signedOut.length) {
    // Read again, as someone else may have signed out during the request.
    const proofs = await store.get("signed out");
    await store.set("signed out", proofs.filter((proof) => !signedOut.includes(proof)));
  }
  return news;
}
