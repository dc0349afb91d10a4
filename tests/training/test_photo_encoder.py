"""The real encoder's features."""

import io

import numpy as np
import pytest
from PIL import Image

from taskbook.methods import copies
from taskbook.services.runs import encoder_files
from taskbook.settings import Settings
from taskbook.spec.pictures import FEATURES
from taskbook.training.photo_encoder import PhotoEncoder
from tests.support import photos

TALLIES = slice(384, -(copies.SIDE**2))


@pytest.fixture(scope="module")
def encoder():
    return PhotoEncoder(encoder_files.folder(Settings(), lambda share: None))


def test_a_smaller_copy_is_the_same_picture_and_a_look_alike_is_not(encoder):
    original, smaller = photos.jpeg("rust"), io.BytesIO()
    Image.open(io.BytesIO(original)).resize((101, 76)).save(smaller, "JPEG", quality=50)
    jpegs = [original, smaller.getvalue(), photos.jpeg("rust", 1)]

    features = np.array([encoder.features(jpeg) for jpeg in jpegs], np.float16)

    assert features.shape == (3, FEATURES)
    assert copies.pictures(features).tolist() == [0, 0, 2]


def test_a_map_has_the_pictures_shape_and_adds_up_to_its_score(encoder):
    weights, origins = np.random.default_rng(0).normal(size=(2, 2, FEATURES))

    features, maps = encoder.read(photos.jpeg("rust"), np.vstack([weights, origins]))

    assert maps.shape == (2, 17, 23)
    expected = (weights * (features - origins))[:, TALLIES].sum(axis=1)
    assert maps.sum(axis=(1, 2)) == pytest.approx(expected, abs=1e-2)
