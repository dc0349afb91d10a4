// The terminal's own form, on a draft, saving nothing.

import { fill, h } from "../dom.js";
import { entryForm } from "../terminal/form.js";

const preview = document.getElementById("preview");
const status = h("p", { role: "status" });
const form = entryForm(JSON.parse(preview.dataset.spec), new Map(), {
  onchange: () => fill(status),
  onsave: () => fill(status, "This record would be accepted."),
  saveText: "Check",
});
fill(preview, form, status);
