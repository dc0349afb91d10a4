// Cuts a note into terms, and hashes them: the twin of `spec/words.py`, which says how.

export const MOST_TERMS = 128;
const HASH_BITS = 24;
const CRC_POLYNOMIAL = 0xedb88320;

const IGNORED = /[\u00ad\u200c\u200d\ufe00-\ufe0f\u05b0-\u05bd\u0640\u064b-\u0652]/g;
const IDEOGRAPH = /[\u3005\u3400-\u9fff\uf900-\ufaff\u{20000}-\u{3ffff}]/u;
const UNSPACED_LETTER = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff]/;
const UNIT = /[iu]m*|w[wm]*/g;

function sortOf(character) {
  if (/\p{M}/u.test(character)) return "m";
  if (!/[\p{L}\p{N}]/u.test(character)) return " -'’\u200b".includes(character) ? " " : ".";
  if (IDEOGRAPH.test(character)) return "i";
  return UNSPACED_LETTER.test(character) ? "u" : "w";
}

const folded = (word) => word.toUpperCase().toLowerCase().replaceAll("i\u0307", "i").normalize("NFC");

/** Return the low bits of a text's CRC-32. */
function hash(key) {
  let crc = ~0;
  for (const byte of new TextEncoder().encode(key)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? CRC_POLYNOMIAL : 0);
  }
  return ~crc & (2 ** HASH_BITS - 1);
}

/** Return the hashes of a note's different terms, as many as a model reads. */
export function termCodes(text) {
  const characters = [...text.replace(IGNORED, "").normalize("NFKC")];
  const sorts = characters.map(sortOf).join("");
  const words = [];
  const pairs = [];
  let before = null;
  for (const { 0: unit, index: start } of sorts.matchAll(UNIT)) {
    const end = start + unit.length;
    const key = folded(characters.slice(start, end).join(""));
    const isUnspaced = unit[0] !== "w";
    if (before && !sorts.slice(before.end, start).trim()) {
      const joins = isUnspaced && before.isUnspaced && before.end === start;
      (joins ? words : pairs).push(hash(`${before.key} ${key}`));
    }
    if (unit[0] !== "u") words.push(hash(key));
    before = { key, end, isUnspaced };
  }
  return [...new Set([...words, ...pairs])].slice(0, MOST_TERMS);
}
