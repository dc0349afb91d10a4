// Sends the outbox. Only a receipt that names a record clears it; on any doubt it stays.

import { operator } from "./operator.js";
import * as store from "./store.js";

const BATCH_RECORDS = 100;
const BATCH_CHARACTERS = 300_000;
// A request may take this long, and longer by its size at the speed of a very poor link.
const PATIENCE_MS = 20_000;
const CHARACTERS_A_MS = 2;

export class Refused extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function post(path, body, token) {
  const text = JSON.stringify(body);
  const response = await fetch(`/api/v1/books/${store.slug}/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: text,
    redirect: "error",
    signal: AbortSignal.timeout(PATIENCE_MS + Math.ceil(text.length / CHARACTERS_A_MS)),
  });
  if (response.status === 413) throw new Refused(413, "Too large.");
  // A hotel's sign-in page fails here, or later for want of receipts.
  const reply = await response.json();
  if (response.ok) return reply;
  throw response.status < 500 && Array.isArray(reply.errors) ? new Refused(response.status, reply.detail) : new Error(response.statusText);
}

/** Send all that can be sent, then exchange news. `progress` hears of each batch's receipts. */
export async function sync(progress) {
  const device = await store.get("device");
  if (!device) return;
  for (let batch; (batch = nextBatch(await store.outbox())).length; ) {
    progress(await deliver(batch, device.token));
  }
  await makeContact(device.token);
}

/** New records go together. A correction goes alone, and only after what it corrects. */
function nextBatch(entries) {
  const [batch, earlier] = [[], new Set()];
  let size = 0;
  for (const entry of entries) {
    const ready = !entry.errors && !earlier.has(entry.body.id);
    earlier.add(entry.body.id);
    if (!ready) continue;
    if (entry.body.replaces) return batch.length ? batch : [entry];
    size += JSON.stringify(entry.body).length;
    if (batch.length && (size > BATCH_CHARACTERS || batch.length === BATCH_RECORDS)) break;
    batch.push(entry);
  }
  return batch;
}

async function deliver(batch, token) {
  const bodies = batch.map((entry) => entry.body);
  let receipts;
  try {
    ({ receipts } = bodies[0].replaces
      ? await post(`records/${bodies[0].id}/revisions`, bodies[0], token)
      : await post("records", { records: bodies, sent_at: new Date().toISOString() }, token));
  } catch (error) {
    if (!(error instanceof Refused) || [401, 429].includes(error.status)) throw error;
    // One record must not hold up the others, so find out which it is.
    if (batch.length > 1) return deliver(batch.slice(0, batch.length >> 1), token);
    receipts = [{ id: bodies[0].id, status: "refused", errors: [{ key: "", message: error.message }] }];
  }
  const STATUSES = ["stored", "repeated", "conflict", "refused"];
  if (!bodies.every(({ id }, at) => receipts?.[at]?.id === id && STATUSES.includes(receipts[at].status))) {
    throw new Error("The reply holds no receipts.");
  }
  await store.settle(batch.map(({ key }, at) => [key, receipts[at].status === "refused" && (receipts[at].errors ?? [])]));
  return receipts;
}

async function makeContact(token) {
  const [known, signedOut = [], entries] = await Promise.all([store.get("book"), store.get("signed out"), store.outbox()]);
  const call = {
    sent_at: new Date().toISOString(),
    waiting: entries.length,
    known_versions: Object.keys(known?.specs ?? {}).map(Number),
    proof: operator()?.proof,
    signed_out: signedOut.slice(0, 100),
  };
  const news = await post("contact", call, token);
  const specs = { ...known?.specs, ...news.specs };
  if (!specs[news.version]) throw new Error("The reply holds no spec.");
  await store.set("book", { ...news, specs });
  if (signedOut.length) {
    await store.set("signed out", (await store.get("signed out")).filter((proof) => !call.signed_out.includes(proof)));
  }
}
