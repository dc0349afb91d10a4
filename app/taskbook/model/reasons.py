"""Finds the words of a case's note that moved its answer. They come from the case itself."""

from typing import NamedTuple

import numpy as np

from taskbook.methods.arrays import Floats, Ints
from taskbook.model import coding
from taskbook.model.network import Model
from taskbook.spec import Values, words
from taskbook.spec.columns import NO_WORD, WordColumn

MOST_NAMED = 6
# A word is named if it does at least this share of what the strongest does.
LEAST_SHARE = 0.15


class WordEffects(NamedTuple):
    """What each term of one note that the model has a weight for does to the prediction."""

    text: str
    terms: list[words.Term]
    effects: Floats  # (terms, outputs)

    def strongest(self, output: int) -> dict[str, float]:
        """Return the words that move one output most, as the note spells them, with how far."""
        effects = self.effects[:, output]
        phrases: list[_Phrase] = []
        for place in np.argsort(-np.abs(effects), kind="stable"):
            term, effect = self.terms[place], float(effects[place])
            for position, phrase in enumerate(phrases):
                if phrase.overlaps(term) and phrase.effect * effect > 0:
                    is_strong = abs(effect) >= 2 * LEAST_SHARE * np.abs(effects).max()
                    phrases[position] = phrase.taking_in(term, effect, is_strong)
                    break
            else:
                phrases.append(_Phrase(term.start, term.end, effect))
        phrases.sort(key=lambda phrase: -abs(phrase.effect))
        return {
            self.text[phrase.start : phrase.end]: phrase.effect
            for phrase in phrases[:MOST_NAMED]
            if abs(phrase.effect) > LEAST_SHARE * abs(phrases[0].effect)
        }


class _Phrase(NamedTuple):
    """A term, with the weaker ones that overlap it and pull the same way."""

    start: int
    end: int
    effect: float

    def overlaps(self, term: words.Term) -> bool:
        return term.start < self.end and self.start < term.end

    def taking_in(self, term: words.Term, effect: float, is_strong: bool) -> "_Phrase":
        """Add a term's effect. Strong parts of an unspaced word also join up to spell it."""
        if term.is_unspaced and is_strong:
            return _Phrase(
                min(self.start, term.start), max(self.end, term.end), self.effect + effect
            )
        return self._replace(effect=self.effect + effect)


def word_effects(model: Model, case: Values, codes: Floats) -> dict[str, WordEffects]:
    """Return the effects in each of a case's notes, by key. `codes` are from `coding.cases`."""
    spec = model.spec
    listed = {scores.sources[0]: scores.codes for scores in model.encoder.scores}
    by_key = {}
    for parameter, columns in zip(spec.parameters, coding.parameter_columns(spec), strict=True):
        if isinstance(spec.columns[columns.start], WordColumn):
            known = np.flatnonzero(np.isin(codes[columns], listed.get(columns.start, [])))
            if len(known):
                note = case[parameter.key]
                terms = words.terms(note)
                effects = _effects(model, codes, columns.start + known)
                known_terms = [terms[place] for place in known]
                by_key[parameter.key] = WordEffects(words.tidied(note), known_terms, effects)
    return by_key


def _effects(model: Model, codes: Floats, places: Ints) -> Floats:
    """Return the mean of what each term adds to all the others, and of what it does alone.

    By the first only, two words that each make the model certain would both seem to do nothing.
    """
    each = np.eye(len(places) + 1, len(places), dtype=bool)  # The last row picks no term.
    x = np.tile(codes, (2 * len(each), 1))
    x[:, places] = np.where(np.vstack([each, ~each]), codes[places], NO_WORD)
    alone, without = np.split(model.predict(x), 2)
    return np.asarray((alone[:-1] - alone[-1] + without[-1] - without[:-1]) / 2)
