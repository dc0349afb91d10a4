// The table of records: choosing rows, counting them in a large book, and editing a cell in place.

import { fill } from "./dom.js";
import { localiseTimes } from "./page.js";

const editor = document.getElementById("editor");
const byId = (id) => document.getElementById(id);
const ticks = () => [...document.querySelectorAll("[name=record]")];
const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

function showChoice() {
  const chosen = ticks().filter((tick) => tick.checked).length;
  if (!byId("chosen")) return;
  byId("chosen").textContent = byId("matching")?.checked ? "All that match:" : `${chosen} ticked:`;
  for (const button of document.querySelectorAll("[name=status]")) {
    const { checked, value } = byId("matching") ?? {};
    button.dataset.confirm = checked ? `${button.textContent}: all ${Number(value).toLocaleString("en")} records that match?` : "";
  }
}

addEventListener("change", ({ target }) => {
  if (target.matches("#whole-page, #matching")) {
    for (const tick of [...ticks(), byId("whole-page")]) tick.checked = target.checked;
  }
  if (target.matches("[name=record], #whole-page") && byId("matching")) byId("matching").checked = false;
  showChoice();
});

async function fetchCount() {
  const place = document.querySelector("[data-count-at]");
  if (!place) return;
  const response = await fetch(place.dataset.countAt).catch(() => null);
  if (!response?.ok) return place.replaceChildren("Uncounted");
  const { count } = await response.json();
  place.textContent = count.toLocaleString("en");
  const matching = byId("matching");
  if (matching && count <= matching.dataset.most) Object.assign(matching, { value: count, disabled: false });
}

/** Show the editor's form from a reply, or else why there is none. */
async function showForm(response) {
  const page = await parsed(response);
  const cause = page.querySelector("[role=alert]")?.textContent ?? "You are signed out. Reload the page.";
  fill(editor, page.getElementById("cell") ?? cause);
  const box = editor.querySelector(".field :is(input:not([type=hidden]), select, textarea)");
  box?.focus();
  box?.select?.();
}

let edited;

async function edit(cell) {
  edited = { row: cell.parentElement.dataset.cells, key: cell.dataset.edit };
  fill(editor, "Opening…");
  editor.showModal();
  const { left, top } = cell.getBoundingClientRect();
  try {
    await showForm(await fetch(`${edited.row}?${new URLSearchParams({ key: edited.key })}`));
  } catch {
    fill(editor, "The server cannot be reached.");
  }
  editor.style.left = `${Math.max(Math.min(left, innerWidth - editor.offsetWidth - 8), 8)}px`;
  editor.style.top = `${Math.max(Math.min(top, innerHeight - editor.offsetHeight - 8), 8)}px`;
}

/** Fetch the table again, and keep the reader's place in it. */
async function refresh() {
  const fresh = (await parsed(await fetch(location.href))).getElementById("listed");
  const { scrollLeft, scrollTop } = document.querySelector("#listed .scroll");
  const ticked = ticks().filter((tick) => tick.checked).map((tick) => tick.value);
  localiseTimes(fresh);
  byId("listed").replaceWith(fresh);
  fresh.querySelector(".scroll")?.scrollTo(scrollLeft, scrollTop);
  for (const tick of ticks()) tick.checked = ticked.includes(tick.value);
  fresh.querySelector(`[data-cells="${CSS.escape(edited.row)}"] [data-edit="${CSS.escape(edited.key)}"]`)?.focus();
  showChoice();
  fetchCount();
}

async function save(form) {
  const response = await fetch(form.getAttribute("action"), { method: "POST", body: new URLSearchParams(new FormData(form)) });
  if (!response.ok || response.redirected) return showForm(response);
  const { notice, warns } = await response.json();
  editor.close();
  byId("saved").textContent = notice;
  byId("saved").classList.toggle("warning", warns);
  await refresh();
}

if (editor) {
  addEventListener("click", ({ target }) => {
    if (target === editor || target.closest("[data-close]")) editor.close();
    else if (target.closest("[data-edit]") && !target.closest("a")) edit(target.closest("[data-edit]"));
  });
  addEventListener("keydown", (event) => {
    const cell = event.target;
    if (!cell.matches("[data-edit]")) return;
    const inRow = (row) => row?.cells[cell.cellIndex];
    const beside = (way) => {
      let other = cell[way];
      while (other && !other.matches("[data-edit]")) other = other[way];
      return other;
    };
    const moves = {
      Enter: () => edit(cell),
      ArrowUp: () => inRow(cell.parentElement.previousElementSibling)?.focus(),
      ArrowDown: () => inRow(cell.parentElement.nextElementSibling)?.focus(),
      ArrowLeft: () => beside("previousElementSibling")?.focus(),
      ArrowRight: () => beside("nextElementSibling")?.focus(),
    };
    if (!moves[event.key]) return;
    event.preventDefault();
    moves[event.key]();
  });
  // On the window, so that `number-boxes.js` has had its say about an unclear number.
  addEventListener("submit", (event) => {
    if (!editor.contains(event.target) || event.defaultPrevented) return;
    event.preventDefault();
    save(event.target).catch(() => (byId("saved").textContent = "The server cannot be reached. Reload to see what it has stored."));
  });
}

showChoice();
fetchCount();
