"""How an answer is laid out on the Ask page."""

import pytest

from taskbook.model.target_answers import NumberAnswer
from taskbook.spec import Spec
from taskbook.web.charts.answers import IntervalCard
from tests.support.lab import PARAMETERS


@pytest.mark.parametrize(
    ("declared", "interval", "drawn"),
    [
        ((0, 14), (4.7, 6.0), (0, 14)),
        ((0, 1100), (4.7, 6.0), (0, 10)),
        ((3, 1100), (4.7, 6.0), (3, 10)),
        ((0, 2000), (1147, 1159), (1100, 1200)),
        ((-50, 50), (-0.31, -0.29), (-0.4, -0.2)),
        ((0, 100), (5, 5), (0, 100)),
    ],
)
def test_an_interval_too_small_to_see_is_drawn_on_a_part_of_the_range(declared, interval, drawn):
    spec = Spec(
        parameters=[{"key": "lime", "type": "boolean"}],
        targets=[{"key": "ph", "type": "number", "min": declared[0], "max": declared[1]}],
    )
    low, high = interval
    answer = NumberAnswer(value=(low + high) / 2, low=low, high=high)

    scale = IntervalCard(spec, {}, spec.targets[0], answer, bands=[]).scale

    assert (scale.low, scale.high) == drawn


def test_the_reasons_mark_a_parameter_that_is_unknown_or_does_not_apply():
    target = {"key": "days", "type": "number", "min": 0, "max": 30}
    spec = Spec(parameters=PARAMETERS, targets=[target])
    shares = {"fever": 3, "smoker": 2, "packs": 0}
    answer = NumberAnswer(value=9, low=5, high=12, contributions=shares)

    card = IntervalCard(spec, {"smoker": False}, spec.targets[0], answer, bands=[])

    names = [reason.name for reason in card.reasons]
    assert names == ["fever (unknown)", "smoker", "packs (does not apply)"]
    assert not card.leaves_out_unknowns
    shares["fever"] = 0
    assert card.leaves_out_unknowns
    undecided = IntervalCard(spec, {}, spec.targets[0], answer, bands=[])
    assert "packs (unknown)" in [reason.name for reason in undecided.reasons]
