"""A new model is compared with the serving one, however the book is split."""

from dataclasses import replace

import numpy as np
import pytest

from taskbook.messages.training import WorseThanServing
from taskbook.model.dataset import Dataset, Example
from taskbook.model.grouping import Grouping
from taskbook.model.recipe import Recipe
from taskbook.model.report import ScoredBy
from taskbook.model.run_result import BundleRole
from taskbook.training.pipeline import TrainingConfig
from taskbook.training.rival import Rival
from tests.support.models import SOIL_SPEC, dataset, trained
from tests.support.samples import soil_rows, wavy_rows
from tests.support.sharing import equal_folds, train_once

POOR = Recipe(recipe="kolmogorov", teacher="scan")


@pytest.fixture(autouse=True)
def shared_folds():
    """A rival is fitted again on the folds that it was scored on."""
    with equal_folds():
        yield


def rival_on(data):
    result = train_once(data, TrainingConfig())
    scorer = result.bundles.get(BundleRole.SCORER)
    return Rival(result.bundle, scorer, Recipe(), result.report.winner, lambda: data)


def test_a_small_book_takes_a_model_that_has_learnt_from_more():
    rows = soil_rows(30)

    report = trained(dataset(rows), rival=rival_on(dataset(rows[:20]))).report

    assert report.scored_by is ScoredBy.FOLDS
    assert report.held_back is None


def test_a_small_book_keeps_its_model_from_a_poor_recipe():
    data = dataset(wavy_rows(70))

    report = trained(data, recipe=POOR, rival=rival_on(data)).report

    assert report.scored_by is ScoredBy.FOLDS
    assert report.held_back == WorseThanServing()


def test_a_poor_model_is_held_back_when_the_grouping_has_changed():
    rows = wavy_rows(200)
    examples = (Example(*row, record_id=at, subject=f"plot {at}") for at, row in enumerate(rows))
    by_subject = Dataset.of(SOIL_SPEC, examples)

    report = trained(by_subject, recipe=POOR, rival=rival_on(dataset(rows))).report

    assert by_subject.split_rule.grouping is Grouping.SUBJECT
    assert report.held_back == WorseThanServing()


def test_a_model_that_only_remembered_its_subjects_does_not_keep_an_honest_one_out():
    random = np.random.default_rng(0)
    plots = random.uniform([4, 10], [9, 90], (30, 2)).tolist()
    visits = [
        Example({"ph": ph + random.normal(0, 1e-3)}, {"yield": crop}, at, subject=f"plot {ph}")
        for at, (ph, crop) in enumerate(plots * 3)
    ]
    unnamed = Dataset.of(SOIL_SPEC, (replace(visit, subject=None) for visit in visits))

    report = trained(Dataset.of(SOIL_SPEC, visits), rival=rival_on(unnamed)).report

    assert report.held_back is None
