// The device's copy of the register of subjects, and keeping it in step with the server.
// It is stored under "subjects" as { cursor, isWhole, byId }. Each subject is
// { name, doubles, display, values, visit }, of which only the name is always there.

import * as store from "../terminal/store.js";
import { post } from "../terminal/sync.js";

// How many subjects to ask for at once. A part that does not arrive is asked for in smaller ones.
const LARGEST_PART = 2000;
const SMALLEST_PART = 25;

const byName = new Intl.Collator(undefined, { numeric: true });

/** Return the form in which names that differ only in case or spacing are equal, as on the server. */
export const folded = (text) => text.trim().replace(/\s+/g, " ").toUpperCase().toLowerCase();

/** Return a text as it is searched: folded, and without accents. */
const searchable = (text) => folded(text).normalize("NFKD").replace(/[\u0300-\u036f]/g, "");

export class Copy {
  #scope;
  #kept;
  #byFoldedName = new Map();
  // Each subject with the text to search, in order of name. It is made at the first search.
  #index;
  #partSize = LARGEST_PART;
  #isFetching = false;
  #isClosed = false;

  /** Return the stored copy of this scope, which is empty if the device has none. */
  static async open(scope) {
    const copy = new Copy();
    copy.#scope = scope;
    const kept = await store.get("subjects");
    if (kept?.cursor.scope === scope) copy.#take(kept);
    return copy;
  }

  /** False until every subject has arrived, so that one which is not found may still be known. */
  get isWhole() {
    return Boolean(this.#kept?.isWhole);
  }

  /** Forget the subjects, and store nothing that is still on its way. */
  close() {
    this.#isClosed = true;
    this.#take(undefined);
  }

  /** Return the subject that goes by this name, or undefined. */
  find(name) {
    return this.#byFoldedName.get(folded(name));
  }

  /** Return at most `count` subjects that hold every word of the text. Those that start with it come first. */
  search(text, count) {
    this.#index ??= [...(this.#kept?.byId.values() ?? [])]
      .sort((a, b) => byName.compare(a.name, b.name))
      .map((subject) => ({ subject, text: searchable([subject.name, subject.display ?? "", ...(subject.doubles ?? [])].join(" ")) }));
    const wanted = searchable(text);
    const words = wanted.split(" ");
    const starting = [];
    const others = [];
    for (const { subject, text } of this.#index) {
      if (text.startsWith(wanted)) starting.push(subject);
      else if (others.length < count && words.every((word) => text.includes(word))) others.push(subject);
      if (starting.length === count) break;
    }
    return [...starting, ...others].slice(0, count);
  }

  /** Fetch what has changed, calling `onchange` after each part. After a failure, the next call goes on from there. */
  async fetch(token, onchange) {
    if (this.#isFetching) return;
    this.#isFetching = true;
    try {
      while (await this.#fetchPart(token, onchange)) this.#partSize = Math.min(2 * this.#partSize, LARGEST_PART);
    } catch {
      this.#partSize = Math.max(Math.floor(this.#partSize / 4), SMALLEST_PART);
    } finally {
      this.#isFetching = false;
    }
  }

  /** Fetch and store one part. Return true if another follows. */
  async #fetchPart(token, onchange) {
    const cursor = this.#kept?.cursor;
    const news = await post("contact/subjects", { cursor, limit: this.#partSize }, token);
    // If the scope has changed, the next contact says so.
    if (this.#isClosed || news.cursor?.scope !== this.#scope) return false;
    if (!news.is_fresh && this.isWhole && !Object.keys(news.subjects).length) return false;
    let stored;
    await store.change("subjects", (kept) => {
      const hasMovedOn = JSON.stringify(kept?.cursor) !== JSON.stringify(cursor);
      // Another tab may have fetched it meanwhile.
      const isTaken = this.#isClosed || (hasMovedOn && !news.is_fresh);
      stored = isTaken ? kept : withNews(kept, news);
      return stored;
    });
    if (this.#isClosed) return false;
    this.#take(stored?.cursor.scope === this.#scope ? stored : undefined);
    onchange();
    return news.has_more;
  }

  #take(kept) {
    this.#kept = kept;
    this.#index = undefined;
    this.#byFoldedName = new Map();
    for (const subject of kept?.byId.values() ?? []) {
      for (const name of [subject.name, ...(subject.doubles ?? [])]) this.#byFoldedName.set(folded(name), subject);
    }
  }
}

function withNews(kept, news) {
  const byId = news.is_fresh ? new Map() : kept.byId;
  for (const [id, subject] of Object.entries(news.subjects)) {
    if (subject.name) byId.set(id, subject);
    else byId.delete(id);
  }
  return { cursor: news.cursor, isWhole: !news.has_more, byId };
}
