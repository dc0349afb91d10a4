// Lets the terminal open with no network. The server puts VERSION, FILES and EXTRAS above this line.
// It never touches records: the page sends those, so that plain HTTP works too.

// The terminal's page is the same for every book, so one copy serves them all.
const SHELL = "/terminal/any/";
const TERMINAL_PAGE = /^\/terminal\/[^/]+\/$/;

// Is in a cache that holds the EXTRAS, which only some books need.
const EXTRAS_MARK = "/terminal/extras";

async function keep(urls) {
  const cache = await caches.open(VERSION);
  await cache.addAll(urls.map((url) => new Request(url, { cache: "no-cache", redirect: "error" })));
}

async function keepExtras() {
  const cache = await caches.open(VERSION);
  if (await cache.match(EXTRAS_MARK)) return;
  await keep(EXTRAS);
  await cache.put(EXTRAS_MARK, new Response());
}

async function cacheFiles() {
  await keep([SHELL, ...FILES]);
  // An update must leave the device with all that it had.
  if (await caches.match(EXTRAS_MARK)) await keepExtras();
  await skipWaiting();
}

async function deleteOldCaches() {
  const outdated = (await caches.keys()).filter((name) => name !== VERSION);
  await Promise.all(outdated.map((name) => caches.delete(name)));
}

/** Return the cached copy if there is one: on a bad network, waiting is worse than having none. */
async function cacheFirst(path, request) {
  return (await caches.match(path, { ignoreVary: true })) ?? fetch(request);
}

addEventListener("install", (event) => event.waitUntil(cacheFiles()));
addEventListener("activate", (event) => event.waitUntil(deleteOldCaches()));
addEventListener("message", (event) => event.waitUntil(keepExtras().catch(() => {})));
addEventListener("fetch", (event) => {
  const { pathname } = new URL(event.request.url);
  const path = TERMINAL_PAGE.test(pathname) ? SHELL : pathname;
  if (path === SHELL || FILES.includes(path) || EXTRAS.includes(path)) event.respondWith(cacheFirst(path, event.request));
});
