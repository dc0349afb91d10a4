// What the terminal tells the operator about the device and its link to the server.

import { button, h, notice } from "../dom.js";
import { _ } from "./text.js";

/** Say that an admin has revoked this terminal. */
export function revokedNotice() {
  const message = _(
    "This terminal has been revoked. Its waiting records are kept: enrol it again, or save a rescue file.",
  );
  return notice("error", message);
}

/** Say that the server has never heard of this terminal's token. */
export function unknownNotice() {
  const message = _("The server does not know this terminal, as after a restore. Enrol it again: it will send what was lost.");
  return notice("error", message);
}

/** Say that scripts which the form needs did not load. A browser tries them again only after a reload. */
export function partMissingNotice() {
  const message = _("Part of this form has not arrived. Reload when you have a network.");
  return notice("error", message, " ", button(_("Reload"), () => location.reload(), "small"));
}

/** Say that a record came to the server twice, with different values. */
export function conflictNotice(ondismiss) {
  const message = _("The server already had other values for a record. Both are kept for an admin to review.");
  return notice("warning", message, " ", button(_("OK"), ondismiss, "small"));
}

/** Say how many replies have not been read, with a way down to the first. */
export function repliesNotice(count) {
  const show = () => document.querySelector("#recent .unread")?.scrollIntoView({ block: "center" });
  return notice("", _("New replies: {count}", { count }), " ", button(_("Show"), show, "small"));
}

/** Say why the page would not open with no network. Return null if it would. */
export function offlineNotice(isCached) {
  if (!isSecureContext) {
    const message = _(
      "This is plain HTTP. Entry and the outbox work, but the page cannot be installed, opened with no " +
        "network, or find your position. Keep it open while you are offline.",
    );
    return notice("warning", message);
  }
  if (isCached) return null;
  const message = _("This page cannot be opened with no network yet. Keep it open while you are offline.");
  return notice("warning", message, " ", h("a", { href: "/trust" }, _("Trust this server")));
}

/** Tell whoever is about to enrol a browser's tab to install the page first. Return null in an installed app. */
export function installFirstNotice() {
  if (matchMedia("(display-mode: standalone)").matches) return null;
  const message = _(
    "On an iPhone or iPad, install first: copy the code, choose Share and Add to Home Screen, and enrol in " +
      "the new app. It cannot see what Safari keeps, and a code works only once.",
  );
  return notice("warning", message);
}

/** Say that the browser has refused to keep the terminal's storage for good. */
export function evictionNotice() {
  const message = _(
    "This browser may delete waiting records if space runs low, and Safari does after seven days unused. " +
      "Send them soon, or save a rescue file. A terminal on the home screen is safer.",
  );
  return notice("warning", message);
}

/** Show a button in the header while a notice is above the screen, where a new one goes so as to move nothing. */
export function pointToNotices() {
  const headerBottom = document.querySelector("header").getBoundingClientRect().bottom;
  const isUnseen = (part) => part.hasChildNodes() && part.getBoundingClientRect().top < headerBottom;
  const pointer = document.getElementById("above");
  pointer.hidden = ![...document.querySelectorAll("#alerts, #replies, #returned")].some(isUnseen);
  pointer.textContent = `↑ ${_("Notice")}`;
  pointer.onclick = () => scrollTo(0, 0);
}

/** Say that the browser gives the terminal no storage. */
export function noStorageNotice() {
  const message = _(
    "This browser does not let the terminal keep records. Allow site data, or leave private mode.",
  );
  return notice("error", message);
}
