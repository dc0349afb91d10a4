"""Datasets and models made in memory, with no server."""

from taskbook.model.dataset import Dataset, Example
from taskbook.spec import Spec
from taskbook.training import pipeline
from taskbook.training.pipeline import TrainingConfig
from tests.support.samples import wavy_rows
from tests.support.sharing import train_once
from tests.support.site import SOIL

PH, KIND = SOIL["parameters"]
SOIL_SPEC = Spec(parameters=SOIL["parameters"], targets=SOIL["targets"])


def number_field(key, low=0, high=10):
    return {"key": key, "type": "number", "min": low, "max": high}


def dataset(rows, spec=SOIL_SPEC, **options):
    """Return the dataset of (values, verdicts) pairs."""
    return Dataset.of(spec, (Example(*row, record_id=at) for at, row in enumerate(rows)), **options)


def trained(data, **config):
    return pipeline.train(data, TrainingConfig(**config))


def wavy_result():
    """Return a default run on 200 of `wavy_rows`. It is shared, so do not change it."""
    return train_once(dataset(wavy_rows(200)), TrainingConfig())
