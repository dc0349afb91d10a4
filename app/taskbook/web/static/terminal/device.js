// The device itself: enrolling it, its language, and its rescue file.

import { button, card, fill, h, labelled, option } from "../dom.js";
import { installFirstNotice } from "./notices.js";
import { operator } from "./operator.js";
import * as store from "./store.js";
import { forgetSubjects } from "./subjects.js";
import { Refused, post } from "./sync.js";
import { _, currentLanguage, isModelTranslated, languageName } from "./text.js";

const RESCUE_FORMAT = 1;

/** Trade an enrolment code for this device's token. By its former token, it keeps its earlier records. */
export async function enrol(code) {
  const former = await store.get("device");
  await store.set("device", await post("enrolments", { code, former_token: former?.token }));
  await store.retryRefused();
  // These may be another server's, as after a reinstall. The outbox, its copies and the draft stay.
  await Promise.all(["history", "book", "model", "checked"].map((name) => store.set(name, undefined)));
  await forgetSubjects();
  history.replaceState(null, "", location.pathname);
}

/** Return the form that enrols this device. `code` is the one in the link that was opened, or "". */
export function enrolmentCard(code, onenrolled) {
  const input = h("input", { value: code, required: true, autocapitalize: "none", autocomplete: "off" });
  const problem = h("p", { className: "problem", role: "alert" });

  async function onsubmit(event) {
    event.preventDefault();
    try {
      await enrol(input.value);
    } catch (error) {
      return fill(problem, explainFailure(error));
    }
    onenrolled();
  }

  // Someone who is signed in needs no code.
  const offersShortcut = !code && Boolean(operator());
  const href = `/books/${store.slug}/terminals/this-browser`;
  const shortcut = h("a", { className: "button primary", href }, _("Use this browser as a terminal"));
  return h(
    "form",
    { className: "card", onsubmit },
    h("h2", {}, _("Enrol this device")),
    installFirstNotice(),
    offersShortcut && h("p", {}, shortcut),
    !code && h("p", {}, _("Scan the QR code that an admin shows you, or type its code.")),
    labelled(_("Enrolment code"), input),
    problem,
    h("button", { className: offersShortcut ? "" : "primary" }, _("Enrol")),
  );
}

function explainFailure(error) {
  if (error instanceof Refused) {
    return _("This code is wrong, has expired or has been used. Ask an admin for a new one.");
  }
  return _("Enrolling needs a connection to the server. Try again.");
}

/** Download the outbox as a file that an admin can load. It holds no token, so it can be passed around. */
async function saveRescueFile() {
  const device = await store.get("device");
  const entries = (await store.outbox()).map(({ body }) => body);
  const file = { format: RESCUE_FORMAT, book: store.slug, terminal: device?.id, entries };
  const href = URL.createObjectURL(new Blob([JSON.stringify(file)], { type: "application/json" }));
  const [today] = new Date().toISOString().split("T");
  h("a", { href, download: `rescue-${store.slug}-${today}.json` }).click();
}

/** Return the card with the language menu and, while records are waiting, the ways to send them. */
export function deviceCard(languageCodes, waitingCount, { onlanguage, onsend }) {
  const languages = languageCodes.map((code) => option(code, languageName(code)));
  const onchange = ({ target }) => onlanguage(target.value);
  const actions = [button(_("Send now"), onsend), button(_("Save a rescue file"), saveRescueFile)];
  return card(
    _("This device"),
    waitingCount > 0 && h("p", { className: "actions" }, actions),
    labelled(_("Language"), h("select", { value: currentLanguage(), onchange }, languages)),
    isModelTranslated() && h("small", {}, _("The terminal's own text is model-translated, and may have mistakes.")),
  );
}
