"""The analyses that are too slow for a model to wait for. They need only what its run stored."""

from collections.abc import Callable

from taskbook.messages import training as messages
from taskbook.model.bundle import Bundle
from taskbook.model.dataset import Dataset
from taskbook.model.recipe import Recipe
from taskbook.model.report import FollowUp, Progress, Report
from taskbook.training import learning_curve
from taskbook.training.candidates import network_for, winner_named
from taskbook.training.pipeline import on_one_thread
from taskbook.training.strategies import strategy_for
from taskbook.training.tracking import Tracker


@on_one_thread()
def analyse(
    data: Dataset,
    recipe: Recipe,
    bundle: Bundle,
    report: Report,
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> Report:
    """Return the report of a run on this dataset, with all that was to follow."""
    tracker = Tracker(on_progress)
    strategy = strategy_for(data).as_prepared_for(bundle)
    network = network_for(recipe, strategy)
    report = report.model_copy()
    if FollowUp.LEARNING_CURVE in report.to_follow:
        winner = winner_named(report.winner, network)
        report.learning = learning_curve.measure(winner, strategy, report, tracker)
    if FollowUp.HEAD_START in report.to_follow:
        stage = messages.Analysing(step=1, steps=1)
        tracker.expect({stage: report.fit_seconds})
        tracker.begin(stage)
        report.head_start = network.head_start(strategy.data, report.points, tracker.tick)
    report.to_follow = []
    return report
