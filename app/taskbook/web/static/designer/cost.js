// What a number of parameters will cost in records.

import { fill } from "../dom.js";

// The labelled records that n parameters need for a provisional model, and for a full one.
const kKolmogorov = (n) => (2 * n + 1) ** 2;
const kDense = (n) => (2 * n + 1) * (3 * n * n + n + 1);
const count = (number) => number.toLocaleString("en");

/** Fill in the card of what the book will take. */
export function showCost(n) {
  const nextK = kDense(n + 1);
  const texts = {
    n,
    "k-kolmogorov": n ? count(kKolmogorov(n)) : "–",
    "k-dense": n ? count(kDense(n)) : "–",
    "one-more": n
      ? `One more parameter would raise K by ${count(nextK - kDense(n))}, to ${count(nextK)}.`
      : "With no parameter, the book collects records and trains no model. Open a field to make it one.",
  };
  for (const [id, text] of Object.entries(texts)) fill(document.getElementById(id), text);
}
