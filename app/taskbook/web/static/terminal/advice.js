// One target's answer in words, with the band and advice that follow from it.

import { h } from "../dom.js";
import { roundedInterval } from "./rounding.js";
import { _, formatNumber, titleOf, translated } from "./text.js";

/** Return a chance as a whole percentage, which is never rounded to a certainty. */
function percent(chance) {
  if (chance >= 0.995) return ">99%";
  return chance <= 0.005 ? "<1%" : `${Math.round(100 * chance)}%`;
}

/** By an answer's widget: its `headline`, the `notes` under it, and its `band`, if any. */
const WIDGETS = {
  interval(result, bands) {
    const edges = bands.map(({ up_to }) => up_to).filter((edge) => edge !== null);
    const { value, low, high } = roundedInterval(result, edges);
    return {
      headline: result.target.show(value),
      notes: [_("Nine times in ten, from {low} to {high}.", { low: formatNumber(low), high: formatNumber(high) })],
      band: bands.find(({ up_to }) => up_to === null || result.value <= up_to),
    };
  },

  chances({ target, value, chances, plausible, decision, tooRare }, bands) {
    const codes = new Map([...target.options.keys()].map((level, code) => [level, code]));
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
    return { headline: target.show(decision), notes, band: bands.find(({ level }) => level === decision) };
  },
};

const withoutAnswer = () => ({ headline: _("too little is known"), notes: [_("Fill in more, or ask an expert.")] });

/** Return a band's { name, advice } in the chosen language. Each is "" if there is none, or no band. */
export function bandWords(band) {
  return { name: translated(band?.name ?? "", band?.names), advice: translated(band?.advice ?? "", band?.advices) };
}

/** Return the elements that show one of `answer`'s results. `bands` are its target's, in order. */
export function resultLines(result, bands) {
  const { headline, notes, band } = result.tooLittleKnown ? withoutAnswer() : WIDGETS[result.widget](result, bands);
  const { name, advice } = bandWords(band);
  return [
    h("b", {}, `${titleOf(result.target)}: ${headline}`, name && ` · ${name}`),
    notes.map((note) => h("small", {}, note)),
    advice && h("p", { className: "guide" }, advice),
  ];
}
