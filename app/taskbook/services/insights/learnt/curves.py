"""Each parameter's effect on each target, as the model has it, where that is more than chance."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from taskbook.messages import Message
from taskbook.messages import learnt as messages
from taskbook.methods import effects
from taskbook.methods.arrays import Floats, Ints
from taskbook.methods.effects import LocalEffects, Shape
from taskbook.methods.repeats import design_effect
from taskbook.model.dataset import Dataset
from taskbook.model.network import Model
from taskbook.services.insights.learnt import axes, dates, judging
from taskbook.services.insights.learnt.axes import Axis
from taskbook.services.insights.learnt.judging import (
    LITTLE,
    MOST_COURSES,
    Outcome,
    Sized,
    Yardstick,
)
from taskbook.services.insights.learnt.report import Course, Effect

# The rows that are moved, over all the steps of all the axes; and the limits for one step.
MOVED_ROWS = 100_000
FEWEST_ROWS_A_STEP = 25
MOST_ROWS_A_STEP = 300
# A curve that follows noise is taken to have this many degrees of freedom.
FREEDOM_OF_A_CURVE = 4
# A turn counts if it comes back by this share of the span, and by so many standard errors of the
# mean of a fifth of the records.
LEAST_TURN = 0.12
ERRORS_IN_A_TURN = 2.5
# An effect goes both ways if this share of it cancels. Else it may only be larger in large cases.
BOTH_WAYS = 0.3
# "Mostly between" leaves out this share of the change at each end.
SLOW_END = 0.1


class Traced(NamedTuple):
    axis: Axis
    local: LocalEffects


def trace(model: Model, data: Dataset) -> list[Traced]:
    """Return the model's effects on all its outputs, along each axis."""
    found = [*axes.of_parameters(data.spec, data.x), *dates.of_parameters(data.spec, data.x)]
    steps = sum(len(axis.points) - 1 for axis in found)
    most_rows = min(max(MOVED_ROWS // max(steps, 1), FEWEST_ROWS_A_STEP), MOST_ROWS_A_STEP)

    def along(axis: Axis) -> LocalEffects:
        def predict_at(rows: Ints, points: Ints) -> Floats:
            return judging.predict(model, axis.moved(data.spec, data.x, rows, points))

        return effects.accumulate(axis.positions, len(axis.points), predict_at, most_rows)

    return [Traced(axis, along(axis)) for axis in found]


def clear_effects(data: Dataset, traced: list[Traced], yardstick: Yardstick) -> list[Sized]:
    """Return the effects on a target that chance would not give."""
    return list(filter(None, (_effect(data, axis, local, yardstick) for axis, local in traced)))


def _effect(data: Dataset, axis: Axis, local: LocalEffects, yardstick: Yardstick) -> Sized | None:
    """Return an effect with its size, or None if no output clearly moves along this axis."""
    nearest = np.round(axis.positions[yardstick.rows])
    is_placed = ~np.isnan(nearest)
    if not is_placed.any():
        return None
    points = nearest[is_placed].astype(int)
    counts = np.bincount(points, minlength=len(axis.points))
    curves = yardstick.read(local.curves - counts @ local.curves / counts.sum())
    curves = curves - counts @ curves / counts.sum()
    squares = counts @ curves**2
    scatter = local.scatter[:, yardstick.head.columns]
    scatter = scatter.sum(axis=0) if axis.is_curve else scatter.max(axis=0)
    goes_both_ways = local.cancelled[yardstick.head.columns] > BOTH_WAYS
    freedom = len(counts) - 1
    if axis.is_curve:
        freedom = min(freedom, FREEDOM_OF_A_CURVE)
    by_chance = chdtri(freedom, yardstick.false_alarm_chance) * yardstick.noise**2

    order = axis.display_order
    courses = []
    moved_most = yardstick.outputs[np.argsort(-squares[yardstick.outputs])]
    for output in moved_most[:MOST_COURSES].tolist():
        curve = curves[:, output]
        at_rows = np.zeros(len(nearest))
        at_rows[is_placed] = curve[points]
        repeats = design_effect(at_rows, yardstick.truth(output), yardstick.groups)
        spread = yardstick.spread[output]
        noise = yardstick.noise[output]
        is_clear = squares[output] > repeats * by_chance[output] and np.ptp(curve) > LITTLE * spread
        # Then what a step does on average says little of what it does to any one case.
        if goes_both_ways[output] and scatter[output] > max(spread, 2 * noise, 3 * np.ptp(curve)):
            shape = Shape.DEPENDS
        elif not is_clear:
            continue
        elif axis.is_ordered:
            error = noise * math.sqrt(5 * repeats / len(points))
            shape = effects.shape_of(
                curve, max(LEAST_TURN * np.ptp(curve), ERRORS_IN_A_TURN * error)
            )
        else:
            shape = Shape.DIFFERS
        courses.append(_course(axis, Outcome.of(yardstick.head, output), curve, shape))
    if not courses:
        return None
    effect = Effect(
        parameter=data.spec.parameters[axis.parameter].key,
        title=axis.title,
        points=axis.points.tolist() if axis.is_curve else None,
        labels=[axis.label(point) for point in order],
        records=counts[order].tolist(),
        courses=courses,
    )
    # A straight slope's variance is a twelfth of the square of its span.
    return Sized(float(squares.sum() + len(points) * (scatter**2).sum() / 12), effect)


def _course(axis: Axis, outcome: Outcome, curve: Floats, shape: Shape) -> Course:
    summary = _summary(axis, curve, shape, outcome.subject, outcome.size(float(np.ptp(curve))))
    return outcome.course(curve[axis.display_order], shape, summary)


def _summary(axis: Axis, curve: Floats, shape: Shape, subject: str, size: str) -> Message:
    highest = axis.near(int(curve.argmax()))
    lowest = axis.near(int(curve.argmin()))
    match shape:
        case Shape.RISES | Shape.FALLS:
            rises = shape is Shape.RISES
            start, end = map(axis.near, _steep_part(curve if rises else -curve))
            slope = messages.EffectRises if rises else messages.EffectFalls
            return slope(subject=subject, size=size, start=start, end=end)
        case Shape.PEAKS:
            at = axis.near(1 + int(curve[1:-1].argmax()))
            return messages.EffectPeaks(subject=subject, size=size, at=at)
        case Shape.DIPS:
            at = axis.near(1 + int(curve[1:-1].argmin()))
            return messages.EffectDips(subject=subject, size=size, at=at)
        case Shape.DEPENDS:
            return messages.EffectDepends(subject=subject)
    extremes = messages.EffectWaves if shape is Shape.WAVES else messages.EffectDiffers
    return extremes(subject=subject, size=size, highest=highest, lowest=lowest)


def _steep_part(rising: Floats) -> tuple[int, int]:
    """Return the points between which a curve makes nearly all of its rise."""
    made = (rising - rising.min()) / np.ptp(rising)
    bottom = int(made.argmin())
    end = bottom + int(np.argmax(made[bottom:] >= 1 - SLOW_END))
    return int(np.flatnonzero(made[:end] <= SLOW_END)[-1]), end
