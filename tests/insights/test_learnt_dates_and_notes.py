"""What a model learnt from a date and from a note, and that it learnt nothing from noise."""

from dataclasses import replace
from datetime import date, timedelta
from functools import cache

import numpy as np
import pytest

from taskbook.methods.effects import Shape
from taskbook.model.dataset import Dataset, Example
from taskbook.model.report import LearnerName
from taskbook.services.insights.learnt import analysis, dates, words
from taskbook.spec import Spec
from tests.support import scouting
from tests.support.models import dataset, number_field, trained

SCOUTING = Spec(**scouting.FIELDS)


def frozen(rows, spec=SCOUTING):
    """Return the dataset of these rows, and their values by record id."""
    examples = [Example(*row, record_id=number) for number, row in enumerate(rows)]
    return Dataset.of(spec, examples), {example.record_id: example.values for example in examples}


@cache
def scouted():
    data, records = frozen(scouting.rows(200, rise_a_year=5))
    return trained(data), data, records


def effect(title):
    result, data, records = scouted()
    learnt = analysis.study(1, result.bundle.model, data, result.report, records)
    return {effect.title: effect for effect in learnt.targets["loss"].effects}.get(title)


def test_a_date_has_a_curve_by_month():
    season = effect("day: time of year")

    [course] = season.courses
    assert season.labels[::11] == ["January", "December"]
    assert course.shape is Shape.DIPS
    assert course.summary.at in ("June", "July")
    assert np.ptp(course.changes) == pytest.approx(30, abs=6)


def test_a_dates_trend_is_drawn_apart_from_its_season_and_an_idle_weekday_is_not():
    [course] = effect("day: over the years").courses

    assert course.shape is Shape.RISES
    assert np.ptp(course.changes) == pytest.approx(15, abs=6)
    assert effect("day: weekday") is None


@pytest.mark.parametrize(
    ("first", "days", "ends"),
    [
        (date(2021, 11, 1), 150, ["November", "March"]),
        (date(2021, 12, 20), 25, ["20 Dec", "13 Jan"]),
    ],
)
def test_a_season_through_new_year_is_drawn_in_one_piece(first, days, ends):
    visits = [first + timedelta(passed) for passed in range(days)]
    data = dataset([({"day": day.isoformat()}, {"loss": 1}) for day in visits], SCOUTING)

    season = next(dates.of_parameters(SCOUTING, data.x))

    assert [season.label(0), season.label(-1)] == ends


def test_a_note_has_a_bar_for_each_word_that_matters_and_no_other():
    remark = effect("remark")

    bars = dict(zip(remark.labels, remark.courses[0].changes, strict=True))
    assert bars == pytest.approx({"rust": 20, "叶片发黄": 20, "здоровые": -15}, abs=6)


def test_a_word_of_one_subjects_notes_is_never_shown():
    result, data, records = scouted()
    has_rust = np.array(["rust" in values["remark"] for values in records.values()])
    of_one_plot = replace(data, group=np.where(has_rust, 1, data.group))

    tried = words.trace(result.bundle.model, of_one_plot, records)["remark"]

    assert "rust" not in [word.spelling for word in tried]


def test_a_model_of_noise_claims_no_direction_and_no_rule():
    random = np.random.default_rng(0)
    spec = Spec(
        parameters=[*scouting.FIELDS["parameters"], number_field("ph")],
        targets=[*scouting.FIELDS["targets"], {"key": "sick", "type": "boolean"}],
    )
    rows = [
        (
            values | {"ph": random.uniform(4, 9)},
            {"loss": random.normal(50, 10), "sick": bool(random.random() < 0.3)},
        )
        for values, _ in scouting.rows(120)
    ]
    data, records = frozen(rows, spec)
    result = trained(data)
    # Half of such models beat a fixed answer by luck.
    lucky = result.report.model_copy(deep=True)
    for score in lucky.scores.values():
        score.by_learner[LearnerName.BASELINE] = 1.01 * score.error

    learnt = analysis.study(1, result.bundle.model, data, lucky, records)

    assert [(lessons.effects, lessons.rules) for lessons in learnt.targets.values()] == [
        ([], [])
    ] * 2
