"""What training hands back to be stored."""

from dataclasses import dataclass

from taskbook.methods.arrays import Floats
from taskbook.model.bundle import Bundle
from taskbook.model.report import Report


@dataclass(frozen=True)
class Outcome:
    bundle: Bundle
    scorer: Bundle | None  # Never saw the fifth, so a later run can be compared with it there.
    report: Report
    out_of_fold: Floats
