// The gallery's ticks: their count, all or none, and the arrow keys between them.

const form = document.querySelector(".gallery");
const ticks = [...form.querySelectorAll(".tick")];

function showCount() {
  const ticked = ticks.filter((tick) => tick.checked).length;
  form.querySelector("[data-ticked]").value = `${ticked} of ${ticks.length} ticked`;
}

form.querySelector("[data-tick-all]").addEventListener("click", () => {
  const someAreOff = ticks.some((tick) => !tick.checked);
  for (const tick of ticks) tick.checked = someAreOff;
  showCount();
});

form.addEventListener("keydown", (event) => {
  const position = ticks.indexOf(event.target);
  // Enter on a tick would press the first level's button.
  if (position >= 0 && event.key === "Enter" && form.querySelector(".verdicts")) event.preventDefault();
  if (event.altKey || event.metaKey || event.target.matches("select, input:not(.tick)")) return;
  const columns = getComputedStyle(form.querySelector(".photo-grid")).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step) return;
  event.preventDefault();
  ticks[position < 0 ? 0 : position + step]?.focus();
});

form.addEventListener("change", showCount);
showCount();
