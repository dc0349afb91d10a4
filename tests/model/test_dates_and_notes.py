"""A model learns the season from a date, and weights from a note's words."""

from datetime import date, datetime

import numpy as np
import pytest

from taskbook.errors import Invalid
from taskbook.model import coding, scores
from taskbook.model.answer import answer
from taskbook.model.bundle import Bundle
from taskbook.model.cases import doubts
from taskbook.model.dataset import Dataset, Example
from taskbook.model.recipe import Recipe
from taskbook.model.report import ScoredBy
from taskbook.model.seen import seen_by_column
from taskbook.spec import Spec
from tests.support import scouting
from tests.support.models import trained

SPEC = Spec(**scouting.FIELDS)


def run_on(rows):
    examples = (
        Example(values, verdicts, at, time=datetime.fromisoformat(values["day"]).timestamp())
        for at, (values, verdicts) in enumerate(rows)
    )
    return trained(Dataset.of(SPEC, examples))


@pytest.fixture(scope="module")
def result():
    """A run on three years, in each of which the loss rose by 6."""
    return run_on(scouting.rows(240, rise_a_year=6))


def ask(result, day="2024-02-01", remark="north corner"):
    bundle = Bundle.from_bytes(result.bundle.to_bytes())
    return next(answer(1, bundle, [{"day": day, "remark": remark}], explain=True))


def loss(result, **case):
    return ask(result, **case).targets["loss"]


def test_each_counts_as_one_parameter():
    assert SPEC.n == 2


@pytest.mark.parametrize("day", ["2024-01-15", "2024-07-01", "2060-07-01"])
def test_a_later_date_gets_its_season_at_the_last_level_seen(result, day):
    given = ask(result, day=day)

    expected = scouting.seasonal_loss(date.fromisoformat(day)) + 3 * 6
    assert given.targets["loss"].value == pytest.approx(expected, abs=6)
    assert not given.unsure


def test_the_season_is_continuous_across_new_year(result):
    before, after = (loss(result, day=day).value for day in ("2024-12-31", "2025-01-01"))

    assert after == pytest.approx(before, abs=2)


def test_a_trend_that_the_model_follows_still_has_it_scored_on_the_newest(result):
    assert result.report.scored_by is ScoredBy.NEWEST


@pytest.mark.parametrize(("days", "is_drift"), [(150, True), (730, False)])
def test_a_season_is_told_from_drift_only_once_it_has_come_round(days, is_drift):
    report = run_on(scouting.rows(100, days)).report

    assert (report.scored_by is ScoredBy.NEWEST) == is_drift


@pytest.mark.parametrize(
    ("day", "codes"),
    [
        ("2021-05-10", []),
        ("2022-12-20", []),
        ("2021-08-01", ["season_never_seen"]),
        (None, ["values_unknown"]),
    ],
)
def test_only_a_time_of_year_far_from_those_seen_is_warned_of(day, codes):
    january_to_april = coding.cases(SPEC, [values for values, _ in scouting.rows(60, days=120)])
    case = {"day": day, "remark": "rust"}
    [coded] = coding.cases(SPEC, [case]).tolist()

    warnings = doubts(SPEC, seen_by_column(SPEC, january_to_april), case, coded)

    assert [warning.code for warning in warnings] == codes


@pytest.mark.parametrize(
    ("remark", "word", "way"),
    [
        ("Some RUST in the north", "RUST", 1),
        ("Здоровые, checked", "Здоровые", -1),
        ("今天叶片发黄了", "叶片发黄", 1),
    ],
)
def test_reasons_name_the_word_that_mattered_and_its_direction(result, remark, word, way):
    given = loss(result, remark=remark)

    strongest, effect = next(iter(given.words["remark"].items()))

    assert strongest == word
    assert way * effect > 3
    assert way * given.contributions["remark"] > 3


def test_an_unspaced_word_is_named_whole_beside_a_stronger_one(result):
    assert {"rust", "叶片发黄"} <= set(loss(result, remark="rust, 叶片发黄").words["remark"])


@pytest.mark.parametrize(
    ("remark", "codes"),
    [
        ("rust", []),
        ("quite unheard of", ["no_known_word"]),
        ("???", ["no_known_word"]),
        (None, ["values_unknown"]),
    ],
)
def test_a_note_is_warned_of_only_if_it_has_no_known_word(result, remark, codes):
    assert [warning.code for warning in ask(result, remark=remark).warnings] == codes


def test_no_word_is_stored(result):
    stored = result.bundle.to_bytes() + result.report.model_dump_json().encode()

    assert b"ivanova" not in stored.lower()


def test_only_the_commonest_codes_are_listed():
    twice = np.tile(np.arange(2.0 * scores.MOST_CODES), (2, 1))
    twice_and_one_more = np.append(twice, twice.max())

    listed = scores.common_codes(twice_and_one_more)

    assert len(listed) == scores.MOST_CODES
    assert listed[-1] == twice.max()


def test_a_classic_recipe_refuses_a_note_by_name():
    with pytest.raises(Invalid, match="remark"):
        Recipe(recipe="dense").check_suits(SPEC, 100)
