"""Whole runs, in memory: which learner wins, and what the report says."""

import numpy as np
import pytest

from taskbook.messages import training as messages
from taskbook.model.dataset import Dataset
from taskbook.model.recipe import Recipe
from taskbook.model.report import ErrorPoint, LearnerName
from taskbook.spec import Spec
from taskbook.training import pipeline
from taskbook.training.candidates import CHALLENGERS
from taskbook.training.learners.base import Learner
from taskbook.training.learners.ensemble import Ensemble
from taskbook.training.pipeline import TrainingConfig
from taskbook.training.tracking import Tracker
from tests.support.models import KIND, PH, dataset, trained, wavy_result
from tests.support.samples import soil_rows, wavy_rows
from tests.support.site import SOIL

POOR_RECIPE = Recipe(recipe="kolmogorov", teacher="scan")


def test_the_same_dataset_gives_the_same_model_even_after_storage():
    stored = Dataset.from_bytes(dataset(wavy_rows(200)).to_bytes())

    assert trained(stored).bundle.to_bytes() == wavy_result().bundle.to_bytes()


def test_the_network_learns_what_the_linear_model_cannot():
    report = wavy_result().report

    score = report.scores["yield"]
    assert report.winner == LearnerName.NETWORK
    assert score.low < score.error < score.high < 0.3 * score.by_learner[LearnerName.LINEAR]
    assert report.points[-1].training < 0.3 * report.points[0].training


def test_a_new_learner_is_scored_and_answers_if_it_wins():
    class Newcomer(Learner):
        name = "newcomer"

        def fit(self, data, callback):
            return Ensemble().fit(data, callback)

    data = dataset(wavy_rows(200))

    result = trained(data, recipe=POOR_RECIPE, challengers=[*CHALLENGERS, Newcomer()])

    assert result.report.winner == "newcomer"
    errors = result.report.scores["yield"].by_learner
    assert list(errors) == ["network", "linear", "newcomer", "baseline"]
    assert result.bundle.model.network.skip.bias.shape[0] == Ensemble.members
    assert errors["newcomer"] == result.report.scores["yield"].error < errors["network"]


def test_progress_passes_through_each_stage_and_only_rises():
    heard = []

    pipeline.train(
        dataset(wavy_rows(30)), TrainingConfig(), lambda now: heard.append(now.model_copy())
    )

    assert list(dict.fromkeys(progress.stage for progress in heard)) == [
        messages.Preparing(),
        messages.Fitting(),
        messages.TeachersLearning(),
        messages.StudentLearning(),
        *(messages.ScoringFold(fold=fold, folds=5) for fold in range(1, 6)),
        messages.Calibrating(),
    ]
    shares = [progress.share_done for progress in heard]
    assert shares == sorted(shares)
    assert 0 < shares[-1] < 1


def test_a_dropped_students_curve_goes_when_the_teachers_start_again():
    heard = []
    tracker = Tracker(lambda now: heard.append(len(now.points)))

    for point in (None, ErrorPoint(0, 1, None), ErrorPoint(1, 0.5, None), None):
        tracker.chart(point)

    assert heard == [0, 1, 2, 0]


@pytest.mark.parametrize(
    "recipe", [Recipe(), Recipe(recipe="dense", teacher="partan"), POOR_RECIPE]
)
def test_a_run_takes_about_as_long_as_was_estimated(recipe):
    """Other work on the machine can slow the trial or the run, so one of three must be near."""
    ratios = []
    for _ in range(3):
        report = trained(dataset(wavy_rows(200)), recipe=recipe).report
        ratios.append(report.estimate.seconds / report.seconds)
        if 1 / 3 < ratios[-1] < 3:
            break

    assert 1 / 3 < ratios[-1] < 3, ratios


def test_noise_scores_as_noise_even_when_every_case_has_copies():
    noise = np.random.default_rng(1).uniform(0, 100, 100)
    rows = [(case, {"yield": y}) for (case, _), y in zip(soil_rows(100), noise, strict=True)]

    result = trained(dataset(rows * 4))

    score = result.report.scores["yield"]
    assert score.error > 0.95 * score.by_learner[LearnerName.BASELINE]
    assert result.bundle.warnings == [messages.WeakModel(target="yield")]


def test_a_degenerate_table_gives_a_finite_model_that_names_what_it_could_not_learn():
    idle = [PH | {"key": key} for key in ("fixed", "empty", "sparse")]
    kind = KIND | {"levels": ["clay", "sand", "peat"]}
    spec = Spec(parameters=[PH, kind, *idle], targets=SOIL["targets"])
    rows = [(case | {"fixed": 1.0}, verdicts) for case, verdicts in soil_rows(40)]
    rows[0][0].update(kind="peat", sparse=3.0)
    data = dataset(rows, spec)

    result = trained(data)

    assert np.isfinite(result.bundle.model.predict(data.x)).all()
    assert result.report.unlearnt == [
        messages.NeverVaries(parameter="fixed"),
        messages.AlwaysEmpty(parameter="empty"),
        messages.MostlyEmpty(parameter="sparse", share=39 / 40),
        messages.RareLevels(field="kind", levels=["peat"], fewer_than=3),
    ]


def test_four_identical_records_give_their_own_verdict():
    data = dataset([({"ph": 7.0}, {"yield": 30.0})] * 4)

    assert trained(data).bundle.model.predict(data.x[:1])[0, 0] == pytest.approx(30)
