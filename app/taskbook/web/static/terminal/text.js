// The terminal's own words, from the gettext catalogues in its page, and a book's titles.

export const catalogues = JSON.parse(document.getElementById("catalogues")?.textContent ?? "{}");

let language = "en";

export function speak(code) {
  language = code;
  // The page's own words decide how it is read aloud.
  document.documentElement.lang = code in catalogues ? code : "en";
}

export const spoken = () => language;

/** Translate a message, and fill in its {names}. */
export function _(message, values = {}) {
  const text = catalogues[language]?.messages[message] ?? message;
  return text.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

export function titleOf({ key, title, titles }) {
  return titles?.[language] || title || key;
}

export function formatNumber(number) {
  return number.toLocaleString(document.documentElement.lang, { maximumFractionDigits: 12, useGrouping: false });
}

/** The languages of the terminal itself, and those that a spec has titles in. */
export function languagesOf(spec) {
  const fields = spec ? [...spec.parameters, ...spec.targets, ...spec.context] : [];
  const titled = fields.flatMap((field) => [field, ...(field.levels ?? [])]);
  return [...new Set([...Object.keys(catalogues), ...titled.flatMap((one) => Object.keys(one.titles ?? {}))])];
}
