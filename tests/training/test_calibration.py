"""Whether answers hold for each level, and for each size of number."""

from functools import cache

import numpy as np
import pytest
from scipy.special import expit

from taskbook.model.answer import answer
from taskbook.model.recipe import Recipe
from taskbook.spec import Spec
from taskbook.training import calibration
from taskbook.training.calibration import levels
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.linear import Linear
from tests.support.models import dataset, number_field, trained

DOSE, WET = number_field("dose"), number_field("wet")
RESULT = {"key": "result", "type": "choice", "levels": ["negative", "positive", "invalid"]}


def random_cases(count, random):
    return [{"dose": dose, "wet": wet} for dose, wet in random.uniform(0, 10, (count, 2)).tolist()]


def rare_rows(count, seed):
    """About one case in fifteen is positive, and the dose only hints at which."""
    random = np.random.default_rng(seed)
    return [
        (case, {"result": RESULT["levels"][int(random.random() < expit(0.6 * case["dose"] - 6.7))]})
        for case in random_cases(count, random)
    ]


@cache
def rare_result():
    rows = rare_rows(1500, seed=0)
    for _, verdicts in rows[:3]:
        verdicts["result"] = "invalid"
    return trained(dataset(rows, Spec(parameters=[DOSE, WET], targets=[RESULT])))


def ask(bundle, cases, **options):
    answers = answer(1, bundle, cases, explain=False, **options)
    return [next(iter(given.targets.values())) for given in answers]


@cache
def rare_answers():
    cases, verdicts = zip(*rare_rows(4000, seed=1), strict=True)
    return ask(rare_result().bundle, cases), [verdict["result"] for verdict in verdicts]


@pytest.mark.parametrize("level", ["negative", "positive"])
def test_each_level_is_plausible_when_it_is_true_nine_times_in_ten(level):
    pairs = zip(*rare_answers(), strict=True)

    assert np.mean([level in given.plausible for given, truth in pairs if truth == level]) > 0.85


def test_a_level_with_a_chance_of_a_fifth_is_plausible():
    likely = [
        level in given.plausible
        for given in rare_answers()[0]
        for level, chance in given.probabilities.items()
        if 0.2 <= chance < 0.8
    ]

    assert set(likely) == {True}


def test_with_no_costs_only_a_lone_plausible_level_is_decided_on():
    decisions = {(tuple(given.plausible), given.decision) for given in rare_answers()[0]}

    assert decisions == {(("negative",), "negative"), (("negative", "positive"), None)}


def test_a_level_with_few_records_is_named_apart():
    assert {tuple(given.too_rare) for given in rare_answers()[0]} == {("invalid",)}


def test_with_costs_the_decision_has_the_least_expected_cost():
    cases = [{"dose": dose, "wet": 5} for dose in (1, 8)]

    answers = ask(rare_result().bundle, cases, costs={"result": {"positive": 20}})

    assert [given.value for given in answers] == ["negative", "negative"]
    assert [given.decision for given in answers] == ["negative", "positive"]


def test_nothing_is_decided_without_what_the_model_goes_by_even_with_costs():
    cases = [{"dose": 1}, {"wet": 5}, {}]

    answers = ask(rare_result().bundle, cases, costs={"result": {"positive": 20}})

    assert [given.too_little_known for given in answers] == [False, True, True]
    assert [given.decision for given in answers] == ["negative", None, None]


def test_a_rare_level_stays_plausible_on_an_empty_form():
    rows = [
        (case, {"result": "positive" if case["dose"] > 9.5 else "negative"})
        for case in random_cases(400, np.random.default_rng(0))
    ]
    result = trained(dataset(rows, Spec(parameters=[DOSE, WET], targets=[RESULT])))

    [given] = ask(result.bundle, [{}])

    assert {"negative", "positive"} <= set(given.plausible)


def test_the_kept_cases_stand_for_every_held_out_record():
    report = rare_result().report

    cases = report.diagnostics["result"].cases

    assert sum(case.records for case in cases) == report.scores["result"].records


def test_an_unknown_lowers_only_the_thresholds_of_levels_whose_chances_it_lowers():
    y = np.repeat([0, 1, 2], 20)
    known = np.eye(3)[y]
    blurred = np.where(y[:, None] == 2, known, [0.5, 0.5, 0])
    sets = np.array([[False, False], [True, False], [False, True]])

    costs = levels.costs_by_level(sets, np.array([known, blurred, known]), y)

    assert np.exp(-costs) == pytest.approx(np.array([[0.5, 0.5, 1], [1, 1, 1]]), abs=1e-3)


def test_each_level_holds_about_nine_in_ten_with_a_value_unknown():
    keys = ["a", "b", "c", "d"]
    spec = Spec(parameters=[number_field(key, -9, 9) for key in keys], targets=[RESULT])

    def summed(count, seed):
        """One case in twelve is positive, and the four values together all but tell which."""
        draws = np.random.default_rng(seed).normal(size=(count, 5))
        is_positive = draws @ [1, 1, 1, 1, 0.5] > 2.85
        cases = [dict(zip(keys, row[:4], strict=True)) for row in draws.tolist()]
        return cases, np.where(is_positive, "positive", "negative")

    cases, truths = summed(4000, seed=0)
    rows = [(case, {"result": truth}) for case, truth in zip(cases, truths.tolist(), strict=True)]
    bundle = trained(dataset(rows, spec), challengers=()).bundle
    cases, truths = summed(8000, seed=1)

    answers = ask(bundle, [case | {"a": None} for case in cases])

    flagged = np.array(["positive" in given.plausible for given in answers])
    assert 0.82 < flagged[truths == "positive"].mean() < 0.96
    assert flagged[truths == "negative"].mean() < 0.25


def count_rows(count, seed, count_of):
    random = np.random.default_rng(seed)
    cases = random_cases(count, random)
    return [(case, {"count": float(count_of(case, random))}) for case in cases]


def intervals_and_truths(count_of, records, **config):
    spec = Spec(parameters=[DOSE, WET], targets=[number_field("count", -1000, 100_000)])
    bundle = trained(dataset(count_rows(records, 0, count_of), spec), **config).bundle
    cases, verdicts = zip(*count_rows(3000, 1, count_of), strict=True)
    cells = [(given.low, given.value, given.high) for given in ask(bundle, cases)]
    return cases, *np.array(cells).T, np.array([verdict["count"] for verdict in verdicts])


def coverage_by_fifth(key, held):
    return [held[fifth].mean() for fifth in np.array_split(np.argsort(key), 5)]


def test_an_interval_holds_though_the_out_of_fold_errors_are_too_small():
    spec = Spec(parameters=[DOSE, WET], targets=[number_field("count", -99, 99)])
    data, later = (
        dataset(count_rows(2000, seed, lambda case, random: case["dose"] + random.normal()), spec)
        for seed in (0, 1)
    )
    fit = Linear().fit(data)
    too_good = HeldOut(data, (fit.out_of_fold + data.y) / 2)
    tested = np.arange(len(data)) < 400

    [interval] = calibration.for_table(
        too_good, HeldOut.by(fit.model, data[tested]), tested, is_newest=False
    )

    held = interval.oddness(later.x, fit.model.predict(later.x), later.y[:, 0]) <= 1
    assert 0.87 < held.mean() < 0.94


def grown(case, random):
    return np.exp(0.6 * case["dose"] + random.normal(0, 0.4))


def test_a_classic_network_that_answers_below_zero_keeps_a_sane_interval():
    classic = {"recipe": Recipe(recipe="kolmogorov"), "challengers": ()}

    _, low, value, high, truth = intervals_and_truths(grown, records=200, **classic)

    assert value.min() < 0
    assert np.mean((low <= truth) & (truth <= high)) > 0.8
    assert high.max() < 3 * truth.max()


def test_a_skewed_number_gets_a_value_and_a_lopsided_width_that_suit_the_case():
    cases, low, value, high, truth = intervals_and_truths(grown, records=600)

    mean_count = np.exp(0.6 * np.array([case["dose"] for case in cases]) + 0.08)
    assert np.abs(np.log(value / mean_count)).max() < 0.4
    assert min(coverage_by_fifth(value, (low <= truth) & (truth <= high))) > 0.8
    assert (high / low).max() < 6
    assert np.median((high - value) / (value - low)) > 1.2


def test_the_width_follows_an_input_that_changes_only_the_noise():
    def noisy_when_wet(case, random):
        return 3 * case["dose"] + random.normal(0, 0.5 + case["wet"])

    cases, low, _, high, truth = intervals_and_truths(noisy_when_wet, records=800)

    wet = np.array([case["wet"] for case in cases])
    assert min(coverage_by_fifth(wet, (low <= truth) & (truth <= high))) > 0.83
    assert (high - low)[wet > 8].mean() > 3 * (high - low)[wet < 2].mean()
