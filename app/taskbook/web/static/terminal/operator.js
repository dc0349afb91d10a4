// Who is signed in. The server leaves this in a cookie, so it is known with no network.

import * as store from "./store.js";

const COOKIE = "taskbook_operator";

/** Returns { name, proof }, or null. */
export function operator() {
  const cookie = document.cookie.split("; ").find((each) => each.startsWith(`${COOKIE}=`));
  return cookie ? JSON.parse(decodeURIComponent(cookie.slice(COOKIE.length + 1))) : null;
}

/** Takes effect here at once. The server ends the sign-in at the next contact. */
export async function signOut() {
  const leaving = operator();
  document.cookie = `${COOKIE}=; path=/; max-age=0`;
  if (leaving) await store.set("signed out", [...((await store.get("signed out")) ?? []), leaving.proof]);
}
