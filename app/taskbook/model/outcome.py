"""What training hands back to be stored."""

from dataclasses import dataclass

from taskbook.methods.arrays import Floats
from taskbook.model.bundle import Bundle
from taskbook.model.report import Report


@dataclass(frozen=True)
class Outcome:
    """`bundles` is by role.

    The "serving" one answers. The "scorer" never saw the scoring records, so a later run can be
    compared with it there. "start" and "scoring start" are the networks that a run resumes from,
    even where the linear model serves.
    """

    bundles: dict[str, Bundle]
    report: Report
    out_of_fold: Floats  # NaN for a row that every member trained on.

    @property
    def bundle(self) -> Bundle:
        return self.bundles["serving"]
