// Matches a form's regular expressions as Java does, in counted steps.
//
// A browser's own matcher cannot be stopped, so it is asked only about single characters. Each part of a
// pattern becomes a function from the Set of places where it may start to the Set where it may end.

import { giveUp } from "./values.js";

const LONGEST = 1000;
const TOKEN =
  /\(\?(?:[:=!]|<[A-Za-z]\w*>)|\[\^?(?:\\[^]|[^\\[\]])+\]|\\(?:[pP]\{\w+\}|[pP]\w|u\w{4}|x\w\w|[^])|(?:[*+?]|\{\d+,?\d*\})\??|[^]/gu;
const REPEAT = /^(?:([*+?])|\{(\d+)(,?)(\d*)\})/;
// Back references, and escapes that mean something else in a browser.
const FOREIGN = /\\[0-9aceghklmoqvyCE-OQRT-VXY]|&&/;

/** Return the browser's matcher for one character. */
function characterTest(token, flags) {
  if (FOREIGN.test(token.replaceAll("\\\\", ""))) giveUp();
  const isUnicode = /\\[pP]|[^\0-\uffff]/u.test(token);
  const source = token.replace(/\\([pP])(\w)|\\([^\w])/g, (_, p, name, sign) =>
    p ? `\\${p}{${name}}` : `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  try {
    return new RegExp(/^[\]}]$/.test(source) ? `\\${source}` : source, flags + (isUnicode ? "u" : ""));
  } catch {
    return giveUp();
  }
}

/** Return true if the whole text matches. `spend` is told of the steps, and throws to stop. */
export function matches(text, pattern, spend) {
  if (pattern.length > LONGEST) giveUp();
  const characters = [...text];
  const [flagged = "", flags = ""] = /^\(\?(i|s|is|si)\)/.exec(pattern) ?? [];
  const tokens = pattern.slice(flagged.length).match(TOKEN) ?? [];
  const keep = (test, move) => (starts) => {
    spend(starts.size + 1);
    return new Set([...starts].filter(test).map((at) => at + move));
  };
  const isWord = (at) => /[\p{L}\p{Nd}_]/u.test(characters[at] ?? "");

  function alternatives() {
    const branches = [[]];
    while (tokens.length && tokens[0] !== ")") {
      const token = tokens.shift();
      if (token === "|") branches.push([]);
      else branches.at(-1).push(repeated(atom(token)));
    }
    return (starts) => {
      spend(starts.size * branches.length);
      return new Set(branches.flatMap((parts) => [...parts.reduce((places, part) => part(places), starts)]));
    };
  }

  function atom(token) {
    if (token[0] === "(") {
      const inner = alternatives();
      if (tokens.shift() !== ")") giveUp();
      const looksAhead = token === "(?=" || token === "(?!";
      return looksAhead ? keep((at) => inner(new Set([at])).size > 0 === (token === "(?="), 0) : inner;
    }
    if (token === "^" || token === "\\A") return keep((at) => at === 0, 0);
    if (["$", "\\z", "\\Z"].includes(token)) return keep((at) => at === characters.length, 0);
    if (token === "\\b" || token === "\\B") return keep((at) => (isWord(at - 1) !== isWord(at)) === (token === "\\b"), 0);
    const test = characterTest(token, flags);
    return keep((at) => at < characters.length && test.test(characters[at]), 1);
  }

  function repeated(part) {
    const [found, sign, count, comma, upTo] = REPEAT.exec(tokens[0] ?? "") ?? [];
    if (!found) return part;
    tokens.shift();
    const fewest = sign ? Number(sign === "+") : Number(count);
    const most = sign ? (sign === "?" ? 1 : Infinity) : comma ? Number(upTo || Infinity) : fewest;
    return (starts) => {
      let fresh = starts;
      for (let times = 0; times < fewest && fresh.size; times++) fresh = part(fresh);
      const ends = new Set(fresh);
      for (let times = fewest; times < most && fresh.size; times++) {
        fresh = new Set([...part(fresh)].filter((at) => !ends.has(at)));
        fresh.forEach((at) => ends.add(at));
      }
      return ends;
    };
  }

  const whole = alternatives();
  if (tokens.length) giveUp();
  return whole(new Set([0])).has(characters.length);
}
