// Answers from a bundle, exactly as the server's `model` package does. A test holds the two equal.

import { weekOfYear } from "../fields/date.js";
import { enteredFields, fieldFrom } from "../spec.js";
import { calibrated } from "./calibration.js";
import { memberOutputs } from "./network.js";

/** The classes of `model/seen.py`, by kind. Each says whether training saw anything like a parameter's codes, from its column's on. */
const COVERS = {
  numbers: ({ trusted }, [code]) => trusted !== null && code !== null && trusted[0] <= code && code <= trusted[1],
  levels: ({ codes }, [code]) => codes.includes(code),
  days: ({ weeks }, [day]) => day !== null && weeks.includes(weekOfYear(day)),
  words: ({ codes }, held) => held.some((code) => codes.includes(code)),
  elsewhere: () => true,
};

/**
 * The twin of `model/coding.py`. Return a Map of the `values` that apply to a record, and the Set of keys that
 * are `unknown`: gaps whose parameter applies, or would for some value of an unknown one above it.
 */
function readCase(spec, record) {
  const given = new Map(Object.entries(record).filter(([, value]) => value !== null));
  const values = new Map();
  const unknown = new Set();
  for (const field of enteredFields(spec)) {
    if (!spec.parameters.some(({ key }) => key === field.key)) continue;
    const applies = field.applies(values);
    if (applies && given.has(field.key)) values.set(field.key, given.get(field.key));
    const isGap = field.toColumns(values.get(field.key)).every((code) => code === null);
    if (isGap && (applies || unknown.has(field.shown_if.key))) unknown.add(field.key);
  }
  return { values, unknown };
}

/** Return the answer on each target that was learnt. `isUnknown` is by parameter. */
function answerTargets(bundle, codes, isUnknown, costsByTarget) {
  const unread = memberOutputs(bundle, codes);
  const targets = bundle.spec.targets.map(fieldFrom);
  // A number has no options, and one column. Any outputs that remain are variances, by target.
  const byTarget = targets.map((target) => unread.map((member) => member.splice(0, target.options.size || 1)));
  return targets.flatMap((target, position) => {
    const [outputs, logVariance] = [byTarget[position], unread[0][position]];
    const calibration = bundle.calibration[position];
    if (!calibration) return [];
    const costs = new Map(Object.entries(costsByTarget.get(target.key) ?? {}));
    return calibrated(calibration, { target, outputs, logVariance, scale: bundle.scales[position], codes, isUnknown, costs });
  });
}

/** Return the parameters with a code that training did not see. A gap is one. */
function unseenParameters(parameters, codesByParameter, seenByColumn) {
  const unread = [...seenByColumn];
  return parameters.filter((_, position) => {
    const codes = codesByParameter[position];
    const seen = unread.splice(0, codes.length);
    return !seen.every((column, place) => COVERS[column.kind](column, codes.slice(place)));
  });
}

/**
 * Return each target's `results` for a record, and the parameters that the model cannot vouch for: those left
 * `unknown`, and those with a value `unlike` what it has seen. `costs` are the book's, by target and level.
 */
export function answer(bundle, record, costs = {}) {
  const { values, unknown } = readCase(bundle.spec, record);
  const parameters = bundle.spec.parameters.map(fieldFrom);
  const codesByParameter = parameters.map((field) => field.toColumns(values.get(field.key)));
  const isUnknown = parameters.map(({ key }) => unknown.has(key));
  const unseen = unseenParameters(parameters, codesByParameter, bundle.seen);
  return {
    results: answerTargets(bundle, codesByParameter.flat(), isUnknown, new Map(Object.entries(costs))),
    unknown: unseen.filter((field) => !values.has(field.key) && field.applies(values)),
    unlike: unseen.filter((field) => values.has(field.key)),
  };
}
