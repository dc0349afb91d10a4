// The filters above the table, a report and the map.

const form = document.getElementById("filters");
const hints = JSON.parse(form.dataset.hints);

/** Offer a filter's value box the levels or the spelling of its column. */
function suit(row) {
  const [column, test, value] = ["column", "test", "value"].map((name) => row.querySelector(`[name=${name}]`));
  const { levels = [], placeholder = "" } = hints[column.value] ?? {};
  value.placeholder = placeholder;
  value.closest(".field").hidden = test.value.endsWith("empty");
  if (row.contains(document.activeElement)) document.getElementById("levels").replaceChildren(...levels.map((level) => new Option(level)));
}

for (const event of ["change", "focusin"]) {
  form.addEventListener(event, ({ target }) => target.closest(".condition") && suit(target.closest(".condition")));
}

form.addEventListener("click", ({ target }) => {
  if (target.matches("[data-add-filter]")) {
    const row = form.querySelector("template").content.firstElementChild.cloneNode(true);
    form.querySelector("template").before(row);
    row.querySelector("select").focus();
  }
  if (target.matches("[data-remove-filter]")) {
    target.closest(".condition").remove();
    form.requestSubmit();
  }
});

form.querySelectorAll(".condition").forEach(suit);
