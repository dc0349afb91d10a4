"""Curves and rules recover a known truth, and claim nothing of noise."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit

from taskbook.methods.effects import Shape
from taskbook.model.dataset import Dataset, Example
from taskbook.model.report import Metric, Report, Score
from taskbook.services.insights.learnt import analysis, axes, copying, curves, judging
from taskbook.services.insights.learnt.finding import RuleFinder
from taskbook.spec import Spec
from taskbook.spec.rules import Procedure
from taskbook.spec.typed_formulas import with_plain_numbers
from tests.support.models import dataset, number_field, trained

KIND = {"key": "kind", "type": "choice", "levels": ["clay", "sand", "peat"], "required": False}
YIELD = number_field("yield", -100, 200) | {"unit": "t"}
SICK = {"key": "sick", "type": "boolean"}
NUMBERS = ["ph", "rain", "salt", "idle"]
FIELD = Spec(parameters=[*map(number_field, NUMBERS), KIND], targets=[YIELD, SICK])


def cases(count, seed=0):
    random = np.random.default_rng(seed)
    return [
        {key: round(random.uniform(0, 10), 2) for key in NUMBERS}
        | {"kind": str(random.choice(KIND["levels"]))}
        for _ in range(count)
    ]


def true_verdicts(case, noise):
    crop = 50 - (case["ph"] - 6.5) ** 2 + 2 * case["rain"] - case["salt"] + noise
    is_sick = case["salt"] >= 7 and case["kind"] == "peat"
    return {"yield": crop + 8 * (case["kind"] == "clay"), "sick": is_sick}


def field_data(count):
    noises = np.random.default_rng(1).normal(0, 2, count)
    pairs = zip(cases(count), noises, strict=True)
    return dataset([(case, true_verdicts(case, noise)) for case, noise in pairs], FIELD)


@cache
def learnt_of_the_field():
    data = field_data(500)
    result = trained(data)
    return analysis.study(1, result.bundle.model, data, result.report, {})


class Formula:
    """Stands in for a model of one number, and keeps the cases that it was asked about."""

    def __init__(self, formula):
        self.formula = formula
        self.asked = []

    def predict(self, x):
        self.asked.append(x)
        return self.formula(x)[:, None]


def shapes(model, data, error):
    score = Score(
        metric=Metric.RMSE, records=1, error=error, low=0, high=0, accuracy=None, by_learner={}
    )
    traced = curves.trace(model, data)
    yardstick = judging.measure(model, data, data.heads[0], score, len(traced))
    found = curves.clear_effects(data, traced, yardstick)
    return {effect.title: effect.courses[0].shape for _, effect in found}


def rules_of(data, target=0):
    return RuleFinder.of(data).rules(data.heads[target])


def test_curves_give_each_parameters_direction_and_size():
    lessons = learnt_of_the_field().targets["yield"]
    courses = {effect.parameter: effect.courses[0] for effect in lessons.effects}

    assert {key: course.shape for key, course in courses.items()} == {
        "ph": Shape.PEAKS,
        "rain": Shape.RISES,
        "salt": Shape.FALLS,
        "kind": Shape.DIFFERS,
    }
    assert lessons.effects[0].parameter == "ph"
    assert float(courses["ph"].summary.at) == pytest.approx(6.5, abs=0.8)
    assert np.ptp(courses["rain"].changes) == pytest.approx(20, abs=3)
    assert courses["kind"].summary.highest == "clay"
    assert lessons.little_effect == ["idle"]


def test_a_levels_chance_moves_in_percentage_points():
    effects = {effect.parameter: effect for effect in learnt_of_the_field().targets["sick"].effects}

    assert set(effects) == {"salt", "kind"}
    [course] = effects["salt"].courses
    assert (course.level, course.shape) == (True, Shape.RISES)
    assert np.ptp(course.changes) == pytest.approx(33, abs=15)


def test_parameters_that_each_settle_a_choice_are_not_called_little():
    random = np.random.default_rng(0)
    spec = Spec(parameters=[*map(number_field, ("ph", "salt", "idle"))], targets=[SICK])
    rows = [
        (
            {
                "ph": random.normal(2 + 6 * is_sick, 0.5),
                "salt": random.normal(8 - 6 * is_sick, 0.5),
                "idle": random.uniform(0, 10),
            },
            {"sick": is_sick},
        )
        for is_sick in [True, False] * 100
    ]
    sure = SimpleNamespace(predict=lambda x: expit(np.outer(x[:, 0] - x[:, 1], [2, -2])))
    score = Score(
        metric=Metric.LOG_LOSS,
        records=1,
        error=0,
        low=0,
        high=0,
        accuracy=1,
        by_learner={"baseline": 1},
    )
    report = Report.model_construct(scores={"sick": score}, outliers={})

    lessons = analysis.study(1, sure, dataset(rows, spec), report, {}).targets["sick"]

    assert lessons.in_doubt
    assert {effect.parameter: effect.courses[0].shape for effect in lessons.effects} == {
        "ph": Shape.RISES,
        "salt": Shape.FALLS,
    }


def test_a_rare_levels_rule_is_recovered():
    rule = learnt_of_the_field().targets["sick"].rules[0]

    assert copying.as_written(FIELD, "sick", rule).when == 'kind == "peat" and salt >= 7'
    assert rule.value is True
    assert rule.held == rule.unseen < rule.records


def test_a_numbers_rule_holds_on_new_records_as_often_as_it_says():
    fresh = cases(4000, seed=5)
    noises = np.random.default_rng(6).normal(0, 2, len(fresh))
    found = rules_of(field_data(3000))

    assert len(found) >= 2
    for rule in found:
        procedure = Procedure(FIELD, FIELD.targets[0], [copying.as_written(FIELD, "yield", rule)])
        held = [
            rule.low <= true_verdicts(case, noise)["yield"] <= rule.high
            for case, noise in zip(fresh, noises, strict=True)
            if procedure.apply(case)
        ]
        assert np.mean(held) == pytest.approx(rule.rate, abs=0.12)


@pytest.mark.parametrize("seed", range(5))
def test_noise_gives_no_rule(seed):
    random = np.random.default_rng(seed)
    rows = [
        (case, {"yield": random.normal(50, 10), "sick": bool(random.random() < 0.2)})
        for case in cases(300, seed)
    ]

    assert rules_of(dataset(rows, FIELD), 0) + rules_of(dataset(rows, FIELD), 1) == []


def test_a_slope_that_noise_could_give_is_no_effect():
    data = field_data(100)
    model = Formula(lambda x: 0.6 * x[:, 0])

    assert shapes(model, data, error=10) == {}
    assert shapes(model, data, error=1) == {"ph": Shape.RISES}


def test_a_small_wobble_is_no_turn():
    model = Formula(lambda x: 20 * (x[:, 0] > 5) + np.sin(3 * x[:, 0]))

    assert shapes(model, field_data(400), error=1) == {"ph": Shape.RISES}


def test_effects_that_cancel_are_not_called_little():
    model = Formula(lambda x: 2 * (x[:, 0] - 5) * (x[:, 1] - 5))

    assert shapes(model, field_data(2000), error=1) == {"ph": Shape.DEPENDS, "rain": Shape.DEPENDS}


def test_an_effect_that_is_only_larger_in_large_cases_is_not_said_to_go_both_ways():
    model = Formula(lambda x: (2 + np.sin(x[:, 0] * np.pi / 10)) * (1 + 100 * (x[:, 1] > 9.5)))

    assert shapes(model, field_data(2000), error=0.1)["ph"] is not Shape.DEPENDS


def test_many_records_of_a_few_subjects_vouch_for_nothing():
    random = np.random.default_rng(0)
    plots = [(case, bool(case["ph"] > 5), random.normal(50, 10)) for case in cases(8)]
    examples = [
        Example(case, {"yield": crop, "sick": is_sick}, subject=f"plot {number}")
        for number, (case, is_sick, crop) in enumerate(plots)
        for _ in range(50)
    ]
    data = Dataset.of(FIELD, examples)

    assert rules_of(data, 1) == []
    assert shapes(Formula(lambda x: x[:, 0]), data, error=10) == {}


def test_rules_own_guesses_vouch_for_no_rule():
    examples = [
        Example(case, {"sick": case["ph"] > 5}, by_rule=frozenset({"sick"})) for case in cases(300)
    ]
    examples += [Example(case, {"sick": case["rain"] >= 5}) for case in cases(200, seed=1)]

    found = rules_of(Dataset.of(FIELD, examples), 1)

    assert {condition.parameter for rule in found for condition in rule.conditions} == {"rain"}
    assert sum(rule.records for rule in found) == 200


def test_no_impossible_case_is_asked_about():
    depth = number_field("depth") | {"shown_if": {"key": "kind", "levels": ["peat"]}}
    spec = Spec(parameters=[KIND, depth, number_field("ph"), number_field("twin")], targets=[YIELD])
    rows = [
        (
            {"kind": case["kind"], "depth": case["rain"], "ph": case["ph"], "twin": case["ph"]},
            {"yield": 1},
        )
        for case in cases(600)
    ]
    model = Formula(lambda x: x[:, 2])

    curves.trace(model, dataset(rows, spec))

    kinds, depths, phs, twins = np.vstack(model.asked).T
    assert np.array_equal(np.isnan(depths), kinds != KIND["levels"].index("peat"))
    assert np.abs(phs - twins).max() < 1


def test_a_parameter_that_never_varies_or_is_always_empty_has_no_axis():
    data = dataset([({"ph": 5, "rain": case["rain"]}, {"yield": 1}) for case in cases(50)], FIELD)

    assert [axis.title for axis in axes.of_parameters(FIELD, data.x)] == ["rain"]


@pytest.mark.parametrize(
    ("number_key", "choice_key", "levels"),
    [
        ('depth, "cm"', "soil kind", ['5" pot, 1,5', "it's", "a\\b"]),
        ("N %", "N", ["A", "a", "b"]),
        ("вес, кг", "मिट्टी", ["глина", "砂", "'"]),
        ("class", "max", ["1", "True", "x"]),
    ],
)
def test_a_copied_rule_matches_the_records_that_were_counted(number_key, choice_key, levels):
    choice = KIND | {"levels": levels}
    spec = Spec(
        parameters=[number_field(number_key, -10, 10), choice | {"key": choice_key}],
        targets=[choice | {"key": "verdict"}],
    )
    rows = []
    for position, case in enumerate(cases(600)):
        level = KIND["levels"].index(case["kind"])
        values = {number_key: case["ph"] - 7, choice_key: levels[level]}
        verdict = levels[level if case["ph"] >= 4.5 else (level + 1) % 3]
        if position % 7 == 0:
            del values[number_key]
        if position % 11 == 0:
            values[choice_key] = "retired"
        rows.append((values, {"verdict": verdict}))

    found = rules_of(dataset(rows, spec))

    assert {rule.value for rule in found} == set(levels)
    for rule in found:
        written = copying.as_written(spec, "verdict", rule)
        procedure = Procedure(spec, spec.targets[0], [written])
        outcomes = [procedure.apply(values) for values, _ in rows]
        assert list(filter(None, outcomes)) == [(0, rule.value)] * rule.records
        assert with_plain_numbers(written.when) == written.when


def test_parameters_with_one_title_each_have_their_own_significance():
    twins = [number_field(key) | {"title": "Level"} for key in ("ph", "idle")]
    spec = Spec(parameters=twins, targets=[YIELD])
    data = dataset([(case, {"yield": 5 * case["ph"]}) for case in cases(40)], spec)

    significance = trained(data).report.significance

    assert [name for name, _ in significance.rises] == ["Level (ph)", "Level (idle)"]
