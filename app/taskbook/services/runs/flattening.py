"""Whether a run's learning curve has flattened, so that K would gain next to nothing.

It is kept on the run, as every answer and every terminal's contact asks.
"""

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.model.run_result import BundleRole
from taskbook.services.books.usable import Milestones
from taskbook.services.runs import runs, serving
from taskbook.spec import Spec
from taskbook.tables import Run, RunStatus

# A curve is flat if K should remove less than this share of the error.
FLAT_GAIN = 0.05
# Once flat, it stays so up to this, or noise would turn the warning on and off.
STILL_FLAT_GAIN = 0.08


def carry_over(tx: Session, run: Run) -> None:
    """Take a new run to be as flat as the last, if it learns the same from no fewer records."""
    earlier = select(Run).filter_by(book_id=run.book_id, status=RunStatus.FINISHED)
    last = tx.scalar(earlier.where(Run.id < run.id).order_by(Run.id.desc()).limit(1))
    if last and last.flattened and last.target == run.target and last.records <= run.records:
        run.flattened = _parameter_keys(tx, last) == _parameter_keys(tx, run)


def judge(tx: Session, run: Run, spec: Spec) -> None:
    """Note whether the run's own curve is flat, if it has one."""
    report = runs.report_of(run)
    if report and report.learning and run.provisional:
        gain = report.learning.band.gain(run.records, Milestones.of(spec).k_dense)
        run.flattened = gain < (STILL_FLAT_GAIN if run.flattened else FLAT_GAIN)


def _parameter_keys(tx: Session, run: Run) -> set[str]:
    bundle = serving.stored(tx, run.id, BundleRole.SERVING)
    return {parameter.key for parameter in bundle.spec.parameters} if bundle else set()
