// The device itself: enrolling it, its language, and its rescue file.

import { button, fill, h, option } from "../dom.js";
import { operator } from "./operator.js";
import * as store from "./store.js";
import { Refused, post } from "./sync.js";
import { _, catalogues, languagesOf, spoken } from "./text.js";

export async function enrol(code) {
  await store.set("device", await post("enrolments", { code }));
  // These may be another server's, as after a reinstall. The outbox and the draft stay.
  await Promise.all(["book", "model"].map((name) => store.set(name, undefined)));
  history.replaceState(null, "", location.pathname);
  // Asks the browser not to clear the outbox when the disk runs low.
  navigator.storage?.persist?.();
}

export function enrolmentCard(code, onenrolled) {
  const input = h("input", { value: code, required: true, autocapitalize: "none", autocomplete: "off" });
  const problem = h("p", { className: "problem", role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await enrol(input.value);
    } catch (error) {
      const spent = _("This code is wrong, has expired or has been used. Ask an admin for a new one.");
      return fill(problem, error instanceof Refused ? spent : _("Enrolling needs a connection to the server. Try again."));
    }
    onenrolled();
  }
  const own = h("a", { className: "button primary", href: `/books/${store.slug}/terminals/this-browser` }, _("Use this browser as a terminal"));
  const offerOwn = !code && operator();
  return h(
    "form",
    { className: "card", onsubmit },
    h("h2", {}, _("Enrol this device")),
    offerOwn && h("p", {}, own),
    !code && h("p", {}, _("Scan the QR code that an admin shows you, or type its code.")),
    h("label", { className: "field" }, h("span", {}, _("Enrolment code")), input),
    problem,
    h("button", { className: offerOwn ? "" : "primary" }, _("Enrol")),
  );
}

/** The file holds no token, so it can be passed around. */
async function saveRescueFile() {
  const [device, entries] = await Promise.all([store.get("device"), store.outbox()]);
  const file = { format: 1, book: store.slug, terminal: device?.id, entries: entries.map(({ body }) => body) };
  const href = URL.createObjectURL(new Blob([JSON.stringify(file)], { type: "application/json" }));
  h("a", { href, download: `rescue-${store.slug}-${new Date().toISOString().slice(0, 10)}.json` }).click();
}

export function deviceCard(spec, waiting, { onlanguage, onsend }) {
  const name = (code) => catalogues[code]?.name ?? new Intl.DisplayNames([code], { type: "language" }).of(code);
  const languages = languagesOf(spec).map((code) => option(code, name(code)));
  const picker = h("select", { value: spoken(), onchange: () => onlanguage(picker.value) }, languages);
  return h(
    "section",
    { className: "card" },
    h("h2", {}, _("This device")),
    waiting > 0 && h("p", { className: "actions" }, button(_("Send now"), onsend), button(_("Save a rescue file"), saveRescueFile)),
    h("label", { className: "field" }, h("span", {}, _("Language")), picker),
  );
}
