// The designer's page.

import { fill } from "../dom.js";
import { languagesOf } from "../spec.js";
import { cards } from "./cards.js";
import { showCost } from "./cost.js";
import { declarer } from "./declaring.js";
import { Draft } from "./draft.js";
import { keyFrom } from "./keys.js";
import { ancestors } from "./tree.js";

const form = document.querySelector("form.designer");
const languageBox = document.getElementById("languages");
const searchBox = document.getElementById("search");
const given = (name) => JSON.parse(form.elements.spec.dataset[name]);
const spec = JSON.parse(form.elements.spec.value);
languageBox.value = languagesOf(spec).join(", ");
const draft = new Draft(spec, new Map(Object.entries(given("published"))));
const toJson = declarer(draft);

// What a card needs of the page. `files` has the server's summary of each attached list, by its stem.
const page = { draft, languages: [], files: new Map(Object.entries(given("files"))), redraw, readList, sendWithDraft };

const ADDERS = {
  parameter: () => draft.add("parameters"),
  context: () => draft.add("context"),
  target: () => draft.add("targets"),
  group: () => draft.addGroup(),
  repeat: () => draft.add("context", { type: "repeat" }),
  calculated() {
    const field = draft.add("parameters", { type: "number", required: false }, draft.form);
    field.editing.isCalculated = true;
    return field;
  },
};

/** Return the codes in the box of languages, spelt as the server stores them: "es-MX" for "es_mx". */
function typedLanguages() {
  const typed = languageBox.value.toLowerCase().replaceAll("_", "-");
  const codes = typed.match(/\b[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?\b/g) ?? [];
  const spell = (part) => (part.length === 4 ? part[0].toUpperCase() + part.slice(1) : part.toUpperCase());
  return [...new Set(codes.map((code) => code.replace(/-(\w+)/g, (_, part) => `-${spell(part)}`)))];
}

/** Open an item's card, and those of the groups around it. */
function reveal(item) {
  for (const { editing } of [item, ...ancestors(item)]) editing.open = true;
}

const isUnfinished = ({ title, editing }) => !title.trim() || Boolean(editing.problem);

/** Draw every card anew. Focus goes to the item or level given, or else stays where it was. */
function redraw(toFocus) {
  const controls = () => [...form.querySelectorAll("input, textarea, select, button, summary")];
  const focused = document.activeElement;
  const focusPosition = controls().indexOf(focused);
  draft.settleKeys();
  if (toFocus?.editing.parent) {
    searchBox.value = "";
    for (const item of draft.items) item.editing.open &&= isUnfinished(item);
    reveal(toFocus);
  }
  page.languages = typedLanguages();
  for (const [part, content] of Object.entries(cards(page, searchBox.value.trim().toLowerCase()))) {
    fill(form.querySelector(`[data-cards=${part}]`), content);
  }
  const sameArrow = (control) => focused.moves && control.moves === focused.moves && control.ariaLabel === focused.ariaLabel;
  if (toFocus) elementOf(toFocus).querySelector("input").focus();
  else if (!form.contains(focused)) (controls().find(sameArrow) ?? controls()[focusPosition])?.focus();
  showCost(draft.inRole("parameters").length);
}

/** Return the element that edits an item or a level. */
function elementOf(item) {
  return [...form.querySelectorAll(".declared, .declared .row")].find(({ edits }) => edits === item);
}

/** Return the server's summary of a list's file, or throw an error that says why there is none. */
async function readList(file) {
  const body = new FormData();
  body.set("csrf", form.elements.csrf.value);
  body.set("file", file);
  const reply = await fetch(form.elements.spec.dataset.listReader, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ refusal: "The file could not be sent. It may be too large, or you may have been signed out." }));
  if (reply.refusal) throw new Error(reply.refusal);
  return reply;
}

/** Keep a picker with its file in the form, in place of any earlier one for that list. */
function sendWithDraft(stem, picker) {
  const name = `list:${encodeURIComponent(stem)}`;
  form.elements[name]?.remove();
  form.append(Object.assign(picker, { name, hidden: true, onchange: null }));
}

/** Make a new book's short name follow its title, until the admin types another. */
function suggestSlug({ title, slug }) {
  let suggested = "";
  title.oninput = () => {
    if (slug.value !== suggested) return;
    const withoutAccents = title.value.normalize("NFD").replace(/[^ -~]/g, "");
    suggested = keyFrom(withoutAccents, "-");
    slug.value = suggested;
  };
  // On a slow network, typing starts before this script does.
  title.oninput();
}

/** Open the cards that the server has refused, each with its reason. */
function showRefusals() {
  for (const [key, message] of Object.entries(given("problems"))) {
    const item = draft.items.find((candidate) => candidate.key === key);
    if (!item) continue;
    item.editing.refusal = message;
    reveal(item);
  }
}

if (!spec) {
  for (let count = 0; count < given("blanks"); count++) reveal(draft.add("parameters"));
  reveal(draft.add("targets"));
}
for (const control of form.querySelectorAll("[data-add]")) control.onclick = () => redraw(ADDERS[control.dataset.add]());
if (form.elements.slug) suggestSlug(form.elements);
languageBox.oninput = () => redraw();
searchBox.oninput = () => {
  for (const { editing } of draft.items) editing.isFound = false;
  redraw();
};

// A redraw now would take away what the admin is about to press.
form.addEventListener("change", ({ target }) => {
  draft.settleKeys();
  for (const element of form.querySelectorAll(".declared :is(b, button, input, textarea)")) {
    if (element !== target) element.refresh?.();
  }
});
form.addEventListener("keydown", (event) => {
  // Enter in a box must not publish a half-made book, whose keys would then be permanent.
  if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
});
// The browser can point only at a box that is on the page.
form.querySelector("button.primary").onclick = () => {
  const unfinished = draft.items.filter((item) => isUnfinished(item) && !elementOf(item)?.matches(".open"));
  if (!unfinished.length) return;
  unfinished.forEach(reveal);
  searchBox.value = "";
  redraw();
};

// A refused design has been saved nowhere.
let lastSaved = given("isRefused") ? null : toJson();
form.addEventListener("submit", () => {
  lastSaved = toJson();
  form.elements.spec.value = lastSaved;
});
addEventListener("beforeunload", (event) => {
  if (toJson() !== lastSaved) event.preventDefault();
});

showRefusals();
redraw();
form.querySelector(".declared .notice.error")?.scrollIntoView({ block: "center" });
