// Keeps the page still, so that a tap lands on what it was aimed at.

const CONTROLS = ":is(input, select, textarea, button, a):not([hidden] *)";
const FORM_PARTS = ".entry .field, .entry .save";
// A tap's click can come this long after the finger has lifted.
const CLICK_DELAY_MS = 400;
// Some presses never report their end, such as one that opens a menu.
const LONGEST_PRESS_MS = 10_000;
const DOUBLE_TAP_MS = 500;
const DOUBLE_TAP_PIXELS = 24;
// A tap that comes this soon after another was aimed before the first had any effect.
const REACTION_MS = 500;

const main = document.querySelector("main");
const heldBack = [];
let isPressed = false;
let releaseTimer;
// The last press, as { target, top, x, y, time, offsets }, and whether it is to be ignored.
let press;
let isStray = false;
// False once typing or a swipe shows that the last press was not the first half of a double tap.
let mayRepeat = false;

const topOf = (element) => element.getBoundingClientRect().top;

/** Call `change` now or, if a finger is down, once its tap has been delivered. */
export function whenLifted(change) {
  if (isPressed) heldBack.push(change);
  else change();
}

/** Make a change that the operator did not ask for: between taps, and with the form kept in place. */
export function steadily(change) {
  whenLifted(() => holdingStill(change));
}

/** Call `change`, and scroll so that what the operator is working on stays where it is on the screen. */
export function holdingStill(change) {
  const pressed = press?.target.isConnected ? press.target : undefined;
  const anchors = anchorsInView().map((element) => ({ element, top: topOf(element) }));
  change();
  // A button that takes itself away, such as a notice's OK, is expected to close the gap.
  if (pressed && !pressed.isConnected && performance.now() - press.time < DOUBLE_TAP_MS) return;
  const anchor = anchors.find(({ element }) => element.offsetParent);
  if (anchor) scrollWithRoom(topOf(anchor.element) - anchor.top);
}

/** Give up the room that `holdingStill` has added, as when the page moves on to another record. */
export function dropSpareRoom() {
  main.style.marginTop = "";
  document.body.style.minHeight = "";
}

/** Return the controls on the screen, the form's first, and first of those the one in use. */
function anchorsInView() {
  const form = main.querySelector("form.entry");
  if (!form) return [];
  const inUse = [press?.target, document.activeElement].filter((element) => element && form.contains(element));
  const candidates = [...new Set([...inUse, ...form.querySelectorAll(CONTROLS), ...main.querySelectorAll(CONTROLS)])];
  // Until the page has been used, what arrives at its top should be seen.
  if (!press && !inUse.length) return [];
  return candidates.filter((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  });
}

/** Scroll by a distance, adding blank room at either end of the page if it is too short for that. */
function scrollWithRoom(distance) {
  if (Math.abs(distance) < 1) return;
  const room = parseFloat(main.style.marginTop) || 0;
  const wanted = scrollY + distance - room;
  const position = Math.max(0, wanted);
  main.style.marginTop = `${position - wanted}px`;
  document.body.style.minHeight = `${Math.ceil(position + innerHeight)}px`;
  scrollTo(scrollX, position);
}

function releaseAfter(milliseconds) {
  clearTimeout(releaseTimer);
  releaseTimer = setTimeout(() => {
    isPressed = false;
    for (const change of heldBack.splice(0)) change();
  }, milliseconds);
}

/** Return how far below an element of the form each of the form's fields, and Save, is: a Map. */
function offsetsFrom(element) {
  const parts = element.closest("form.entry")?.querySelectorAll(FORM_PARTS) ?? [];
  const shown = [...parts].filter((part) => part.offsetParent);
  return new Map(shown.map((part) => [part, topOf(part) - topOf(element)]));
}

/** Return true if the last press, as on a level that a field depends on, has shown or moved this part of the form. */
function wasShiftedByLastPress(element) {
  const part = element.closest(FORM_PARTS);
  if (!part || !press.offsets.size || !press.target.offsetParent) return false;
  const before = press.offsets.get(part) ?? Infinity;
  return Math.abs(topOf(part) - topOf(press.target) - before) > 1;
}

function notePress({ target, clientX: x, clientY: y, pointerType }) {
  const time = performance.now();
  const isRepeat = mayRepeat && time - press.time < DOUBLE_TAP_MS && Math.hypot(x - press.x, y - press.y) < DOUBLE_TAP_PIXELS;
  const hasMoved = press && (!press.target.isConnected || Math.abs(topOf(press.target) - press.top) > 1);
  const isMouse = pointerType === "mouse";
  const isHasty = mayRepeat && !isMouse && time - press.time < REACTION_MS;
  isStray = Boolean(isRepeat && hasMoved) || (isHasty && wasShiftedByLastPress(target));
  press = { target, top: topOf(target), x, y, time, isMouse, offsets: offsetsFrom(target) };
  isPressed = true;
  mayRepeat = true;
  releaseAfter(LONGEST_PRESS_MS);
}

/** Drop a quick second tap if the first has put something else under the finger. */
function ignoreIfStray(event) {
  // A mouse counts its own double clicks, and a click by the keyboard has a count of 0.
  if (!isStray || event.detail < (press.isMouse ? 2 : 1)) return;
  event.preventDefault();
  event.stopPropagation();
}

function listen(types, listener) {
  for (const type of types) addEventListener(type, listener, { capture: true });
}

listen(["pointerdown"], notePress);
listen(["pointerup", "pointercancel"], () => releaseAfter(CLICK_DELAY_MS));
listen(["beforeinput", "pointercancel"], () => (mayRepeat = false));
listen(["click", "change"], ({ type, target }) => {
  // A text box reports its change as the tap on something else begins.
  if (type === "click" || target.matches("select")) releaseAfter(0);
});
listen(["mousedown", "click"], ignoreIfStray);
