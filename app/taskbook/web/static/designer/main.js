// The designer's page: the fields, and what they will cost in records.

import { fill } from "../dom.js";
import { languagesOf } from "../spec.js";
import { Draft, GROUPS } from "./draft.js";
import { fieldEditor } from "./editor.js";
import { keyFrom } from "./keys.js";

const form = document.querySelector("form.designer");
const languageBox = document.getElementById("languages");
const draft = loadDraft(form.elements.spec);
let unsaved = false;

// The labelled records that n parameters need for a provisional model, and for a full one.
const kKolmogorov = (n) => (2 * n + 1) ** 2;
const kDense = (n) => (2 * n + 1) * (3 * n * n + n + 1);

/** Return the draft that the server put in a hidden input, or a blank one for a new book. */
function loadDraft(input) {
  const spec = JSON.parse(input.value);
  const loaded = new Draft(spec, new Map(Object.entries(JSON.parse(input.dataset.published))));
  if (!spec) {
    for (let count = 0; count < Number(input.dataset.blanks); count++) loaded.add("parameters");
    loaded.add("targets");
  }
  return loaded;
}

function showCost() {
  const n = draft.parameters.length;
  const count = (number) => number.toLocaleString("en");
  const nextK = kDense(n + 1);
  const texts = {
    n,
    "k-kolmogorov": count(kKolmogorov(n)),
    "k-dense": count(kDense(n)),
    "one-more": `One more parameter would raise K by ${count(nextK - kDense(n))}, to ${count(nextK)}.`,
  };
  for (const [id, text] of Object.entries(texts)) fill(document.getElementById(id), text);
}

/** Return the codes in the box of languages, spelt as the server stores them: "es-MX" for "es_mx". */
function typedLanguages() {
  const typed = languageBox.value.toLowerCase().replaceAll("_", "-");
  const codes = typed.match(/\b[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?\b/g) ?? [];
  const spell = (part) => (part.length === 4 ? part[0].toUpperCase() + part.slice(1) : part.toUpperCase());
  return [...new Set(codes.map((code) => code.replace(/-(\w+)/g, (_, part) => `-${spell(part)}`)))];
}

/** Draw every editor anew. Focus goes to the field or level given, or else stays where it was. */
function redraw(itemToFocus) {
  const controls = () => [...form.querySelectorAll("input, select, button, summary")];
  const focusPosition = controls().indexOf(document.activeElement);
  const languages = typedLanguages();
  rememberUnfolded();
  for (const group of GROUPS) {
    const editors = draft[group].map((field) => fieldEditor(draft, group, field, { languages, redraw }));
    fill(form.querySelector(`[data-group=${group}] .fields`), editors);
  }
  if (itemToFocus) editorOf(itemToFocus).querySelector("input").focus();
  else if (!form.contains(document.activeElement)) controls()[focusPosition]?.focus();
  showCost();
}

/** Note whose "More" is open, so that it is drawn open again. */
function rememberUnfolded() {
  for (const editor of form.querySelectorAll(".declared")) {
    editor.edits.open = editor.querySelector("details").open;
  }
}

/** Return the element that edits a field or level. */
function editorOf(item) {
  return [...form.querySelectorAll(".declared, .declared .row")].find(({ edits }) => edits === item);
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

for (const group of GROUPS) {
  form.querySelector(`[data-group=${group}] [data-add]`).onclick = () => redraw(draft.add(group));
}
if (form.elements.slug) suggestSlug(form.elements);

form.addEventListener("input", () => {
  unsaved = true;
});
form.addEventListener("keydown", (event) => {
  // Enter in a box must not publish a half-made book, whose keys would then be permanent.
  if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
});
form.addEventListener("submit", () => {
  form.elements.spec.value = draft.toJson();
  unsaved = false;
});
addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});

languageBox.value = languagesOf(draft).join(", ");
languageBox.oninput = () => redraw();
redraw();
