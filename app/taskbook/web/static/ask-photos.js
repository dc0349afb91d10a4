// The Ask page's boxes for photos: each takes a chosen, taken or dropped picture, and shrinks it before it is sent.

import { fill, h } from "./dom.js";
import { shrink } from "./fields/photo.js";

function asFile(dataUrl) {
  const bytes = Uint8Array.from(atob(dataUrl.split(",")[1]), (char) => char.charCodeAt(0));
  return new File([bytes], "photo.jpg", { type: "image/jpeg" });
}

/** Set up one box, and return the function by which it takes a file. `onchange` is called once it has. */
function setUp(box, onchange) {
  const [held, picker] = box.querySelectorAll("input");
  const [preview, remove, problem] = [".drop", "[data-remove]", ".problem"].map((part) => box.querySelector(part));
  // Android 14 offers the camera only to an input with `capture`, and that offers nothing else.
  const camera = h("input", { type: "file", accept: "image/*", capture: "environment", hidden: true });
  let newest;

  function show(dataUrl) {
    const chosen = new DataTransfer();
    if (dataUrl) chosen.items.add(asFile(dataUrl));
    picker.files = chosen.files;
    held.value = "";
    remove.hidden = !dataUrl;
    fill(problem);
    fill(preview, dataUrl ? h("img", { className: "photo", src: dataUrl, alt: "The photo" }) : h("p", { className: "muted" }, "Or drop a photo here."));
  }

  function change(dataUrl) {
    show(dataUrl);
    onchange();
  }

  async function take(file) {
    if (!file) return;
    newest = file;
    const dataUrl = await shrink(file).catch(() => undefined);
    if (newest !== file) return;
    if (dataUrl) return change(dataUrl);
    // The photo that the server holds, if any, stays, as the answer shown is for that one.
    if (held.value) picker.value = "";
    else show("");
    fill(problem, `“${file.name}” is not a photo that the browser can read. Use a JPEG, PNG or WebP picture.`);
  }

  for (const input of [picker, camera]) {
    // The answer must not be redrawn for the photo that is being replaced.
    input.oninput = (event) => event.stopPropagation();
    input.onchange = () => take(input.files[0]);
  }
  box.append(camera);
  box.querySelector("[data-camera]").onclick = () => camera.click();
  remove.onclick = () => change("");
  return take;
}

/** Make the form's photo boxes work. With `sendsAtOnce`, a change of photo sends the form. */
export function takePhotos(form, sendsAtOnce) {
  const boxes = [...form.querySelectorAll("[data-photo]")];
  if (!boxes.length) return;
  const takers = new Map(boxes.map((box) => [box, setUp(box, () => sendsAtOnce && form.requestSubmit())]));
  // A photo that is dropped beside its box goes to the first, or the browser would leave the page to show it.
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  addEventListener("drop", (event) => {
    const [file] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    const box = event.target.closest("[data-photo]") ?? boxes.find((shown) => shown.offsetParent);
    takers.get(box)?.(file);
  });
}
