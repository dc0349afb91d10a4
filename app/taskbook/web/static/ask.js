// What-if controls that redraw the answer, and reading it aloud.

const form = document.getElementById("case");
const answer = document.getElementById("answer");
let latest = 0;
let timer;

async function redraw() {
  const [mine, body] = [++latest, new URLSearchParams(new FormData(form))];
  body.set("what_if", "");
  const response = await fetch(form.action, { method: "POST", body, redirect: "error" }).catch(() => null);
  const html = response && [200, 422].includes(response.status) && (await response.text());
  if (mine !== latest) return;
  // The server has escaped all that is in it. With no reply, the old answer must not stay.
  if (html) answer.innerHTML = html;
  else answer.textContent = "The server did not answer. Press “Get the answer” to try again.";
}

form.addEventListener("input", ({ target }) => {
  const pair = target.closest(".adjustable");
  const [box, slider] = pair?.querySelectorAll("input") ?? [];
  if (target === slider) box.value = Number(Number(slider.value).toPrecision(4));
  else if (slider) slider.value = box.value.replace(",", ".");
  if (!("answered" in form.dataset)) return;
  clearTimeout(timer);
  timer = setTimeout(redraw, 120);
});

// On a phone the answer is below the form, where it might go unnoticed.
if ("answered" in form.dataset && answer.getBoundingClientRect().top > innerHeight / 2) answer.scrollIntoView();

answer.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-speak]")) return;
  const text = [...answer.querySelectorAll("[data-spoken]")].map((part) => part.textContent.trim()).join(". ");
  speechSynthesis.cancel();
  speechSynthesis.speak(new SpeechSynthesisUtterance(text));
});
