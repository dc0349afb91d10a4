// The designer's page: the fields, and what they will cost in records.

import { fill } from "../dom.js";
import { languagesOf } from "../terminal/text.js";
import { GROUPS, blank, kDense, kKolmogorov, keyFrom, load, newField, toJson } from "./draft.js";
import { fieldEditor } from "./editor.js";

const form = document.querySelector("form.designer");
const { spec, title, slug } = form.elements;
const languageBox = document.getElementById("languages");
const published = new Map(Object.entries(JSON.parse(spec.dataset.published)));
const saved = JSON.parse(spec.value);
const draft = saved ? load(saved, published) : blank(Number(spec.dataset.blanks));
let unsaved = false;

function showCost() {
  const n = draft.parameters.length;
  const count = (number) => number.toLocaleString("en");
  const texts = {
    n,
    "k-kolmogorov": count(kKolmogorov(n)),
    "k-dense": count(kDense(n)),
    "one-more": `One more parameter would raise K by ${count(kDense(n + 1) - kDense(n))}, to ${count(kDense(n + 1))}.`,
  };
  for (const [id, text] of Object.entries(texts)) fill(document.getElementById(id), text);
}

/** Focus goes to the editor of `item` if one is given, and otherwise stays where it was. */
function redraw(item) {
  const controls = () => [...form.querySelectorAll("input, select, button, summary")];
  const focused = controls().indexOf(document.activeElement);
  const tools = { languages: languageBox.value.toLowerCase().match(/\b[a-z]{2,3}\b/g) ?? [], redraw };
  for (const group of GROUPS) {
    fill(form.querySelector(`[data-group=${group}] .fields`), draft[group].map((_, at) => fieldEditor(draft, group, at, tools)));
  }
  const editor = item && [...form.querySelectorAll(".declared, .levels .row")].find(({ edits }) => edits === item);
  if (editor) editor.querySelector("input").focus();
  else if (!form.contains(document.activeElement)) controls()[focused]?.focus();
  showCost();
}

for (const group of GROUPS) {
  form.querySelector(`[data-group=${group}] [data-add]`).onclick = () => {
    draft[group].push(newField(group));
    redraw(draft[group].at(-1));
  };
}

if (slug) {
  let suggested = "";
  title.oninput = () => {
    const latin = title.value.normalize("NFD").replace(/[^ -~]/g, "");
    if (slug.value === suggested) slug.value = suggested = keyFrom(latin, "-");
  };
  // On a slow network, typing starts before this script does.
  title.oninput();
}

form.addEventListener("input", () => (unsaved = true));
// Enter in a box must not publish a half-made book, whose keys would then be permanent.
form.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault());
form.addEventListener("submit", () => {
  spec.value = toJson(draft, published);
  unsaved = false;
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

languageBox.value = languagesOf(draft).join(", ");
languageBox.oninput = () => redraw();
redraw();
