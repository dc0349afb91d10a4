// Boxes that follow their conditions, what-if controls that redraw the answer, and reading it aloud.

import { takePhotos } from "./ask-photos.js";
import { redrawOnInput } from "./redrawing.js";
import { readings } from "./typed-numbers.js";

const SLIDER_DIGITS = 4;

const form = document.getElementById("case");
const answer = document.getElementById("answer");
const isAnswered = "answered" in form.dataset;

/** Hide the boxes that do not apply. They are disabled too, so they keep their text but are not sent. */
function followConditions() {
  // Each depends on one above it, which has been seen to by then.
  for (const box of form.querySelectorAll("[data-parent]")) {
    const parent = form.elements[box.dataset.parent];
    box.hidden = parent.disabled || !JSON.parse(box.dataset.levels).includes(parent.value);
    for (const control of box.querySelectorAll("[name]")) control.disabled = box.hidden;
  }
}

/** Keep a number's box and its slider equal, whichever was changed. */
function mirror(changed) {
  const [box, slider] = changed.closest(".adjustable")?.querySelectorAll("[data-number], [type=range]") ?? [];
  if (changed === slider) box.value = Number(Number(slider.value).toPrecision(SLIDER_DIGITS));
  else if (slider && readings(box.value).length === 1) [slider.value] = readings(box.value);
}

function readAloud() {
  const parts = [...answer.querySelectorAll("[data-spoken]")].map((part) => part.textContent.trim());
  speechSynthesis.cancel();
  speechSynthesis.speak(new SpeechSynthesisUtterance(parts.join(". ")));
}

form.addEventListener("input", ({ target }) => {
  mirror(target);
  followConditions();
});
// By then the browser has put back what was typed before Back or Reload.
addEventListener("pageshow", followConditions);
followConditions();
takePhotos(form, isAnswered || form.querySelectorAll(".adjustable").length === 1);
if (isAnswered) redrawOnInput(form, answer, "The server did not answer. Press “Get the answer” to try again.");

answer.addEventListener("click", ({ target }) => {
  if (target.matches("[data-speak]")) readAloud();
});

// On a phone the answer is below the form, where it might go unnoticed.
if (isAnswered && answer.getBoundingClientRect().top > innerHeight / 2) answer.scrollIntoView();
