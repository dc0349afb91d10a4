// Lets the terminal open with no network. The server puts VERSION and FILES above this line.
// It never touches records: the page sends those, so that plain HTTP works too.

const SHELL = "/terminal/any/";

addEventListener("install", (event) => {
  const requests = [SHELL, ...FILES].map((url) => new Request(url, { cache: "no-cache", redirect: "error" }));
  event.waitUntil(caches.open(VERSION).then((cache) => cache.addAll(requests)).then(() => skipWaiting()));
});

addEventListener("activate", (event) => {
  const outdated = caches.keys().then((names) => names.filter((name) => name !== VERSION));
  event.waitUntil(outdated.then((names) => Promise.all(names.map((name) => caches.delete(name)))));
});

addEventListener("fetch", (event) => {
  const { pathname } = new URL(event.request.url);
  const path = /^\/terminal\/[^/]+\/$/.test(pathname) ? SHELL : pathname;
  if (path !== SHELL && !FILES.includes(path)) return;
  // The cache comes first: on a bad network, waiting for it is worse than having none.
  event.respondWith(caches.match(path, { ignoreVary: true }).then((hit) => hit ?? fetch(event.request)));
});
