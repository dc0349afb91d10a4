// The device's copy of its past records and their replies, in a book that sends verdicts back.
// It is kept as { cursor, proof, records }. Each record has `read`, the digest of the reply last read.

import { operator } from "./operator.js";
import * as store from "./store.js";

/** Take a contact's news of past records, or with none forget them. `call` is what was sent. */
export function takeNews(news, call) {
  return store.change("history", (kept) => {
    if (!news) return undefined;
    // Another tab has moved the copy on meanwhile.
    if (JSON.stringify(kept?.cursor) !== JSON.stringify(call.cursor)) return kept;
    const before = new Map(kept?.records.map((record) => [record.id, record]));
    const byId = new Map(news.is_whole ? [] : before);
    for (const id of news.gone) byId.delete(id);
    for (const record of news.records) byId.set(record.id, { ...record, read: lastRead(before.get(record.id)) });
    const byLatestNews = (a, b) => b.changed_in - a.changed_in || new Date(b.entered_at) - new Date(a.entered_at);
    const records = [...byId.values()].sort(byLatestNews).slice(0, news.most_kept);
    return { cursor: news.cursor, proof: call.proof, records };
  });
}

/** Return what a record's `read` becomes when news of it arrives. `earlier` is the copy so far, if any. */
function lastRead(earlier) {
  // An unmarked reply may have been acted on, so it stays new even if it goes: false is no digest.
  return earlier && isUnread(earlier) ? false : (earlier?.read ?? null);
}

/** Return the past records. Someone who has just signed in may be an expert, so must wait for a contact. */
export async function pastRecords() {
  const kept = await store.get("history");
  const signedIn = operator();
  return kept && (!signedIn || signedIn.proof === kept.proof) ? kept.records : [];
}

/** Return true if a record's reply has come, changed or gone since the operator read it. */
export function isUnread({ reply, read }) {
  return !reply.is_withheld && reply.digest !== read;
}

/** Note that these records' replies have been read as they are here, whatever has come since. */
export function markRead(records) {
  const digests = new Map(records.map(({ id, reply }) => [id, reply.digest]));
  const marked = (record) => (digests.has(record.id) ? { ...record, read: digests.get(record.id) } : record);
  return store.change("history", (kept) => kept && { ...kept, records: kept.records.map(marked) });
}
