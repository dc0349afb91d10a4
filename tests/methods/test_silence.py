import numpy as np
import pytest

from taskbook.methods import silence
from taskbook.methods.rhythm import DAY, HOUR


def log_on(*runs_of_days):
    """Return eight records on each of the days."""
    return (np.concatenate(runs_of_days)[:, None] * DAY + np.arange(9, 17) * HOUR).ravel()


@pytest.mark.parametrize(
    ("log", "quiet_days", "expected"),
    [
        pytest.param(log_on(range(30), range(70, 160)), 12, True, id="a break months ago"),
        pytest.param(log_on(range(30), range(70, 75)), 12, True, id="a break last week"),
        pytest.param(log_on(range(0, 300, 30), range(300, 330)), 4, True, id="once monthly"),
        pytest.param(log_on(range(30)), 2.9, False, id="a weekend"),
        pytest.param(log_on(range(0, 300, 30)), 35, False, id="monthly visits"),
        pytest.param(log_on(range(0, 300, 30)), 61, True, id="two visits missed"),
        pytest.param(log_on([0, 7]), 8, False, id="the second weekly visit"),
        pytest.param(log_on(range(10), range(24, 34), range(48, 58)), 14, False, id="tours"),
        pytest.param(np.array([0.0]), 4, True, id="one record"),
    ],
)
def test_silence_is_judged_by_recent_habit(log, quiet_days, expected):
    assert silence.is_silent(log, log[-1] + quiet_days * DAY) is expected


def test_a_stall_is_judged_by_the_whole_history():
    log = log_on(range(30), range(70, 160))

    assert not silence.has_stalled(log, log[-1] + 12 * DAY)
    assert silence.has_stalled(log, log[-1] + 125 * DAY)
