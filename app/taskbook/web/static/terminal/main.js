// Puts the terminal together, and keeps it in step with its storage and the server.

import { button, fill, h } from "../dom.js";
import { filling, languagesOf } from "../spec.js";
import { deviceCard, enrol, enrolmentCard } from "./device.js";
import { Entry } from "./entry.js";
import { loadExtras } from "./extras.js";
import { isUnread, markRead, pastRecords } from "./history.js";
import { forgetLateAnswers, lateAnswers } from "./late-answers.js";
import { conflictNotice, evictionNotice, noStorageNotice, offlineNotice, partMissingNotice, pointToNotices, repliesNotice, revokedNotice, unknownNotice } from "./notices.js";
import { checkSignIn, operator, signOut } from "./operator.js";
import { keepModel } from "./opinion.js";
import { linesOf, recentCard, returnedCard } from "./recent.js";
import { steadily } from "./steady.js";
import * as store from "./store.js";
import { fetchSubjects, forgetSubjects, openRegister } from "./subjects.js";
import { UNAUTHORISED, sync, wasRevoked } from "./sync.js";
import { _, closest, currentLanguage, setLanguage } from "./text.js";

const RETRY_MS = 5_000;
const CONTACT_MS = 30_000;
// An awaited answer is asked for this soon, and then ever less often.
const FIRST_ASK_MS = 800;
const ASK_GROWTH = 1.3;

const otherTabs = new BroadcastChannel(`taskbook ${store.slug}`);
const state = {
  // How the last contact went: "unknown", "online", "offline" or "revoked".
  connection: "unknown",
  // True if a terminal that is shut out was never revoked, and so keeps its copies of sent records.
  isUnknown: false,
  hasConflict: false,
  // False if the service worker could not keep the page for use with no network.
  isCached: true,
  // False if the browser would not promise to keep the outbox.
  isPersistent: true,
  // True if the book needs scripts that could not be loaded.
  lacksScripts: false,
  showsOlder: false,
  // How many syncs, since a record was last sent, have ended with an answer still to come.
  unanswered: 0,
};
// What each part of the page was last drawn from, by its id.
const drawnFrom = new Map();
let entry;

const part = (id) => document.getElementById(id);
const languagesFor = (book) => languagesOf(book?.specs[book.version], book?.bands);

/** Return a parameter from after the # in the address, which is where enrolment links put their code. */
function linkParameter(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
}

/** Return the book once all that its forms need has been loaded, or nothing if that fails. */
async function readyBook() {
  const book = await store.get("book");
  if (await loadExtras(book)) return book;
  state.lacksScripts = true;
  return undefined;
}

/** Fetch the form's lists and pictures, apart from the outbox. With no `book`, forget them. */
function keepAttachments(book) {
  if (entry) filling?.keepAttachments(book, book ? entry.versions : [], render).catch(() => {});
}

/** Keep the form's picker of subjects up to date, or say that its scripts did not load. */
function showSubjects(book, lines) {
  const onfailure = () => {
    if (state.lacksScripts) return;
    state.lacksScripts = true;
    render();
  };
  openRegister(book, lines).then(() => book?.subjects && steadily(() => entry?.offerSubjects()), onfailure);
}

// Drawing

/** Fill a part of the page by `draw`, but only if its inputs have changed, so that focus is not lost. */
function paint(id, inputs, draw) {
  const fingerprint = JSON.stringify([inputs, currentLanguage()]);
  if (drawnFrom.get(id) !== fingerprint) steadily(() => fill(part(id), draw()));
  drawnFrom.set(id, fingerprint);
}

/** Bring the whole page up to date with the device's storage. */
async function render() {
  // Loading can be slow, and what is read with the book must not be stale by the end of it.
  if (!filling) await readyBook();
  const [device, book, draft, outbox, past, late] = await Promise.all([
    store.get("device"),
    readyBook(),
    store.get("draft"),
    store.outbox(),
    pastRecords(),
    lateAnswers(),
  ]);
  // The book may offer a language that suits the browser better.
  if (book && !entry) setLanguage(await startingLanguage());
  if (book) {
    entry ??= new Entry(part("work"), book, draft, onsaved, linesOf(book, outbox, [], [])[0]?.values);
    entry.setBook(book);
    entry.setLateAnswers(late);
  }
  paintHeader(book, outbox.length);
  paint("operator", [book?.terminal, operator()], () => operatorLine(book));
  paintAlerts(device);
  paintRecords(book, outbox, book ? past : [], late);
  paint("device", [languagesFor(book), outbox.length > 0, state.isCached, state.isPersistent], () => [
    !state.isPersistent && evictionNotice(),
    offlineNotice(state.isCached),
    deviceCard(languagesFor(book), outbox.length, { onlanguage, onsend: send }),
  ]);
  steadily(pointToNotices);
}

function paintHeader(book, waitingCount) {
  document.title = book?.title ?? "Taskbook";
  part("title").textContent = book?.title ?? "Taskbook";
  const waiting = waitingCount ? _("Waiting: {count}", { count: waitingCount }) : _("All sent");
  const text = state.connection === "offline" ? `${_("Offline")} · ${waiting}` : waiting;
  part("waiting").className = `badge ${waitingCount ? "warning" : "good"}`;
  paint("waiting", text, () => text);
}

function operatorLine(book) {
  return h("p", { className: "muted" }, book && `${book.terminal} · `, accountLinks());
}

function accountLinks() {
  const signedIn = operator();
  if (!signedIn) {
    return h("a", { href: `/sign-in?next=${location.pathname}` }, _("Sign in to put your name on records"));
  }
  const leave = () => signOut().then(render).then(send);
  const bookLink = h("a", { href: `/books/${store.slug}/overview` }, _("Open the book"));
  return [signedIn.name, " · ", button(_("Sign out"), leave, "link"), " · ", bookLink];
}

function paintAlerts(device) {
  const code = linkParameter("code");
  const isRevoked = state.connection === "revoked";
  const mustEnrol = !device || isRevoked || Boolean(code);
  const dismissConflict = () => {
    state.hasConflict = false;
    render();
  };
  paint("alerts", [isRevoked, state.isUnknown, state.hasConflict, state.lacksScripts, mustEnrol, code], () => [
    state.lacksScripts && partMissingNotice(),
    isRevoked && (state.isUnknown ? unknownNotice() : revokedNotice()),
    state.hasConflict && conflictNotice(dismissConflict),
    mustEnrol && enrolmentCard(code, onenrolled),
  ]);
}

function paintRecords(book, outbox, past, late) {
  const unread = past.filter(isUnread);
  const showOlder = () => {
    state.showsOlder = true;
    render();
  };
  const actions = {
    edit: (line) => entry.edit(line),
    discard,
    markRead: unread.length > 0 && (() => markRead(unread).then(onsaved)),
    showOlder: !state.showsOlder && showOlder,
  };
  const lines = book ? linesOf(book, outbox, past, late) : [];
  showSubjects(book, lines);
  const inputs = [book?.records, book?.bands, book?.version, book?.keepsHistory, book?.answers_follow, past, late, outbox.map(({ key, errors }) => [key, errors])];
  paint("replies", unread.length, () => unread.length > 0 && repliesNotice(unread.length));
  paint("returned", inputs, () => returnedCard(book, lines, actions));
  paint("recent", [inputs, state.showsOlder], () => recentCard(book, lines, actions));
}

// What the operator does

function onsaved() {
  otherTabs.postMessage("changed");
  send();
  return render();
}

async function discard(line) {
  await store.discard(line.of.keys);
  await onsaved();
}

function onenrolled() {
  state.connection = "unknown";
  entry = undefined;
  fill(part("work"));
  askToKeepStorage();
  return send();
}

async function onlanguage(code) {
  setLanguage(code);
  entry?.show();
  await store.set("language", code);
  render();
}

// Sending

let sending = false;
let sendAgain = false;
let timer;

/** Sync now, and set the timer for the next time. A call during a sync asks for another straight after. */
async function send() {
  if (sending) {
    sendAgain = true;
    return;
  }
  sending = true;
  sendAgain = false;
  clearTimeout(timer);
  await syncAndNoteOutcome();
  sending = false;
  timer = setTimeout(send, sendAgain ? 0 : nextPause());
  otherTabs.postMessage("changed");
  await render();
  if (state.connection === "online") keepAttachments(await store.get("book"));
  if (state.connection === "online") fetchSubjects().catch(() => {});
  if (state.connection === "revoked") keepAttachments(undefined);
}

async function syncAndNoteOutcome() {
  try {
    const awaitsAnswers = await sync((receipts) => {
      state.unanswered = 0;
      state.hasConflict ||= receipts.some(({ status }) => status === "conflict");
      render();
    });
    state.connection = "online";
    state.unanswered = awaitsAnswers ? state.unanswered + 1 : 0;
    keepModel();
  } catch (error) {
    // With no answer, the copies stay until the next try.
    const isRevoked = error.status === UNAUTHORISED && (await wasRevoked().catch(() => undefined));
    if (isRevoked) await store.forgetCopies().catch(() => {});
    state.isUnknown = isRevoked === false;
    state.connection = error.status === UNAUTHORISED ? "revoked" : "offline";
    state.unanswered = 0;
    if (state.connection === "revoked") await forgetWhatTheServerHas();
  }
  // A contact does this for a terminal that can make one.
  if (operator() && (state.connection === "revoked" || !entry)) checkSignIn().then(render);
}

/** Forget the records, replies, model and subjects that came from the server. */
function forgetWhatTheServerHas() {
  entry?.forgetSentRecords();
  return Promise.allSettled([
    store.change("book", (book) => book && { ...book, records: [] }),
    store.set("model", undefined),
    store.set("history", undefined),
    forgetLateAnswers(),
    forgetSubjects(),
  ]);
}

/** Return the wait before the next sync, give or take a quarter so that phones do not retry together. */
function nextPause() {
  const usual = state.connection === "offline" ? RETRY_MS : CONTACT_MS;
  const forAnswer = state.unanswered ? FIRST_ASK_MS * ASK_GROWTH ** (state.unanswered - 1) : Infinity;
  return Math.min(usual, forAnswer) * (0.75 + Math.random() / 2);
}

// Starting

/** Return the language that the operator chose, or else the browser's first that the terminal offers. */
async function startingLanguage() {
  const offered = languagesFor(await readyBook());
  const preferred = navigator.languages.map((tag) => closest(offered, tag));
  return (await store.get("language")) ?? preferred.find(Boolean) ?? "en";
}

/** Ask the browser never to clear the outbox. One that refuses may agree later, as once the page is installed. */
async function askToKeepStorage() {
  if (!(await store.get("device"))) return;
  // Over plain HTTP there is no way to ask, and so no promise.
  state.isPersistent = Boolean(await navigator.storage?.persist().catch(() => false));
  render();
}

async function start() {
  setLanguage(await startingLanguage());
  const code = linkParameter("enrol");
  // If this fails, the enrolment form is shown with the code filled in.
  if (code) await enrol(code).catch(() => history.replaceState(null, "", `#code=${code}`));
  await render();
  askToKeepStorage();
  otherTabs.onmessage = render;
  addEventListener("scroll", pointToNotices);
  addEventListener("hashchange", render);
  addEventListener("online", send);
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) send();
  });
  send();
}

navigator.serviceWorker?.register("/terminal/worker.js").catch(() => {
  state.isCached = Boolean(navigator.serviceWorker.controller);
  render();
});
start().catch(() => fill(part("alerts"), noStorageNotice()));
