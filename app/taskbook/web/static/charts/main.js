// Draws every element that carries a figure, and again when it is resized or a live page has changed it.

import { fill, h } from "../dom.js";
import { Axis } from "./axes.js";
import { marks, sample, svg } from "./marks.js";

const LETTER = 6.6;
const LINE = 18;
const LEAST_LEFT = 56;
const LONGEST_NAME = 20;
const REACH = 40;
const LEAST_SIZE = 80;

// The figure and the width that each element was last drawn with.
const drawn = new WeakMap();

/** Give each bar the `bases` that it stands on, and its `tops`. */
function stack(traces) {
  const heights = new Map();
  for (const trace of traces) {
    trace.tops = trace.y;
    if (trace.kind !== "bars") continue;
    trace.bases = trace.x.map((x) => heights.get(x) ?? 0);
    trace.tops = trace.y.map((y, count) => trace.bases[count] + y);
    trace.x.forEach((x, count) => heights.set(x, trace.tops[count]));
  }
}

const shortened = (name) => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name);
const widthOf = (ticks) => LETTER * Math.max(0, ...ticks.map(([, text]) => shortened(text).length));

/** Return the ticks of both axes, and the edges of the plot between them. */
function layOut(x, y, width, height) {
  const yTicks = y.ticks(Math.max(height / 55, 3));
  const left = Math.max(widthOf(yTicks) + (y.title ? LINE : 0) + 10, LEAST_LEFT);
  const right = width - 14;
  let xTicks = x.ticks(Math.max((right - left) / 85, 3));
  let slanted = false;
  if (x.kind === "category") {
    const all = x.ticks(x.names.length);
    slanted = (widthOf(all) + 8) * all.length > right - left;
    xTicks = slanted ? x.ticks(Math.floor((right - left) / 24)) : all;
  }
  const floor = height - (slanted ? 0.6 * widthOf(xTicks) + LINE : LINE + 4) - (x.title ? LINE : 0);
  return { xTicks, yTicks, slanted, left, right, top: 12, floor, room: (right - left) / (x.high - x.low) };
}

function drawAxes(x, y, frame, across, up, height) {
  const { xTicks, yTicks, slanted, left, right, top, floor } = frame;
  const under = (place) => `translate(${across(place)} ${floor + 15})${slanted ? " rotate(-35)" : ""}`;
  return svg("g", { class: "axes" },
    yTicks.map(([place]) => svg("path", { d: `M${left} ${up(place)}H${right}` })),
    svg("path", { class: "floor", d: `M${left} ${floor}H${right}` }),
    yTicks.map(([place, text]) => svg("text", { x: left - 6, y: up(place) + 4, "text-anchor": "end" }, text)),
    xTicks.map(([place, text]) => svg("text", { transform: under(place), "text-anchor": slanted ? "end" : "middle" }, shortened(text))),
    svg("text", { x: (left + right) / 2, y: height - 3, "text-anchor": "middle" }, x.title),
    svg("text", { transform: `translate(12 ${(top + floor) / 2}) rotate(-90)`, "text-anchor": "middle" }, y.title));
}

function drawLevel({ text, y, side }, { left, right, top, floor }, height) {
  if (y === null || height < top || height > floor) return null;
  const x = { start: left + 6, middle: (left + right) / 2, end: right - 6 }[side];
  return svg("g", { class: "level" }, svg("path", { d: `M${left} ${height}H${right}` }), svg("text", { x, y: height - 5, "text-anchor": side }, text));
}

/** Say what the point nearest to the pointer stands for. */
function pointOut(plot, points, describe) {
  const tip = h("p", { className: "tip", hidden: true });
  plot.onpointerleave = () => (tip.hidden = true);
  plot.onpointermove = plot.onpointerdown = ({ clientX, clientY }) => {
    const box = plot.getBoundingClientRect();
    const [x, y] = [clientX - box.left, clientY - box.top];
    const distance = (point) => Math.hypot(point.x - x, point.base > y && y > point.y ? 0 : point.y - y);
    const nearest = points.reduce((best, point) => (distance(point) < distance(best) ? point : best), points[0]);
    tip.hidden = !nearest || distance(nearest) > REACH;
    if (tip.hidden) return;
    tip.textContent = describe(nearest);
    tip.style.left = `${Math.max(Math.min(nearest.x + 8, box.width - tip.offsetWidth), 0)}px`;
    tip.style.top = `${Math.max(nearest.y - tip.offsetHeight - 6, 0)}px`;
  };
  return tip;
}

function drawPlot(plot, figure) {
  const { traces, levels, notes } = figure;
  const { width, height } = plot.getBoundingClientRect();
  if (width < LEAST_SIZE || height < LEAST_SIZE) return;
  stack(traces);
  const x = new Axis(figure.x, traces.flatMap((trace) => trace.x));
  const y = new Axis(figure.y, [...traces.flatMap((trace) => trace.tops), ...levels.map((level) => level.y)]);
  const frame = layOut(x, y, width, height);
  const across = (place) => frame.left + x.share(place) * (frame.right - frame.left);
  const up = (place) => frame.floor - y.share(place) * (frame.floor - frame.top);
  const pointsOf = (trace) => trace.x.map((value, count) => {
    if (value === null || trace.y[count] === null) return null;
    return { x: across(x.place(value)), y: up(y.place(trace.tops[count])), base: trace.bases && up(trace.bases[count]), trace, count };
  });
  const points = traces.map(pointsOf);
  const [clipX, clipY] = [frame.left - 5, frame.top - 5];
  const [clipWidth, clipHeight] = [frame.right - frame.left + 10, frame.floor - frame.top + 10];
  const clipped = { x: clipX, y: clipY, width: clipWidth, height: clipHeight, viewBox: [clipX, clipY, clipWidth, clipHeight].join(" ") };
  const describe = ({ trace, count }) =>
    [`${trace.name}: ${y.show(trace.y[count])}`, x.show(trace.x[count]), trace.captions?.[count]].filter(Boolean).join(" · ");
  fill(plot,
    svg("svg", { viewBox: `0 0 ${width} ${height}` },
      drawAxes(x, y, frame, across, up, height),
      svg("svg", clipped, traces.map((trace, count) => marks(trace, points[count], frame))),
      levels.map((level) => drawLevel(level, frame, up(level.y))),
      notes.map((note) => svg("text", { x: across(x.place(note.x)), y: up(note.y) - 4, "text-anchor": "end" }, note.text))),
    pointOut(plot, points.flat().filter((point) => point && point.trace.kind !== "area"), describe));
}

/** Draw an element's figure, unless it shows that one already. */
function draw(element) {
  const state = `${element.clientWidth} ${element.dataset.figure}`;
  if (drawn.get(element) === state) return;
  drawn.set(element, state);
  const figure = JSON.parse(element.dataset.figure);
  const named = [...new Map(figure.traces.filter(({ x }) => x.length).map((trace) => [trace.name, trace])).values()];
  const plot = h("div", { className: "plot" });
  fill(element, h("ul", { className: "legend" }, named.map((trace) => h("li", {}, sample(trace), trace.name))), plot);
  drawPlot(plot, figure);
}

const resizes = new ResizeObserver((changes) => changes.forEach(({ target }) => requestAnimationFrame(() => draw(target))));

function drawAll() {
  for (const element of document.querySelectorAll("[data-figure]")) {
    draw(element);
    resizes.observe(element);
  }
}

addEventListener("refreshed", drawAll);
drawAll();
