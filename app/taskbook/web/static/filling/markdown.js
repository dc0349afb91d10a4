// XLSForm's simple markdown, as text and plain emphasis. Nothing in a form's words becomes HTML or a link.

import { h } from "../dom.js";

const TAG = /<\/?(?:span|font|b|i|u|p|em|strong|div|sup|sub|small|big|center|h[1-6])(?:\s[^<>]*)?>/gi;
const HEADING = /^#{1,6}[ \t]*(\S.*?)[ \t#]*$/gm;
const LINK = /\[([^\][\n]+)\]\((\w+:[^()\s]+)\)/g;
// An underscore inside a word, as in a name, is no mark.
const EMPHASIS = /(\*\*|\*)([^*\s](?:[^\n]*?[^*\s])??)\1|(^|[^\p{L}\p{N}_])(__|_)([^_\s](?:[^\n]*?[^_\s])??)\4(?![\p{L}\p{N}_])/u;
// While the marks are read, characters of private use stand for text that has none.
const FIRST_STAND_IN = 0xf0000;
const STAND_IN = /[\u{f0000}-\u{ffffd}]/gu;

/** Return the nodes that show a text. Its `parts` are markdown and then, by turns, answers to show as they are. */
export function marked(parts) {
  const literals = [];
  const standIn = (text) => String.fromCodePoint(FIRST_STAND_IN + literals.push(text) - 1);
  const unescaped = (text) => text.replace(STAND_IN, standIn).replace(/\\([\\*_#])/g, (escape, mark) => standIn(mark));
  const source = parts.map((part, position) => (position % 2 ? standIn(part) : unescaped(part))).join("");
  const restored = (text) => text.replace(STAND_IN, (mark) => literals[mark.codePointAt(0) - FIRST_STAND_IN]);
  const plain = source.replace(/<br\s*\/?>/gi, "\n").replace(TAG, "").replace(LINK, "$1 ($2)");
  return emphasised(plain.replace(HEADING, (line, words) => `**${words.replaceAll("*", "")}**`), restored);
}

function emphasised(text, restored) {
  const nodes = [];
  let rest = text;
  for (let match; (match = EMPHASIS.exec(rest)); rest = rest.slice(match.index + match[0].length)) {
    const [, stars, starred, lead = "", underscores, underscored] = match;
    const tag = (stars ?? underscores).length === 2 ? "strong" : "em";
    nodes.push(restored(rest.slice(0, match.index) + lead), h(tag, {}, emphasised(starred ?? underscored, restored)));
  }
  return [...nodes, restored(rest)];
}
