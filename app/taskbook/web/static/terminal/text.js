// The terminal's own words, from the gettext catalogues in its page, and a book's translated texts.

/** Each language's { name, messages }, by its code. Empty on a page other than the terminal. */
export const catalogues = JSON.parse(document.getElementById("catalogues")?.textContent ?? "{}");

// Some systems report a tag that `Intl` refuses, such as "en-US@posix".
const WITH_REGION = /^[a-z]{2,3}-([A-Z]{2}|\d{3})$/;

let language = "en";
let numberLocale = "en";

/** Return a language's code without its region: "es" for "es-MX". */
export const baseOf = (code) => code.split("-")[0];

/** Return the one of `codes` that suits a language best: itself, else its base, else another region's. */
export function closest(codes, wanted) {
  const related = codes.filter((code) => baseOf(code) === baseOf(wanted));
  return [wanted, baseOf(wanted)].find((code) => related.includes(code)) ?? related[0];
}

/** Choose the language of messages and titles. */
export function setLanguage(code) {
  language = code;
  // Screen readers go by this, so it names the language that the terminal's own words are in.
  const spoken = closest(Object.keys(catalogues), code) ?? "en";
  document.documentElement.lang = spoken;
  // The decimal mark goes by the region: Spain writes 4,5 and Mexico 4.5.
  const regional = [code, ...navigator.languages].find((tag) => baseOf(tag) === spoken && WITH_REGION.test(tag));
  numberLocale = regional ?? spoken;
}

/** Return the code of the chosen language. */
export function currentLanguage() {
  return language;
}

/** Return what a language calls itself, or its code if the browser does not know it. */
export function languageName(code) {
  const name = catalogues[code]?.name ?? new Intl.DisplayNames([code], { type: "language" }).of(code);
  return name[0].toUpperCase() + name.slice(1);
}

/** Return true if the terminal's own words are now those of a model's translation. */
export function isModelTranslated() {
  return Boolean(catalogues[document.documentElement.lang]?.by_model);
}

/** Translate a message, and fill in its {names}. */
export function _(message, values = {}) {
  const text = catalogues[document.documentElement.lang]?.messages[message] ?? message;
  return text.replace(/\{(\w+)\}/g, (placeholder, name) => values[name]);
}

/** Return a book's text in the chosen language if `translations` has that, and else as it was written. */
export function translated(text, translations = {}) {
  const codes = Object.keys(translations).filter((code) => translations[code]);
  return translations[closest(codes, language)] ?? text;
}

/** Return what people call a field or level, in the chosen language if the book has that. */
export function titleOf({ key, title, titles }) {
  return translated(title || key, titles);
}

/** Write a number with the language's decimal mark, and no thousands marks. */
export function formatNumber(number) {
  const style = { maximumSignificantDigits: 15, useGrouping: false };
  return number.toLocaleString(numberLocale, style);
}
