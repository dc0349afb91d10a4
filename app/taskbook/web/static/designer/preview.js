// The terminal's own form, on a draft, saving nothing.

import { fill, h, labelled, option } from "../dom.js";
import { languagesOf, prepare } from "../spec.js";
import { entryForm } from "../terminal/form.js";
import { languageName, setLanguage } from "../terminal/text.js";

const preview = document.getElementById("preview");
const spec = JSON.parse(preview.dataset.spec);
const surroundings = { lists: JSON.parse(preview.dataset.lists) };
const typed = new Map();
const status = h("p", { role: "status" });
const holder = h("div");

function draw() {
  const form = entryForm(spec, typed, {
    onchange: () => fill(status),
    onsave: () => fill(status, "This record would be accepted."),
    saveText: "Check",
    surroundings,
  });
  fill(holder, form);
}

/** Return a menu of the book's languages, if it has several. */
function languageMenu() {
  const choices = languagesOf(spec).map((code) => option(code, languageName(code)));
  const onchange = ({ target }) => {
    setLanguage(target.value);
    draw();
  };
  return choices.length > 0 && labelled("Show it in", h("select", { onchange }, option("", "As written"), choices));
}

await prepare(spec);
fill(preview, languageMenu(), holder, status);
draw();
