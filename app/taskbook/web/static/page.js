// What every page gets: local times, keyboard shortcuts, confirmations and live refreshing.

import "./number-boxes.js";
import { bookZone } from "./zones.js";
import "./zoom.js";

/** Show each time under `root` in the book's time zone, or without one in the reader's. */
export function localiseTimes(root) {
  const timeZone = bookZone();
  for (const time of root.querySelectorAll("time")) {
    const style = { dateStyle: "medium", timeStyle: "day" in time.dataset ? undefined : "short", timeZone };
    time.textContent = new Date(time.dateTime).toLocaleString("en-GB", style);
  }
}

addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = menu.contains(target);
  if (target.closest("[data-back]")) history.back();
  if (target.closest("[data-print]")) print();
  const copy = target.closest("[data-copy]");
  if (copy) {
    // The clipboard API does not exist over plain HTTP.
    getSelection().selectAllChildren(copy.previousElementSibling);
    if (document.execCommand("copy")) copy.textContent = "Copied";
  }
});

addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]")) target.form.requestSubmit();
});

// On a slow network a file can be chosen before this script has come.
if (performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  for (const input of document.querySelectorAll("[type=file][data-submit]")) {
    if (input.files.length) input.form.requestSubmit();
  }
}

addEventListener("submit", (event) => {
  const warning = event.submitter?.dataset.confirm;
  if (warning && !confirm(warning)) event.preventDefault();
});

/** Return true if a key pressed in this element is a shortcut, and not part of typing there. */
function isShortcut(key, element) {
  if (key === "Enter") return element.matches("select") && Boolean(element.form?.querySelector('[aria-keyshortcuts="Enter"]'));
  if (!element.matches("input:not(.tick), textarea, select")) return true;
  return element.matches("[data-shortcuts]") && /^[A-Z]$/.test(key);
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  // By the key's place, so that shortcuts work in any keyboard layout.
  const key = event.code.replace(/^(Key|Digit|Numpad)/, "");
  if (!isShortcut(key, event.target)) return;
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  if (control) {
    event.preventDefault();
    control.click();
  }
});

/** Change `old` to look like `fresh`, keeping its nodes so that focus, scrolling and charts stay. */
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches(".chart")) return old.setAttribute("data-figure", fresh.dataset.figure);
  morphAttributes(old, fresh);
  morphChildren(old, fresh);
}

function morphAttributes(old, fresh) {
  for (const { name } of [...old.attributes]) {
    // What the reader has unfolded stays open.
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
}

function morphChildren(old, fresh) {
  const oldChildren = [...old.childNodes];
  const freshChildren = [...fresh.childNodes];
  for (const surplus of oldChildren.slice(freshChildren.length)) surplus.remove();
  for (const [position, child] of freshChildren.entries()) {
    if (position < oldChildren.length) morph(oldChildren[position], child);
    else old.append(child);
  }
}

/** Refresh a region from the server every `data-live` seconds, for as long as it has that attribute. */
async function keepLive(region) {
  while (region.dataset.live) {
    await new Promise((wake) => setTimeout(wake, 1000 * region.dataset.live));
    if (document.hidden) continue;
    try {
      const response = await fetch(region.dataset.source ?? location.href);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById(region.id);
      if (!fresh) continue;
      // The next stage may be a different page, with scripts of its own.
      if (fresh.dataset.stage !== region.dataset.stage) return location.reload();
      localiseTimes(fresh);
      morph(region, fresh);
      dispatchEvent(new Event("refreshed"));
    } catch {
      // The server is away. What is shown stays until it is back.
    }
  }
}

// Where no box takes the focus, Tab goes on from here and not from the top of the page.
if (!document.querySelector("[autofocus]") && document.activeElement === document.body) {
  document.querySelector("[data-start-here]")?.focus({ preventScroll: true });
}

// On a phone the sections are one row, which must show the current one.
const currentSection = document.querySelector(".sections > [aria-current]");
currentSection?.parentElement.scrollTo(currentSection.offsetLeft - innerWidth / 3, 0);

localiseTimes(document);
document.querySelectorAll("[data-live]").forEach(keepLive);
