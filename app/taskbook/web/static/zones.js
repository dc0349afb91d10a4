// The time zone in which a page shows times.

const isKnown = (zone) => {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone: zone }));
  } catch {
    return false;
  }
};

/** Return the book's time zone, or undefined for the reader's own. */
export function bookZone() {
  const { zone } = document.body.dataset;
  return zone && isKnown(zone) ? zone : undefined;
}

// Swedish writes a time almost as ISO does.
const wallClock = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "medium", timeZone: bookZone() });

/** Return an ISO time as the milliseconds at which a clock in UTC shows what the page's clock does. */
export function onTheWall(time) {
  const hasZone = /(Z|[+-]\d\d:\d\d)$/.test(time);
  return Date.parse(`${hasZone ? wallClock.format(new Date(time)).replace(" ", "T") : time}Z`);
}

// An admin is offered this browser's zone for a book that has none.
const offer = document.getElementById("zone-offer");
const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (offer && ownZone && !/^(Etc\/)?(UTC|GMT)$/.test(ownZone)) {
  offer.querySelector("[name=time_zone]").value = ownZone;
  offer.querySelector("b").textContent = ownZone.replaceAll("_", " ");
  offer.hidden = false;
}
