"""The time that is left corrects itself, and the share that is done only rises."""

import pytest

from taskbook.messages import training as messages
from taskbook.training.tracking import Tracker

FOLDS = [messages.ScoringFold(fold=fold, folds=2) for fold in (1, 2)]


class Run:
    """Three fits that are planned to take 10 seconds each, by a clock that the test moves."""

    def __init__(self):
        self.now = 0
        self.heard = []
        self.tracker = Tracker(lambda now: self.heard.append(now.model_copy()), lambda: self.now)
        self.tracker.expect(dict.fromkeys([messages.Fitting(), *FOLDS], 10))
        self.tracker.begin(messages.Fitting())

    def at(self, seconds):
        self.now = seconds
        self.tracker.tick()
        return self.heard[-1]


@pytest.mark.parametrize("first_fit", [2, 10, 40])
def test_the_first_fit_tells_how_long_the_others_take(first_fit):
    run = Run()
    run.at(first_fit)

    run.tracker.begin(FOLDS[0])

    assert run.heard[-1].seconds_left == pytest.approx(2 * first_fit)


def test_a_fit_that_overruns_adds_time_but_takes_back_no_progress():
    run = Run()
    on_time = run.at(9)

    late = run.at(100)

    assert late.seconds_left > 200
    assert on_time.share_done <= late.share_done < 0.5
