"""What `taskbook train` says of a finished run."""

from collections.abc import Sequence

from pydantic_core import to_json

from taskbook.cli.common import say
from taskbook.model.outcomes import TargetOutcomes
from taskbook.model.report import LearnerName
from taskbook.services.runs.descriptions import ModelDescription
from taskbook.services.runs.outliers import LeftOut
from taskbook.services.runs.summaries import RunSummary


def print_json(model: ModelDescription, left_out: Sequence[LeftOut]) -> None:
    """Print the run as the API gives it, with what it finds and what it left out, by target."""
    levels = {
        key: {
            "likeliest": outcomes.likeliest,
            "decided": outcomes.decided,
            "constant": outcomes.flagging_none,
        }
        for key, outcomes in model.outcomes.items()
    }
    outliers = {of_target.target.key: of_target.listed for of_target in left_out}
    more = {"scored_by": model.report.scored_by, "levels": levels, "outliers": outliers}
    print(to_json(RunSummary.of(model.run).model_dump(mode="json") | more).decode())


def print_scores(model: ModelDescription) -> None:
    run = model.run
    caveat = " (provisional)" if run.provisional and not run.flattened else ""
    print(f"Run {run.number} finished on {run.records:,} records{caveat}.")
    baseline_name = "last season" if model.bundle.series else "constant"
    for target, score, _, _, outcomes in model.targets:
        if outcomes:
            _print_outcomes(outcomes)
        linear = score.by_learner[LearnerName.LINEAR]
        baseline = score.by_learner[LearnerName.BASELINE]
        print(
            f"{target.key}: held-out {score.metric.label} {score.error:.4g} "
            f"(linear {linear:.4g}, {baseline_name} {baseline:.4g})"
        )


def _print_outcomes(outcomes: TargetOutcomes) -> None:
    print(f"{outcomes.target.name}, on records that the model had not seen:")
    for sentence in outcomes.summary + outcomes.cautions:
        print(f"  {sentence}")
    ways = {"By the likeliest level": outcomes.likeliest, "As the book decides": outcomes.decided}
    for way, levels in ways.items():
        print(f"  {way}:")
        for level in levels or ():
            if level.records or level.false_alarms:
                undecided = f", to an expert {level.undecided:,}" if level.undecided else ""
                print(
                    f"    {level.title}: found {level.found:,} of {level.records:,}, "
                    f"missed {level.missed:,}{undecided}, false alarms {level.false_alarms:,}"
                )


def say_the_rest(model: ModelDescription, left_out: Sequence[LeftOut]) -> None:
    """Tell the user of the time taken, the warnings, the outliers, and whether the model serves."""
    report = model.report
    say(f"It took {report.seconds:.1f} s, against an estimate of {report.estimate.seconds:.1f} s.")
    if report.lacked_time:
        say("The budget was too short for a thorough search, so it trained as the default does.")
    for warning in report.warnings + report.unlearnt:
        say(f"Warning: {warning}")
    for of_target in left_out:
        target = of_target.target
        for outlier in of_target.listed:
            value = target.show(outlier.value)
            say(f"Left out: {target.name} {value}, in the record {outlier.name}")
        if of_target.unlisted:
            say(f"Left out: {of_target.unlisted:,} more.")
    if left_out:
        say("Correct those records. If the numbers are true, keep them under Settings, Training.")
    say("It now serves." if model.is_serving else f"It does not serve. {report.held_back or ''}")
    if report.to_follow:
        coming = ", and ".join(follow_up.label for follow_up in report.to_follow)
        say(f"Still to come, from a running server or the next to start: {coming}.")
