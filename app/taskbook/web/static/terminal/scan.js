// Reads a barcode or QR code through the camera, where the browser can.

import { button, h } from "../dom.js";
import { _ } from "./text.js";

const LOOK_EVERY_MS = 150;

/** Return a button that opens the camera and passes on the code that it reads, or null if the browser cannot. */
export function scanButton(ontext) {
  if (!window.BarcodeDetector || !navigator.mediaDevices) return null;
  return button(_("Scan a code"), () => scan(ontext), "camera");
}

/** Show the camera over the page, so that nothing moves, until it has read a code or the operator gives up. */
async function scan(ontext) {
  const video = h("video", { muted: true, playsInline: true });
  const cancel = button(_("Cancel"), () => cover.remove());
  const cover = h("div", { className: "scanner" }, video, cancel);
  document.body.append(cover);
  cancel.focus();
  try {
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
    await video.play();
    const detector = new BarcodeDetector();
    while (cover.isConnected) {
      const [code] = await detector.detect(video);
      if (code && cover.isConnected) {
        cover.remove();
        ontext(code.rawValue);
      }
      await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
    }
  } catch {
    video.replaceWith(h("p", { className: "notice error" }, _("The camera cannot be used. You can type the code.")));
  } finally {
    video.srcObject?.getTracks().forEach((track) => track.stop());
  }
}
