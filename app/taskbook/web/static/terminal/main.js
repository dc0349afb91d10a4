// Puts the terminal together, and keeps it in step with its storage and the server.

import { button, fill, h } from "../dom.js";
import { deviceCard, enrol, enrolmentCard } from "./device.js";
import { Entry } from "./entry.js";
import { operator, signOut } from "./operator.js";
import { keepModel } from "./opinion.js";
import { recentCards } from "./recent.js";
import * as store from "./store.js";
import { sync } from "./sync.js";
import { _, languagesOf, speak, spoken } from "./text.js";

const RETRY_MS = 5_000;
const CONTACT_MS = 30_000;

const part = (id) => document.getElementById(id);
const link = () => new URLSearchParams(location.hash.slice(1));
const otherTabs = new BroadcastChannel(`taskbook ${store.slug}`);
const state = { reach: "unknown", conflict: false, offlineReady: true };
const painted = new Map();
let entry;

/** Redraw a part only when what it shows has changed, so that focus is not lost. */
function paint(id, inputs, draw) {
  const key = JSON.stringify([inputs, spoken()]);
  if (painted.get(id) !== key) fill(part(id), draw());
  painted.set(id, key);
}

const notice = (tone, ...content) => h("p", { className: `notice ${tone}` }, content);

function notices() {
  const dismiss = () => {
    state.conflict = false;
    render();
  };
  return [
    state.reach === "revoked" && notice("error", _("This terminal has been revoked. Its waiting records are kept: enrol it again, or save a rescue file.")),
    state.conflict && notice("warning", _("The server already had other values for a record. Both are kept for an admin to review."), " ", button(_("OK"), dismiss, "small")),
  ];
}

function offlineNotice() {
  if (!isSecureContext) return notice("warning", _("This is plain HTTP. Entry and the outbox work, but the page cannot be installed, opened with no network, or find your position. Keep it open while you are offline."));
  return !state.offlineReady && notice("warning", _("This page cannot be opened with no network yet. Keep it open while you are offline."), " ", h("a", { href: "/trust" }, _("Trust this server")));
}

function operatorLine(book, who) {
  const leave = () => signOut().then(render).then(send);
  const account = who
    ? [who.name, " · ", button(_("Sign out"), leave, "link"), " · ", h("a", { href: `/books/${store.slug}` }, _("Open the book"))]
    : h("a", { href: `/sign-in?next=${location.pathname}` }, _("Sign in to put your name on records"));
  return h("p", { className: "muted" }, book && `${book.terminal} · `, account);
}

async function render() {
  const [device, book, draft, outbox] = await Promise.all([store.get("device"), store.get("book"), store.get("draft"), store.outbox()]);
  const spec = book?.specs[book.version];
  const code = link().get("code") ?? "";
  const mustEnrol = !device || state.reach === "revoked" || Boolean(code);
  if (book) {
    entry ??= new Entry(part("work"), book, draft, saved);
    entry.learn(book);
  }
  const [needsWork, recent] = book ? recentCards(book, outbox, (line) => entry.edit(line)) : [];
  const listed = [book?.records, outbox.map(({ key, errors }) => [key, errors])];
  const waiting = outbox.length ? _("Waiting: {count}", { count: outbox.length }) : _("All sent");

  document.title = part("title").textContent = book?.title ?? "Taskbook";
  part("waiting").className = `badge ${outbox.length ? "warning" : "good"}`;
  paint("waiting", [waiting, state.reach], () => (state.reach === "offline" ? `${_("Offline")} · ${waiting}` : waiting));
  paint("operator", [book?.terminal, operator()], () => operatorLine(book, operator()));
  paint("alerts", [state.reach === "revoked", state.conflict, mustEnrol, code], () => [notices(), mustEnrol && enrolmentCard(code, enrolled)]);
  paint("returned", listed, () => needsWork);
  paint("recent", listed, () => recent);
  paint("device", [book?.version, outbox.length > 0, state.offlineReady], () => [offlineNotice(), deviceCard(spec, outbox.length, { onlanguage, onsend: send })]);
}

function saved() {
  otherTabs.postMessage("changed");
  send();
  return render();
}

function enrolled() {
  state.reach = "unknown";
  entry = undefined;
  fill(part("work"));
  return send();
}

async function onlanguage(code) {
  speak(code);
  entry?.show();
  await store.set("language", code);
  render();
}

let sending = false;
let sendAgain = false;
let timer;

async function send() {
  sendAgain = sending;
  if (sending) return;
  sending = true;
  clearTimeout(timer);
  try {
    await sync((receipts) => {
      state.conflict ||= receipts.some(({ status }) => status === "conflict");
      render();
    });
    state.reach = "online";
    keepModel();
  } catch (error) {
    state.reach = error.status === 401 ? "revoked" : "offline";
    if (state.reach === "revoked") store.set("model", undefined);
  }
  sending = false;
  // Spread out, so that phones that regain the network together do not retry together.
  const pause = (state.reach === "offline" ? RETRY_MS : CONTACT_MS) * (0.75 + Math.random() / 2);
  timer = setTimeout(send, sendAgain ? 0 : pause);
  otherTabs.postMessage("changed");
  await render();
}

async function start() {
  const book = await store.get("book");
  const offered = languagesOf(book?.specs[book.version]);
  const preferred = navigator.languages.map((tag) => tag.split("-")[0]).find((code) => offered.includes(code));
  speak((await store.get("language")) ?? preferred ?? "en");
  const code = link().get("enrol");
  if (code) await enrol(code).catch(() => history.replaceState(null, "", `#code=${code}`));
  await render();
  otherTabs.onmessage = render;
  addEventListener("hashchange", render);
  addEventListener("online", send);
  document.addEventListener("visibilitychange", () => document.hidden || send());
  send();
}

navigator.serviceWorker?.register("/terminal/worker.js").catch(() => {
  state.offlineReady = Boolean(navigator.serviceWorker.controller);
  render();
});
start().catch(() => fill(part("alerts"), notice("error", _("This browser does not let the terminal keep records. Allow site data, or leave private mode."))));
