// The page that imports an ODK form. It holds the files, and sends them with each step.

const form = document.querySelector(".form-import");
const picker = form.elements.files;
const status = document.querySelector("#chosen");
const files = new Map();
const isWorkbook = (name) => /\.xls[xm]?$/i.test(name);

picker.addEventListener("change", () => {
  for (const file of picker.files) {
    // Another workbook takes the place of the last, with its picks.
    const replaced = isWorkbook(file.name) && [...files.keys()].find(isWorkbook);
    if (replaced && replaced !== file.name) {
      files.delete(replaced);
      document.querySelector("#step").replaceChildren();
    }
    files.set(file.name, file);
  }
  picker.value = "";
  send();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  // Enter in a box presses the first button, which never publishes.
  send(event.submitter?.name);
});

form.addEventListener("input", ({ target }) => {
  if (target.id === "find") return showMatches(target.value);
  if (target === picker || target.closest("#review")) return;
  if (target.checked) {
    for (const tick of target.closest("tr").querySelectorAll("input")) tick.checked = tick === target;
  }
  document.querySelector("#review")?.remove();
  form.elements.review.hidden = false;
  showNeeded();
});

/** Post the files and the picks, and show the server's next step or go where it sends us. */
async function send(button) {
  if (form.hasAttribute("aria-busy")) return;
  const body = new FormData(form);
  body.delete("files");
  for (const file of files.values()) body.append("files", file);
  if (button) body.set(button, "");
  setBusy(true);
  try {
    const response = await fetch(location.pathname, { method: "POST", body });
    if (response.redirected) return location.assign(response.url);
    show(new DOMParser().parseFromString(await response.text(), "text/html"), response, button);
  } catch {
    status.textContent = "The files could not be sent. If one has changed since, drop it again.";
  } finally {
    setBusy(false);
  }
}

function setBusy(isBusy) {
  picker.disabled = isBusy;
  if (isBusy) {
    form.setAttribute("aria-busy", "true");
    status.textContent = "Reading the form…";
  } else {
    form.removeAttribute("aria-busy");
  }
}

function show(page, response, button) {
  const step = document.querySelector("#step");
  const refusal = page.querySelector("main > .notice.error");
  step.replaceChildren(...(page.querySelector("#step")?.children ?? []));
  status.textContent = `Files: ${[...files.keys()].join(", ")}`;
  if (!step.children.length) {
    files.clear();
    status.textContent = refusal || response.ok ? "" : `The server refused (${response.status}).`;
  }
  if (refusal) step.append(refusal);
  if (refusal || button) (refusal ?? document.querySelector("#review"))?.scrollIntoView();
  showNeeded();
}

function showNeeded() {
  const line = document.querySelector("#needed");
  if (!line) return;
  const n = form.querySelectorAll("[name=inputs]:checked").length;
  const needed = line.dataset.records.split(" ").map(Number);
  if (n === 0) line.textContent = "No input yet: the book will collect, and not train.";
  else if (n > needed.length) line.textContent = `A book can have ${needed.length} inputs, not ${n}.`;
  else line.textContent = `Inputs (n): ${n}. A full model needs ${needed[n - 1].toLocaleString("en")} labelled records (K).`;
}

function showMatches(text) {
  for (const row of form.querySelectorAll(".questions tbody tr")) {
    row.hidden = !row.cells[0].textContent.toLowerCase().includes(text.trim().toLowerCase());
  }
}
