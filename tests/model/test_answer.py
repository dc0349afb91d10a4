"""How sure an answer is, and what it warns of."""

from functools import cache

import numpy as np
import pytest

from taskbook.messages.answers import ValuesUnknown
from taskbook.model.answer import answer
from taskbook.spec import Spec
from tests.support.models import KIND, PH, dataset, number_field, trained, wavy_result
from tests.support.samples import demo_table, soil_rows


@pytest.mark.parametrize(
    ("case", "warnings"),
    [
        ({"ph": 6, "kind": "clay"}, []),
        ({"ph": 12, "kind": "loam"}, [("outside_seen_range", "ph"), ("level_never_seen", "kind")]),
    ],
)
def test_an_answer_warns_of_each_value_that_it_cannot_vouch_for(case, warnings):
    [given] = answer(1, wavy_result().bundle, [case], explain=False)

    assert [(warning.code, warning.key) for warning in given.warnings] == warnings
    assert given.unsure == bool(warnings)


def test_one_line_names_all_the_unknowns():
    [given] = answer(1, wavy_result().bundle, [{}], explain=False)

    assert given.warnings == [ValuesUnknown(names={"ph": "ph", "kind": "kind"})]
    assert given.targets["yield"].too_little_known


@cache
def smokers_bundle():
    """Packs are asked only of smokers, and a filter only of those who smoke them daily."""
    spec = Spec(
        parameters=[
            {"key": "smoker", "type": "boolean"},
            {"key": "daily", "type": "boolean", "shown_if": {"key": "smoker", "levels": [True]}},
            number_field("packs", 0, 40) | {"shown_if": {"key": "daily", "levels": [True]}},
            number_field("age", 0, 100),
        ],
        targets=[number_field("risk", 0, 100)],
    )
    random = np.random.default_rng(0)
    rows = []
    for packs, age in random.uniform([0, 20], [40, 80], (150, 2)).tolist():
        smoking = {"smoker": True, "daily": True, "packs": packs}
        case = random.choice([smoking, smoking, {"smoker": False}, smoking | {"daily": False}])
        risk = age / 4 + (packs if case.get("daily") else 0) + random.normal()
        rows.append((case | {"age": age}, {"risk": risk}))
    return trained(dataset(rows, spec)).bundle


def test_a_parameter_that_does_not_apply_is_not_used():
    case = {"smoker": False, "age": 40}

    plain, with_leftovers = answer(
        1, smokers_bundle(), [case, case | {"daily": True, "packs": 35}], explain=True
    )

    assert with_leftovers.targets == plain.targets
    assert plain.targets["risk"].value == pytest.approx(10, abs=1.5)
    assert plain.targets["risk"].contributions["packs"] == pytest.approx(0, abs=1e-4)
    assert [warning.key for warning in with_leftovers.warnings] == ["daily", "packs"]


def test_a_parameter_that_does_not_apply_is_not_unknown():
    cases = [{"smoker": False, "age": 40}, {"smoker": True, "daily": True, "age": 40}]

    answers = list(answer(1, smokers_bundle(), cases, explain=False))

    assert [given.unsure for given in answers] == [False, True]
    assert not answers[0].targets["risk"].too_little_known


def test_more_levels_are_plausible_when_the_deciding_value_is_unknown():
    spec = Spec(parameters=[PH, KIND], targets=[{"key": "acid", "type": "boolean"}])
    rows = [(case, {"acid": case["ph"] < 5.5}) for case, _ in soil_rows(200)]
    cases = [{"ph": 8, "kind": "clay"}, {"ph": 8}, {"kind": "clay"}]

    answers = answer(1, trained(dataset(rows, spec)).bundle, cases, explain=False)

    assert [len(given.targets["acid"].plausible) for given in answers] == [1, 1, 2]


def test_two_unknowns_that_stand_in_for_each_other_widen_the_answer():
    keys = ("bill_length_mm", "bill_depth_mm", "flipper_length_mm")
    spec = Spec(
        parameters=[{"key": key, "type": "number", "min": 0, "max": 300} for key in keys],
        targets=[{"key": "species", "type": "choice", "levels": ["Adelie", "Chinstrap", "Gentoo"]}],
    )
    rows = [
        ({key: float(row[key]) for key in keys}, {"species": row["species"]})
        for row in demo_table("penguins")
        if row["bill_length_mm"]
    ]
    bundle = trained(dataset(rows, spec)).bundle

    [given] = answer(1, bundle, [{"bill_length_mm": 45}], explain=False)

    assert {"Chinstrap", "Gentoo"} <= set(given.targets["species"].plausible)
