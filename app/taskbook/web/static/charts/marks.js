// The SVG of each kind of trace. A point is { x, y } in pixels, or null for a break.

const SYMBOLS = {
  circle: "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
  diamond: "m-5 0l5-5l5 5l-5 5z",
  cross: "m-3-3l6 6m0-6l-6 6",
};
const WIDEST_BAR = 72;

/** Return an SVG element with these attributes and children. Text is always added as text. */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const at = ({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`;
const outline = (points) => points.map((point, count) => (point ? `${points[count - 1] ? "L" : "M"}${at(point)}` : "")).join("");
const symbols = (points, symbol) =>
  svg("path", { class: `dots ${symbol}`, d: points.filter(Boolean).map((point) => `M${at(point)}${SYMBOLS[symbol]}`).join("") });

const DRAW = {
  area: (_, points) => svg("path", { class: "area", d: `${outline(points)}z` }),
  dots: (trace, points) => symbols(points, trace.symbol),
  line: (trace, points, { floor }) => [
    trace.filled && points.length && svg("path", { class: "area", d: `${outline(points)}V${floor}H${points[0].x}z` }),
    svg("path", { class: `line ${trace.dash}`, d: outline(points) }),
    trace.marked && symbols(points, "circle"),
  ],
  bars: (_, points, { room }) => {
    const width = Math.min(0.8 * room, WIDEST_BAR);
    const bar = ({ x, y, base }) => `M${at({ x: x - width / 2, y: base })}V${y.toFixed(1)}h${width}V${base.toFixed(1)}z`;
    return svg("path", { class: "bar", d: points.filter(Boolean).map(bar).join("") });
  },
};

/** Return a trace's marks. `frame` has the `floor` of the chart, and the `room` of a category. */
export function marks(trace, points, frame) {
  return svg("g", { class: trace.colour }, DRAW[trace.kind](trace, points, frame));
}

/** Return the small sample of a trace that stands in the legend. */
export function sample(trace) {
  const points = {
    area: [[0, 1], [24, 1], [24, 11], [0, 11]],
    dots: [[12, 6]],
    line: [[0, 6], [24, 6]],
    bars: [[12, 0]],
  }[trace.kind].map(([x, y]) => ({ x, y, base: 12 }));
  const plain = { ...trace, filled: false, marked: false };
  return svg("svg", { viewBox: "0 0 24 12", width: 24, height: 12 }, marks(plain, points, { room: 16 }));
}
