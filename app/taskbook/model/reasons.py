"""Finds the words of a case's note that moved its answer. They come from the case itself."""

from typing import NamedTuple

import numpy as np

from taskbook.methods.arrays import Floats, Ints
from taskbook.model import coding
from taskbook.model.network import Model
from taskbook.model.scores import Scores
from taskbook.spec import Values, words
from taskbook.spec.columns import NO_WORD, WordColumn

MOST_NAMED = 6
# A word is named if it does at least this share of what the strongest does.
LEAST_SHARE = 0.15
# The same, for the parts of words that are written without spaces.
JOINED_SHARE = 0.3


class WordEffects(NamedTuple):
    """What each term of one note that the model has a weight for does to the prediction."""

    text: str
    terms: list[words.Term]
    effects: Floats  # (terms, outputs)

    def strongest(self, output: int) -> dict[str, float]:
        """Return the words that move one output most, as the note spells them, with how far."""
        spaced, unspaced = [], []
        for term, effect in zip(self.terms, self.effects[:, output].tolist(), strict=True):
            phrase = _Phrase(term.start, term.end, effect)
            if term.is_unspaced:
                unspaced.append(phrase)
            else:
                spaced.append(phrase)
        phrases = _without_overlaps([*spaced, *_joined(unspaced)])
        return {
            self.text[phrase.start : phrase.end]: phrase.effect
            for phrase in phrases[:MOST_NAMED]
            if phrase.size > LEAST_SHARE * phrases[0].size
        }


class _Phrase(NamedTuple):
    """A stretch of a note, and its effect."""

    start: int
    end: int
    effect: float

    @property
    def size(self) -> float:
        return abs(self.effect)

    def goes_with(self, other: "_Phrase") -> bool:
        """Return True if they overlap, and pull the same way."""
        return other.start < self.end and self.start < other.end and self.effect * other.effect > 0


def _joined(parts: list[_Phrase]) -> list[_Phrase]:
    """Join up the strong parts of unspaced words, so that they spell the words again."""
    least = JOINED_SHARE * max((part.size for part in parts), default=0)
    joined: list[_Phrase] = []
    for part in sorted(parts, key=lambda part: (part.start, -part.end)):
        if part.size < least:
            continue
        if joined and joined[-1].goes_with(part):
            last = joined.pop()
            part = _Phrase(last.start, max(last.end, part.end), last.effect + part.effect)
        joined.append(part)
    return joined


def _without_overlaps(phrases: list[_Phrase]) -> list[_Phrase]:
    """Add each phrase's effect to a stronger one that it goes with. The strongest comes first."""
    kept: list[_Phrase] = []
    for phrase in sorted(phrases, key=lambda phrase: -phrase.size):
        for position, stronger in enumerate(kept):
            if stronger.goes_with(phrase):
                kept[position] = stronger._replace(effect=stronger.effect + phrase.effect)
                break
        else:
            kept.append(phrase)
    return sorted(kept, key=lambda phrase: -phrase.size)


def word_effects(model: Model, case: Values, codes: Floats) -> dict[str, WordEffects]:
    """Return the effects in each of a case's notes, by key. `codes` are from `coding.cases`."""
    spec = model.spec
    tables = (table for table in model.encoder.scores if isinstance(table, Scores))
    listed = {table.sources[0]: table.codes for table in tables}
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
