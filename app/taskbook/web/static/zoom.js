// Opens the photo behind a `data-zoom` link over the page, to be zoomed by wheel, keys or pinch.

import { button, h } from "./dom.js";

const MOST_ZOOM = 12;
const STEP = 1.5;
const WHEEL_PIXELS_A_STEP = 150;
const PIXELS_A_LINE = 30;
const ARROW_PIXELS = 80;

/** A photo that fits its stage at scale 1. Places are in pixels from the stage's centre. */
class Viewer {
  scale = 1;
  x = 0;
  y = 0;
  fingers = new Map();

  constructor(source, name) {
    this.image = h("img", { src: source, alt: name, draggable: false });
    this.stage = h("div", { className: "stage" }, this.image);
    this.stage.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
    this.stage.addEventListener("dblclick", (event) => this.zoom(this.scale > 1 ? 0 : STEP ** 3, this.placeOf(event)));
    this.stage.addEventListener("pointerdown", (event) => {
      this.stage.setPointerCapture(event.pointerId);
      this.fingers.set(event.pointerId, this.placeOf(event));
    });
    this.stage.addEventListener("pointermove", (event) => this.moveFinger(event));
    for (const ending of ["pointerup", "pointercancel"]) {
      this.stage.addEventListener(ending, (event) => this.fingers.delete(event.pointerId));
    }
  }

  placeOf({ clientX, clientY }) {
    const { left, top, width, height } = this.stage.getBoundingClientRect();
    return { x: clientX - left - width / 2, y: clientY - top - height / 2 };
  }

  /** Multiply the scale, keeping still what is at `fixed`. A factor of 0 shows the whole photo. */
  zoom(factor, fixed = { x: 0, y: 0 }) {
    const scale = Math.min(Math.max(this.scale * factor, 1), MOST_ZOOM);
    const growth = scale / this.scale - 1;
    this.scale = scale;
    this.pan((this.x - fixed.x) * growth, (this.y - fixed.y) * growth);
  }

  /** Move the photo, but no further than its edges. */
  pan(right, down) {
    const { clientWidth: width, clientHeight: height } = this.stage;
    const shape = this.image.naturalWidth / this.image.naturalHeight || 1;
    const shownWidth = this.scale * Math.min(width, height * shape);
    const within = (offset, spare) => Math.sign(offset) * Math.min(Math.abs(offset), Math.max(spare / 2, 0));
    this.x = within(this.x + right, shownWidth - width);
    this.y = within(this.y + down, shownWidth / shape - height);
    this.image.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.scale})`;
  }

  turnWheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? PIXELS_A_LINE : 1);
    this.zoom(STEP ** (-pixels / WHEEL_PIXELS_A_STEP), this.placeOf(event));
  }

  /** One finger drags. A second pinches around the first. */
  moveFinger(event) {
    const before = this.fingers.get(event.pointerId);
    if (!before) return;
    const now = this.placeOf(event);
    this.fingers.set(event.pointerId, now);
    const other = [...this.fingers.values()].find((place) => place !== now);
    if (!other) return this.pan(now.x - before.x, now.y - before.y);
    const apart = (place) => Math.hypot(place.x - other.x, place.y - other.y) || 1;
    this.zoom(apart(now) / apart(before), other);
  }
}

function openViewer(link) {
  const viewer = new Viewer(link.href, link.dataset.zoom);
  const actions = {
    "+": () => viewer.zoom(STEP),
    "=": () => viewer.zoom(STEP),
    "-": () => viewer.zoom(1 / STEP),
    0: () => viewer.zoom(0),
    ArrowLeft: () => viewer.pan(ARROW_PIXELS, 0),
    ArrowRight: () => viewer.pan(-ARROW_PIXELS, 0),
    ArrowUp: () => viewer.pan(0, ARROW_PIXELS),
    ArrowDown: () => viewer.pan(0, -ARROW_PIXELS),
    KeyZ: () => dialog.close(),
  };
  const controls = h(
    "div",
    { className: "actions" },
    button("+", actions["+"], "", { "aria-label": "Zoom in" }),
    button("−", actions["-"], "", { "aria-label": "Zoom out" }),
    button("Whole", actions[0]),
    button(["Close", h("kbd", {}, "Esc")], actions.KeyZ, "", { autofocus: true }),
  );
  const dialog = h("dialog", { className: "viewer", "aria-label": link.dataset.zoom }, viewer.stage, controls);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("keydown", (event) => {
    // The page's own keys would grade what is out of sight.
    event.stopPropagation();
    const action = actions[event.key] ?? actions[event.code];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  document.body.append(dialog);
  dialog.showModal();
}

addEventListener("click", (event) => {
  const link = event.target.closest("[data-zoom]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openViewer(link);
});

// Z opens the photo that has the focus, or else the one under the mouse, or else the first.
addEventListener("keydown", (event) => {
  if (event.code !== "KeyZ" || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("textarea, input:not(.tick, [data-shortcuts]), select:not([data-shortcuts])")) return;
  const near = [event.target.closest("li, .card"), document.querySelector(".photo-grid li:hover"), document];
  const link = near.map((part) => part?.querySelector("[data-zoom]")).find(Boolean);
  if (!link) return;
  event.preventDefault();
  openViewer(link);
});
