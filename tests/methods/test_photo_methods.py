import numpy as np
import pytest

from taskbook.methods import copies, ridge
from taskbook.methods.cross_fitting import PENALTIES, Design


def with_miniatures(miniatures):
    """Return features that differ in all but these miniatures, of greys from 0 to 255."""
    greys = np.reshape(miniatures, (len(miniatures), -1)) * copies.GREY_STEP
    return np.column_stack([np.arange(len(greys)), greys])


def test_a_picture_is_known_when_saved_again_turned_or_mirrored():
    first, other = np.random.default_rng(0).uniform(0, 255, (2, 8, 8))
    gap = np.full((8, 8), np.nan)
    features = with_miniatures([other, first, gap, first + 1, np.rot90(first), first.T, first + 9])
    features[2] = np.nan

    assert copies.pictures(features).tolist() == [0, 1, copies.NO_PICTURE, 1, 1, 1, 6]


def test_many_photos_of_one_scene_are_copies_only_if_they_are_equal():
    features = with_miniatures(100 + np.random.default_rng(0).normal(0, 0.5, (40, 8, 8)))

    assert copies.pictures(np.vstack([features, features[7]])).tolist() == [*range(40), 7]


@pytest.mark.parametrize("columns", [3, 60])
def test_a_rows_score_is_that_of_a_fit_without_its_fold(columns):
    random = np.random.default_rng(0)
    x, weight = random.normal(size=(30, columns)), random.uniform(0.2, 1, 30)
    y = x[:, :2] + random.normal(size=(30, 2))
    folds = np.arange(30) % 3
    roots = np.sqrt(weight / weight.mean())[:, None]
    mean_square = np.square((x - np.average(x, 0, weight)) * roots).sum() / 30

    def without_first_fold(alpha):
        rows = folds > 0
        x_mean, y_mean = (np.average(values[rows], 0, weight[rows]) for values in (x, y))
        slopes = ridge.fit(((x - x_mean) * roots)[rows], ((y - y_mean) * roots)[rows], alpha)
        return (x[~rows] - x_mean) @ slopes

    unseen = Design(x, weight, folds).fit(y).unseen[folds == 0]

    assert any(np.allclose(unseen, without_first_fold(a)) for a in PENALTIES * mean_square)
