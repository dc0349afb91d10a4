"""Tells whoever watches a run its stage, the share that is done, and the time that is left."""

import time
from collections.abc import Callable

import numpy as np

from taskbook.messages import Message
from taskbook.messages import training as messages
from taskbook.model.report import ErrorPoint, Progress

# The stages to come, each with the seconds that it should take.
Plan = dict[Message, float]

# These stages are fits of one learner, so the time that each took says how long the next will.
_FITS = (messages.Fitting, messages.Scoring, messages.ScoringFold, messages.Analysing)
# A stage that is still at work is taken to need at least this share of its time again.
LEAST_SHARE_TO_COME = 0.1
GREATEST_SHARE_DONE = 0.99


class Tracker:
    """Passes progress on. Whoever hears of it stops the work by raising."""

    def __init__(
        self, on_progress: Callable[[Progress], None], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._on_progress = on_progress
        self._clock = clock
        self._progress = Progress()
        self._ahead: Plan = {}
        self._started = self._stage_started = clock()
        self._stage_seconds = 0.0  # As planned.
        self._is_fit = False
        self._fits_planned = self._fits_took = 0.0

    @property
    def elapsed(self) -> float:
        return self._clock() - self._started

    def expect(self, plan: Plan) -> None:
        """Say which stages are still to come."""
        self._ahead = dict(plan)

    def begin(self, stage: Message) -> None:
        """End the stage that is under way, and begin another."""
        now = self._clock()
        if self._is_fit:
            self._fits_planned += self._stage_seconds
            self._fits_took += now - self._stage_started
        self._stage_started = now
        self._stage_seconds = self._ahead.pop(stage, 0)
        self._is_fit = isinstance(stage, _FITS)
        self._progress.stage = stage
        self.tick()

    def chart(self, point: ErrorPoint | None) -> None:
        """Follow the fit whose curve users watch. A point at time 0 starts the curve afresh.

        Only teachers call back with no point, and the points that follow are their student's.
        """
        if point is None:
            self._progress.stage = messages.TeachersLearning()
            self._progress.points = []  # Any so far are of a student that has been dropped.
        elif self._progress.stage == messages.TeachersLearning():
            self._progress.stage = messages.StudentLearning()
        # A diverged network's could not be stored.
        if point and np.isfinite(point.training + (point.validation or 0)):
            earlier = self._progress.points if point.seconds else []
            self._progress.points = [*earlier, point]
        self.tick()

    def tick(self, _: ErrorPoint | None = None) -> None:
        """Report how far the work is. This is the callback of the fits that are not charted."""
        progress = self._progress
        progress.seconds_left = self._seconds_left()
        if elapsed := self.elapsed:
            share = min(elapsed / (elapsed + progress.seconds_left), GREATEST_SHARE_DONE)
            progress.share_done = max(progress.share_done, share)
        self._on_progress(progress)

    def _seconds_left(self) -> float:
        """Return the planned time that is left, at the pace of the fits so far."""
        spent = self._clock() - self._stage_started
        pace = self._fits_took / self._fits_planned if self._fits_planned else 1
        whole_stage = max(pace * self._stage_seconds, (1 + LEAST_SHARE_TO_COME) * spent)
        if self._is_fit and self._stage_seconds:
            pace = (self._fits_took + whole_stage) / (self._fits_planned + self._stage_seconds)
        return whole_stage - spent + pace * sum(self._ahead.values())
