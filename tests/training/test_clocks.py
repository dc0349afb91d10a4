"""A number that counts days must not hand the last days' level on to every later case."""

import numpy as np
import pytest

from taskbook.spec import Spec
from taskbook.training.encoded_targets import EncodedTargets
from taskbook.training.inputs import Inputs
from taskbook.training.learners.distilled import Distilled
from taskbook.training.learners.distilled.clocks import Clocks
from tests.support.models import dataset, number_field

SPEC = Spec(
    parameters=[number_field("day", 0, 999), number_field("weight", 0, 999)],
    targets=[{"key": "ill", "type": "boolean"}],
)


def visits(count, in_order):
    """One in twenty is ill, but half are on every tenth day, of which the last is one."""
    random = np.random.default_rng(0)
    days = random.integers(100, size=count)
    rows = []
    for day in (np.sort(days) if in_order else days).tolist():
        case = {"day": day, "weight": round(random.normal(300, 40))}
        rows.append((case, {"ill": bool(random.random() < (0.5 if day % 10 == 9 else 0.05))}))
    return dataset(rows, SPEC)


@pytest.mark.parametrize("in_order", [False, True])
def test_a_count_of_days_is_told_from_a_measurement(in_order):
    data = visits(300, in_order)

    clocks = Clocks.among(Inputs.of(data, EncodedTargets.standardised(data)))

    assert clocks.possible.tolist() == [True, False]
    assert clocks.certain.tolist() == [in_order, False]


def test_a_last_spell_is_not_carried_on_though_the_records_came_in_no_order():
    model = Distilled().fit(visits(1500, in_order=False)).model

    ill = list(SPEC.targets[0].options).index(True)
    [later] = model.predict(np.array([[110.0, 300]]))[:, ill]

    # The last day's level is 0.5, and that of all the days is 0.1.
    assert later < 0.3
