// One target's answer in words, with the band and advice that follow from it.

import { h } from "../dom.js";
import { roundedInterval } from "./rounding.js";
import { _, formatNumber, titleOf, translated } from "./text.js";

/** Return a chance as a whole percentage, which is never rounded to a certainty. */
function percent(chance) {
  if (chance >= 0.995) return ">99%";
  return chance <= 0.005 ? "<1%" : `${Math.round(100 * chance)}%`;
}

/** Return the sentence that gives an answer's range. */
export function rangeNote({ low, high }) {
  return _("Nine times in ten, from {low} to {high}.", { low: formatNumber(low), high: formatNumber(high) });
}

/** Return the band that a number or a level falls in, if any. `bands` are in order. */
export function bandOf(bands, value) {
  if (typeof value !== "number") return bands.find(({ level }) => level === value);
  return bands.find(({ up_to }) => up_to === null || value <= up_to);
}

/** By an answer's widget: its `headline`, the `notes` under it, and the { value, low, high } `shown`, if any. */
const WIDGETS = {
  interval(result, bands) {
    const edges = bands.map(({ up_to }) => up_to).filter((edge) => edge !== null);
    const shown = roundedInterval(result, edges);
    return { headline: result.target.show(shown.value), notes: [rangeNote(shown)], shown };
  },

  chances({ target, value, chances, plausible, decision, tooRare, order = [...target.options.keys()] }) {
    const codes = new Map(order.map((level, code) => [level, code]));
    const withChance = (level) => `${target.show(level)} (${percent(chances[codes.get(level)])})`;
    const levels = plausible.map(withChance).join(", ");
    const notes = [
      decision === null ? _("It is torn between: {levels}. Ask an expert.", { levels }) : _("Plausible: {levels}.", { levels }),
    ];
    if (decision !== null && decision !== value) {
      notes.push(_("{level} is not the likeliest, but costs more to miss.", { level: withChance(decision) }));
    }
    const unjudged = tooRare.filter((level) => level !== decision && !plausible.includes(level));
    if (unjudged.length) {
      const names = unjudged.map((level) => target.show(level)).join(", ");
      notes.push(_("Too few records to rule out: {levels}.", { levels: names }));
    }
    if (decision === null) return { headline: _("no decision"), notes };
    return { headline: target.show(decision), notes, shown: { value: decision } };
  },
};

const withoutAnswer = () => ({ headline: _("too little is known"), notes: [_("Fill in more, or ask an expert.")] });
const withoutDecision = () => ({ headline: _("no decision"), notes: [_("Take another photo, or ask an expert.")] });

/** Return a band's { name, advice } in the chosen language. Each is "" if there is none, or no band. */
export function bandWords(band) {
  return { name: translated(band?.name ?? "", band?.names), advice: translated(band?.advice ?? "", band?.advices) };
}

/** Return a target's answer from the server as one of `answer`'s results. The model may know other levels than the target. */
export function asResult(target, given) {
  const common = { target, tooLittleKnown: given.too_little_known };
  if (!given.probabilities) return { ...given, ...common, widget: "interval" };
  const levelNamed = (name) => [...target.options.keys()].find((level) => String(level) === name) ?? name;
  return {
    ...given,
    ...common,
    widget: "chances",
    order: Object.keys(given.probabilities).map(levelNamed),
    chances: Object.values(given.probabilities),
    plausible: given.plausible.map(levelNamed),
    tooRare: given.too_rare.map(levelNamed),
  };
}

function worded(result, bands) {
  if (result.hasStrangePhoto) return withoutDecision();
  return result.tooLittleKnown ? withoutAnswer() : WIDGETS[result.widget](result, bands);
}

/** Return what `resultLines` tells the operator, as the server keeps it with the record. */
export function asShown(result, bands) {
  return worded(result, bands).shown ?? { value: null };
}

/** Return the line that names a target, its value in words, and its band. */
export function headlineOf(target, text, band) {
  const { name } = bandWords(band);
  return h("b", {}, `${titleOf(target)}: ${text}`, name && ` · ${name}`);
}

/** Return a band's advice as a paragraph, if it has any. */
export function adviceLine(band) {
  const { advice } = bandWords(band);
  return advice && h("p", { className: "guide" }, advice);
}

/** Return the elements that show one of `answer`'s results. `bands` are its target's, in order. */
export function resultLines(result, bands) {
  const { headline, notes, shown } = worded(result, bands);
  const band = shown && bandOf(bands, shown.value);
  return [headlineOf(result.target, headline, band), notes.map((note) => h("small", {}, note)), adviceLine(band)];
}
