"""What training hands back to be stored."""

from dataclasses import dataclass
from enum import StrEnum

from taskbook.methods.arrays import Floats
from taskbook.model.bundle import Bundle
from taskbook.model.held_answers import HeldAnswers
from taskbook.model.report import Report


class BundleRole(StrEnum):
    """Why a run keeps a bundle."""

    SERVING = "serving"  # It learnt from all the records, and is the one that answers.
    SCORER = "scorer"  # Its twin that never saw the test rows, where a later run can be compared.
    # The same two of a classic network, to resume from, even if another learner won.
    START = "start"
    SCORING_START = "scoring_start"


@dataclass(frozen=True)
class RunResult:
    bundles: dict[BundleRole, Bundle]
    report: Report
    # Each record's out-of-fold prediction, or NaN if every member trained on it.
    # None if the dataset's rows are not records.
    record_predictions: Floats | None
    held_answers: HeldAnswers | None  # None likewise, or if no record may score the model.

    @property
    def bundle(self) -> Bundle:
        """The bundle that answers."""
        return self.bundles[BundleRole.SERVING]
