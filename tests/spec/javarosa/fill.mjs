// Runs the browser's evaluator on the jobs that come as JSON, and prints what each gives.

import { readFileSync } from "node:fs";

globalThis.document = { getElementById: () => null };
const { Filling } = await import("../../../app/taskbook/web/static/logic/filling.js");
const { told, toText } = await import("../../../app/taskbook/web/static/logic/values.js");
const { formatted } = await import("../../../app/taskbook/web/static/logic/dates.js");

const nodeAt = (filling, place) => place.reduce((node, step) => (typeof step === "number" ? node.rows[step] : node.nodes.get(step)), filling);

function described(result) {
  if (result instanceof Date) return ["Date", toText(result) + formatted(result, "T%H:%M:%S")];
  return [{ number: "Double", string: "String", boolean: "Boolean" }[typeof result], String(result)];
}

function stateOf(node) {
  const value = node.isRepeat ? node.count : node.value;
  const triggered = node.filling.triggeredBy(node).map(([target, set]) => [target.place, set]);
  const offered = node.offered?.map(({ name }) => name);
  return [node.place, node.relevance, value, node.isRequired, node.meetsConstraint, offered, node.default, node.prompt, triggered];
}

const results = JSON.parse(readFileSync(0, "utf8")).map(({ zone, now, spec, values, lists, lastSaved, questions }) => {
  process.env.TZ = zone;
  const fill = () => new Filling(spec, values, { now: new Date(now), lists, lastSaved });
  const answer = ([place, text]) => told(() => described(nodeAt(fill(), place).result(text)), ["Error", ""]);
  return { answers: questions.map(answer), states: [...fill().walk()].map(stateOf) };
});
console.log(JSON.stringify(results));
