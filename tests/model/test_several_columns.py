"""A parameter may give several model columns. Users still see one parameter."""

import math
import random
from functools import cache, cached_property

import numpy as np
import pytest

from taskbook.messages.answers import ValuesUnknown
from taskbook.messages.training import TargetLeaked
from taskbook.model import onnx_export
from taskbook.model.answer import answer
from taskbook.model.coding import level_name
from taskbook.model.recipe import Recipe
from taskbook.spec import Spec
from taskbook.spec.columns import CategoricalColumn
from taskbook.spec.fields.choice import Choice
from taskbook.training import diagnostics
from tests.support.models import PH, dataset, trained
from tests.support.site import SOIL
from tests.support.vectors import run_onnx

PESTS = ["aphid", "mite", "slug"]


class SeveralOf(Choice):
    """A value is a list of levels, with one column a level."""

    @cached_property
    def columns(self):
        return [
            CategoricalColumn(f"{self.key}.{level}", level, (False, True), ("No", "Yes"))
            for level in self.options
        ]

    def to_columns(self, values):
        codes = [
            [math.nan if chosen is None else level in chosen for level in self.options]
            for chosen in values
        ]
        return np.array(codes, float).reshape(len(values), len(self.options))

    def show(self, value):
        return ", ".join(value)


SPEC = Spec(
    parameters=[SeveralOf(key="pests", levels=PESTS), PH, PH | {"key": "noise"}],
    targets=SOIL["targets"],
)


def pest_data(yield_of):
    """Slugs are never seen."""
    draw = random.Random(0)
    cases = [
        {
            "pests": [pest for pest in ("aphid", "mite") if draw.random() < 0.5],
            "ph": draw.uniform(4, 9),
            "noise": draw.uniform(4, 9),
        }
        for _ in range(200)
    ]
    return dataset([(case, {"yield": yield_of(case) + draw.gauss(0, 0.5)}) for case in cases], SPEC)


def usual_yield(case):
    return 50 + 3 * case["ph"] - 15 * len(case["pests"])


@cache
def result():
    return trained(pest_data(usual_yield))


def ask(**changes):
    case = {"pests": ["aphid", "mite"], "ph": 6.5, "noise": 6.5} | changes
    known = {key: value for key, value in case.items() if value is not None}
    [given] = answer(1, result().bundle, [known], explain=True)
    return given


def test_its_columns_share_one_contribution():
    with_both = ask().targets["yield"].contributions
    with_none = ask(pests=[]).targets["yield"].contributions

    assert list(with_both) == ["pests", "ph", "noise"]
    assert with_both["pests"] - with_none["pests"] == pytest.approx(-30, abs=1)


def test_a_gap_in_it_is_averaged_over_as_one_unknown():
    unsure = ask(pests=None).targets["yield"]

    # With none, one or two pests, the yield is 15 above the middle one, at it or 15 below.
    assert unsure.value == pytest.approx(50 + 3 * 6.5 - 15, abs=3)
    assert 13 < unsure.high - unsure.value < 21


def test_an_unknown_parameter_is_named_once():
    assert ask(pests=None).warnings == [ValuesUnknown(names={"pests": "pests"})]


def test_significance_is_by_parameter():
    significance = result().report.significance

    assert [name for name, _ in significance.rises] == ["pests", "ph", "noise"]
    assert significance.spare == ["noise"]


def test_it_leaks_if_its_columns_together_give_the_target_away():
    data = pest_data(lambda case: 20 + 30 * len(case["pests"]))

    assert list(diagnostics.leaks(data)) == [TargetLeaked(parameter="pests", target="yield")]


def test_the_sparse_network_learns_from_it():
    recipe = Recipe(recipe="kolmogorov")

    errors = trained(pest_data(usual_yield), recipe=recipe).report.scores["yield"].by_learner

    assert errors["network"] < 0.1 * errors["baseline"]


@pytest.mark.parametrize("pests", [["mite"], None])
def test_onnx_takes_an_input_for_each_column(pests):
    inputs = {"ph": np.array([6.5]), "noise": np.array([6.5])}
    for pest in PESTS:
        inputs[f"pests.{pest}"] = np.array(["" if pests is None else level_name(pest in pests)])

    outputs = run_onnx(onnx_export.export(result().bundle), inputs)

    expected = ask(pests=pests).targets["yield"]
    assert outputs["yield"][0] == pytest.approx(expected.value, abs=1e-3)
    assert outputs["yield.high"][0] == pytest.approx(expected.high, abs=1e-3)
