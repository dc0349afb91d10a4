// Draws every element that carries a figure, and again when a live page has changed it.

const drawn = new WeakMap();
const UTC_TIME = /^\d{4}-\d\d-\d\dT[\d:.]+\+00:00$/;

/** Plotly ignores time zones, so it is given the reader's wall-clock times. */
function inLocalTime(_, value) {
  if (typeof value !== "string" || !UTC_TIME.test(value)) return value;
  const time = new Date(value);
  return new Date(time - time.getTimezoneOffset() * 60000).toISOString().slice(0, -1);
}

async function draw(element) {
  const text = element.dataset.figure;
  if (drawn.get(element) === text) return;
  const isNew = !drawn.has(element);
  drawn.set(element, text);
  const { data, layout } = JSON.parse(text, inLocalTime);
  const look = {
    margin: { t: 10, r: 10, b: 10, l: 10 },
    font: { family: "system-ui, sans-serif", size: 12, color: "#3d4744" },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    // Dragging must scroll the page on a phone.
    dragmode: matchMedia("(hover: none)").matches ? false : "zoom",
    uirevision: "kept",
  };
  await Plotly.react(element, data, { ...look, ...layout }, { displayModeBar: false, responsive: true });
  if (isNew) {
    element.on("plotly_click", ({ points: [{ customdata }] }) => {
      if (typeof customdata === "string" && customdata.startsWith("/books/")) location.assign(customdata);
    });
  }
}

const drawAll = () => document.querySelectorAll("[data-figure]").forEach(draw);
addEventListener("refreshed", drawAll);
drawAll();
