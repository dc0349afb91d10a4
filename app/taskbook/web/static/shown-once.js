// Reloading would post again, and replace the code that a phone has just scanned.
history.replaceState(null, "", document.querySelector("#done").href);
