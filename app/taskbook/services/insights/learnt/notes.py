"""A note's effect on a target: a bar for each word that clearly moves it."""

from collections import defaultdict

import numpy as np
from scipy.special import chdtri

from taskbook.messages import learnt as messages
from taskbook.methods.arrays import Floats
from taskbook.methods.effects import Shape
from taskbook.services.insights.learnt import axes
from taskbook.services.insights.learnt.judging import (
    LITTLE,
    MOST_COURSES,
    Outcome,
    Sized,
    Yardstick,
)
from taskbook.services.insights.learnt.report import Course, Effect
from taskbook.services.insights.learnt.words import Word
from taskbook.spec import Spec

# Words can share a weight that is no more one's than another's. So the notes with a word must also
# differ from the rest, by so many standard errors.
LEAST_CONTRAST = 3


def clear_effect(spec: Spec, key: str, tried: list[Word], yardstick: Yardstick) -> Sized | None:
    """Return bars for the words whose effect on a target chance would not give, if any."""
    if not tried:
        return None
    changes = yardstick.read(np.array([word.changes for word in tried]))
    counts = np.array([len(word.uses) for word in tried])
    # Records that rules have labelled vouch for nothing, and a subject's for no more than one.
    vouching = [
        min(word.groups, sum(yardstick.rows[use.row] for use in word.uses)) for word in tried
    ]
    by_chance = chdtri(1, yardstick.false_alarm_chance / len(tried)) * yardstick.noise**2
    is_clear = np.array(vouching)[:, None] * changes**2 > by_chance
    contrasts = yardstick.pick(np.array([word.contrasts for word in tried]))
    is_clear &= contrasts * np.sign(changes) > LEAST_CONTRAST
    is_clear &= np.abs(changes) > LITTLE * yardstick.spread
    squares = (counts[:, None] * changes**2 * is_clear)[:, yardstick.outputs]
    if not squares.any():
        return None
    moved_most = np.argsort(-squares.sum(axis=0))[:MOST_COURSES]
    outputs = yardstick.outputs[moved_most[squares.any(axis=0)[moved_most]]].tolist()
    shown = _without_repeats(tried, squares[:, moved_most].sum(axis=1), changes[:, outputs[0]])
    shown.sort(key=lambda place: -changes[place, outputs[0]])
    labels = [tried[place].spelling for place in shown]
    effect = Effect(
        parameter=key,
        title=spec.distinct_names[key],
        points=None,
        of_words=True,
        labels=labels,
        records=counts[shown].tolist(),
        courses=[_course(yardstick, output, labels, changes[shown, output]) for output in outputs],
    )
    return Sized(float(squares[shown].sum()), effect)


def _without_repeats(tried: list[Word], sizes: Floats, changes: Floats) -> list[int]:
    """Return the places of the largest, but none that mostly overlaps a larger of the same sign."""
    shown: list[int] = []
    told: dict[bool, set[tuple[int, int]]] = defaultdict(set)
    for place in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist():
        uses = tried[place].uses
        alike = told[changes[place] > 0]
        is_repeat = 2 * sum(not alike.isdisjoint(use.characters) for use in uses) > len(uses)
        if not is_repeat and tried[place].spelling not in [tried[at].spelling for at in shown]:
            shown.append(place)
            alike.update(*(use.characters for use in uses))
    return shown[: axes.MOST_BARS]


def _course(yardstick: Yardstick, output: int, labels: list[str], changes: Floats) -> Course:
    outcome = Outcome.of(yardstick.head, output)
    strongest = int(np.abs(changes).argmax())
    summary = messages.WordRaises if changes[strongest] > 0 else messages.WordLowers
    size = outcome.size(abs(changes[strongest]))
    return outcome.course(
        changes, Shape.DIFFERS, summary(subject=outcome.subject, size=size, word=labels[strongest])
    )
