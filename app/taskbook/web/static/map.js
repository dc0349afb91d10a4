// The map of records. It needs no network, and lays a tile server's pictures under the points if the book has one.

const TILE = 256;
const CLOSEST = 21;
const CLOSEST_TILES = 19;
const FIRST_CLOSEST = 17;
const EQUATOR_METRES = 40_075_017;
const FURTHEST_LATITUDE = 85;
const REACH = 14;
const DRAG = 4;

const frame = document.getElementById("map");
const canvas = frame.querySelector("canvas");
const tip = frame.querySelector(".tip");
const context = canvas.getContext("2d");
const { tiles: tileAddress, records: recordAddress } = frame.dataset;
const swatches = [...document.querySelectorAll("#shades .swatch")];

/** Return a place in the Web Mercator square, from 0 to 1 each way. */
function project(latitude, longitude) {
  const sine = Math.sin((Math.max(Math.min(latitude, FURTHEST_LATITUDE), -FURTHEST_LATITUDE) * Math.PI) / 180);
  return { x: (longitude + 180) / 360, y: 0.5 - Math.atanh(sine) / (2 * Math.PI) };
}
const latitudeAt = (y) => (Math.atan(Math.sinh(Math.PI * (1 - 2 * y))) * 180) / Math.PI;

const points = JSON.parse(frame.dataset.points).map(([latitude, longitude, shade, id, caption]) => ({ ...project(latitude, longitude), shade, id, caption }));
// The rarest are drawn last, so that they are not hidden.
const counts = swatches.map((_, shade) => points.filter((point) => point.shade === shade).length);
points.sort((a, b) => counts[b.shade] - counts[a.shade]);
const view = { x: 0.5, y: 0.5, zoom: 0 };
const hiddenShades = new Set();
const tiles = new Map();

const worldSize = () => TILE * 2 ** view.zoom;
const onScreen = ({ x, y }) => [(x - view.x) * worldSize() + canvas.clientWidth / 2, (y - view.y) * worldSize() + canvas.clientHeight / 2];
const inWorld = (left, top) => ({ x: view.x + (left - canvas.clientWidth / 2) / worldSize(), y: view.y + (top - canvas.clientHeight / 2) / worldSize() });
const roundDown = (size) => [5, 2, 1].map((factor) => factor * 10 ** Math.floor(Math.log10(size))).find((round) => round <= size);

function showAll() {
  const [xs, ys] = ["x", "y"].map((axis) => points.map((point) => point[axis]).sort((a, b) => a - b));
  const fitting = Math.min(canvas.clientWidth / (xs.at(-1) - xs[0]), canvas.clientHeight / (ys.at(-1) - ys[0]));
  Object.assign(view, { x: (xs[0] + xs.at(-1)) / 2, y: (ys[0] + ys.at(-1)) / 2, zoom: Math.min(Math.log2((0.8 * fitting) / TILE), FIRST_CLOSEST) });
  draw();
}

/** Zoom by so many doublings, and keep the place at this pixel where it is. */
function zoomBy(doublings, left = canvas.clientWidth / 2, top = canvas.clientHeight / 2) {
  const before = inWorld(left, top);
  view.zoom = Math.max(Math.min(view.zoom + doublings, CLOSEST), 0);
  const after = inWorld(left, top);
  moveBy(before.x - after.x, before.y - after.y);
}

function moveBy(x, y) {
  view.x = Math.max(Math.min(view.x + x, 1), 0);
  view.y = Math.max(Math.min(view.y + y, 1), 0);
  draw();
}

function drawTiles(first, last) {
  const level = Math.min(Math.max(Math.round(view.zoom), 0), CLOSEST_TILES);
  const count = 2 ** level;
  const size = worldSize() / count;
  for (let x = Math.max(Math.floor(first.x * count), 0); x < Math.min(last.x * count, count); x++) {
    for (let y = Math.max(Math.floor(first.y * count), 0); y < Math.min(last.y * count, count); y++) {
      const src = tileAddress.replace("{z}", level).replace("{x}", x).replace("{y}", y);
      // Public servers refuse a request that does not say which site it is for.
      if (!tiles.has(src)) tiles.set(src, Object.assign(new Image(), { referrerPolicy: "origin", onload: draw, src }));
      if (tiles.get(src).naturalWidth) context.drawImage(tiles.get(src), ...onScreen({ x: x / count, y: y / count }), size + 0.5, size + 0.5);
    }
  }
}

function drawGrid(first, last, width, height) {
  const step = roundDown((360 * 180) / worldSize());
  const lines = (low, high) => Array.from({ length: Math.floor(high / step) - Math.ceil(low / step) + 1 }, (_, count) => (Math.ceil(low / step) + count) * step);
  const degrees = (value, above, below) => `${Number(Math.abs(value).toFixed(6))}°${value > 0 ? above : value < 0 ? below : ""}`;
  context.beginPath();
  for (const longitude of lines(Math.max(360 * first.x - 180, -180), Math.min(360 * last.x - 180, 180))) {
    const [left] = onScreen(project(0, longitude));
    context.moveTo(left, 0);
    context.lineTo(left, height);
    context.fillText(degrees(longitude, "E", "W"), left + 4, 14);
  }
  for (const latitude of lines(Math.max(latitudeAt(last.y), -80), Math.min(latitudeAt(first.y), 80))) {
    const [, top] = onScreen(project(latitude, 0));
    context.moveTo(0, top);
    context.lineTo(width, top);
    if (top > 30) context.fillText(degrees(latitude, "N", "S"), 4, top - 4);
  }
  context.stroke();
}

function drawScale() {
  const metresAPixel = (EQUATOR_METRES * Math.cos((latitudeAt(view.y) * Math.PI) / 180)) / worldSize();
  const metres = roundDown(120 * metresAPixel);
  const scale = frame.querySelector(".map-scale");
  scale.style.width = `${metres / metresAPixel}px`;
  scale.textContent = metres < 1000 ? `${Number(metres.toPrecision(1))} m` : `${(metres / 1000).toLocaleString("en")} km`;
}

function draw() {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(frame);
  const [first, last] = [inWorld(0, 0), inWorld(width, height)];
  Object.assign(context, { font: "11px system-ui", fillStyle: style.getPropertyValue("--muted"), strokeStyle: style.getPropertyValue("--line") });
  drawGrid(first, last, width, height);
  if (tileAddress) drawTiles(first, last);
  const colours = swatches.map((swatch) => getComputedStyle(swatch).color);
  context.strokeStyle = style.getPropertyValue("--surface");
  for (const point of points.filter(({ shade }) => !hiddenShades.has(shade))) {
    context.beginPath();
    context.arc(...onScreen(point), points.length > 2000 ? 3.5 : 5.5, 0, 2 * Math.PI);
    context.fillStyle = colours[point.shade];
    context.fill();
    context.stroke();
  }
  drawScale();
}

function pointAt({ offsetX, offsetY }) {
  const distance = (point) => Math.hypot(onScreen(point)[0] - offsetX, onScreen(point)[1] - offsetY);
  const near = points.filter((point) => !hiddenShades.has(point.shade) && distance(point) < REACH);
  return near.reverse().sort((a, b) => distance(a) - distance(b))[0];
}

// The pointers that are down, by id, and how far they have moved.
const pointers = new Map();
let dragged = 0;

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, event);
  dragged = 0;
};
canvas.onpointerup = canvas.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
canvas.onpointermove = (event) => {
  const before = pointers.get(event.pointerId);
  const point = before ? null : pointAt(event);
  tip.hidden = !point;
  canvas.classList.toggle("on-a-point", Boolean(point));
  if (point) {
    tip.textContent = point.caption;
    Object.assign(tip.style, { left: `${Math.min(event.offsetX + 10, canvas.clientWidth - tip.offsetWidth)}px`, top: `${event.offsetY + 10}px` });
  }
  if (!before) return;
  const other = [...pointers.values()].find(({ pointerId }) => pointerId !== event.pointerId);
  const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  dragged += apart(before, event);
  pointers.set(event.pointerId, event);
  if (other) zoomBy(Math.log2(apart(event, other) / apart(before, other)) || 0, event.offsetX, event.offsetY);
  else moveBy((before.clientX - event.clientX) / worldSize(), (before.clientY - event.clientY) / worldSize());
};
canvas.onclick = (event) => {
  const point = dragged < DRAG && pointAt(event);
  if (point) location.assign(`${recordAddress}/${point.id}`);
};
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoomBy(-Math.sign(event.deltaY) / 2, event.offsetX, event.offsetY);
}, { passive: false });
canvas.onkeydown = (event) => {
  const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!way) return;
  event.preventDefault();
  moveBy(...way.map((sign) => (60 * sign) / worldSize()));
};
for (const button of frame.querySelectorAll("[data-zoom-by]")) button.onclick = () => zoomBy(Number(button.dataset.zoomBy));
frame.querySelector("[data-show-all]").onclick = showAll;
document.getElementById("shades").onchange = ({ target }) => {
  hiddenShades[target.checked ? "delete" : "add"](Number(target.value));
  draw();
};
showAll();
new ResizeObserver(draw).observe(frame);
