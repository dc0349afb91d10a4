// Notices a scanner that types like a keyboard, whichever box has the focus.

// No person types a whole name this fast.
const LONGEST_GAP_MS = 50;
const SHORTEST_CODE = 3;

/**
 * Call `onscan` with the code, the Enter or Tab that ended it, and what `snapshot` returned before its first key.
 * It hears of the event before the form does.
 */
export function listenForScanner(snapshot, onscan) {
  let burst;
  const onkeydown = (event) => {
    const isInTime = burst && event.timeStamp - burst.lastAt <= LONGEST_GAP_MS;
    if (event.key === "Enter" || event.key === "Tab") {
      if (isInTime && burst.code.length >= SHORTEST_CODE) onscan(burst.code, event, burst.before);
      burst = undefined;
    } else if (event.key?.length === 1 && !event.repeat) {
      if (!isInTime) burst = { code: "", before: snapshot() };
      burst.code += event.key;
      burst.lastAt = event.timeStamp;
    }
  };
  document.addEventListener("keydown", onkeydown, { capture: true });
}
