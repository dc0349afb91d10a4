// A target's answer from the network's outputs: the twin of `model/heads/`, `model/calibration.py`,
// `model/decisions.py` and `methods/warping.py`.

import { clip, encode, sum } from "./network.js";

const LEAST_ABOVE_ORIGIN = 1e-300;
const GREATEST_LOG_VARIANCE = 5;
const USUAL_COST = 1;

const mean = (numbers) => sum(numbers) / numbers.length;
const positionOfHighest = (numbers) => numbers.indexOf(Math.max(...numbers));

const WARPS = {
  root: { forward: Math.sqrt, inverse: (warped) => Math.max(warped, 0) ** 2 },
  log: { forward: Math.log, inverse: Math.exp },
};

function warp({ kind, origin }, value) {
  return kind === "none" ? value : WARPS[kind].forward(Math.max(value - origin, LEAST_ABOVE_ORIGIN));
}

function unwarp({ kind, origin }, warped) {
  return kind === "none" ? warped : origin + WARPS[kind].inverse(warped);
}

function softmax(scores) {
  const highest = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - highest));
  const total = sum(odds);
  return odds.map((share) => share / total);
}

/** Return the level to act on, or null for "ask an expert". `costs` is a Map by a level's name. */
function decide(levels, chances, plausible, costs) {
  if (!levels.some((level) => costs.has(String(level)))) return plausible.length === 1 ? plausible[0] : null;
  const savings = levels.map((level, code) => chances[code] * (costs.get(String(level)) ?? USUAL_COST));
  return levels[positionOfHighest(savings)];
}

/** By a calibration's kind. `outputs` holds each member's columns for the target. */
const ANSWERS = {
  interval(calibration, { target, outputs, scale, codes, unknownCost }) {
    const output = mean(outputs.flat());
    const value = clip(unwarp(scale.warp, scale.centre + scale.spread * output), target.min, target.max);
    const features = encode(calibration.encoder, [...codes, value]);
    const reach = ({ base, weights }) => {
      const known = base * Math.exp(sum(weights.map((weight, feature) => weight * features[feature])));
      return Math.sqrt(known ** 2 + unknownCost);
    };
    const warped = warp(calibration.warp, value);
    const [least, greatest] = calibration.limits;
    const low = clip(unwarp(calibration.warp, warped - reach(calibration.below)), least, value);
    const high = clip(unwarp(calibration.warp, warped + reach(calibration.above)), value, greatest);
    return { widget: "interval", value, low, high };
  },

  levels(calibration, { target, outputs, scale, isUnknown, unknownCost, tooLittleKnown, costs }) {
    const levels = [...target.options.keys()];
    const byMember = outputs.map((scores) => softmax(scores.map((score) => scale.spread * score)));
    const chances = levels.map((_, code) => mean(byMember.map((memberChances) => memberChances[code])));
    const enough = Math.min(Math.max(...chances), calibration.always_plausible);
    const ofUnknowns = calibration.costs_by_level.filter((_, parameter) => isUnknown[parameter]);
    const cost = (code) => unknownCost + sum(ofUnknowns.map((byLevel) => byLevel[code]));
    const lowered = calibration.thresholds.map((threshold, code) => threshold * Math.exp(-cost(code)));
    const mayBeAny = (code) => tooLittleKnown && !calibration.too_rare.includes(code);
    const plausible = levels.filter((_, code) => chances[code] >= Math.min(lowered[code], enough) || mayBeAny(code));
    return {
      widget: "chances",
      value: levels[positionOfHighest(chances)],
      chances,
      plausible,
      decision: tooLittleKnown ? null : decide(levels, chances, plausible, costs),
      tooRare: calibration.too_rare.map((code) => levels[code]),
    };
  },
};

/** Return what unknowns cost where the network gives their variance. */
function averagedCost({ factors, joint_factor: jointFactor }, given, overUnknowns) {
  const variance = Math.exp(Math.min(given.logVariance, GREATEST_LOG_VARIANCE)) * given.scale.spread ** 2;
  const areSeveral = overUnknowns(factors.map(Math.sign)) > 1;
  return variance * (areSeveral ? jointFactor : overUnknowns(factors));
}

/** Return one target's answer. `given` is { target, outputs, logVariance, scale, codes, isUnknown, costs }. */
export function calibrated(calibration, given) {
  const overUnknowns = (byParameter) => sum(byParameter.filter((_, parameter) => given.isUnknown[parameter]));
  const { costs, reliance, most_reliance: mostReliance, averaged } = calibration.unknowns;
  const unknownCost = overUnknowns(costs) + (averaged ? averagedCost(averaged, given, overUnknowns) : 0);
  const tooLittleKnown = overUnknowns(reliance) > mostReliance;
  const result = ANSWERS[calibration.kind](calibration, { ...given, unknownCost, tooLittleKnown });
  return { ...result, target: given.target, tooLittleKnown };
}
