"""The records whose number a run left out as a likely mistake, and what has become of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.messages.alerts import OutliersFound
from taskbook.model.dataset import Dataset
from taskbook.model.report import Report
from taskbook.services.books import usable
from taskbook.services.events import alerts
from taskbook.services.runs import runs
from taskbook.spec import Target
from taskbook.tables import Alert, Book, Record, RecordStatus, Revision, Run, Verdict

LISTED = 20
# A record with no reference is known by its subject and this many of its values.
VALUES_IN_A_NAME = 3


@dataclass(frozen=True)
class Outlier:
    record: UUID
    name: str
    value: float


@dataclass(frozen=True)
class LeftOut:
    """One target's outliers. Only those who may read records may be shown `listed`."""

    target: Target
    listed: list[Outlier]  # The first of those that are still as the run found them.
    unlisted: int
    mended: int  # Corrected, excluded, withdrawn or erased since.


def with_values(report: Report, data: Dataset) -> Report:
    """Return the report with its outliers' verdicts, by which a later correction is told."""
    values = {
        target.key: np.unique(y[np.isin(data.record_id, report.outliers[target.key])]).tolist()
        for target, y in zip(data.spec.targets, data.y.T, strict=True)
        if target.key in report.outliers
    }
    return report.model_copy(update={"outlying_values": values})


def alert(tx: Session, book: Book, run: Run, report: Report) -> None:
    """Tell the admins of a new run's outliers, unless earlier runs had found them all."""
    others = runs.finished(tx, book, Run.id != run.id) if report.outliers else []
    for key, record_ids in report.outliers.items():
        unheard_of = set(record_ids)
        for earlier in others:
            unheard_of -= set(earlier.report.outliers.get(key, []))
        if unheard_of and (target := book.spec.target(key)):
            found = OutliersFound(
                run=run.number, key_of_target=key, target=target.name, records=len(record_ids)
            )
            alerts.add(tx, book.id, found)


def of_report(tx: Session, book: Book, report: Report) -> list[LeftOut]:
    """Return what a run left out of each of the book's targets, as the records are now."""
    # The values go with a model that is deleted.
    targets = (target for target in book.spec.targets if target.key in report.outlying_values)
    return [_left_out(tx, book, report, target) for target in targets]


def of_alerts(tx: Session, book: Book, listed: Iterable[Alert]) -> dict[int, LeftOut]:
    """Return the records that each alert about outliers speaks of, by the alert's id."""
    by_alert = {}
    for raised in listed:
        if isinstance(found := raised.message, OutliersFound):
            report = Report.model_validate(runs.get(tx, book, found.run).report)
            for left_out in of_report(tx, book, report):
                if left_out.target.key == found.key_of_target:
                    by_alert[raised.id] = left_out
    return by_alert


def _left_out(tx: Session, book: Book, report: Report, target: Target) -> LeftOut:
    record_ids = report.outliers[target.key]
    outlying = set(report.outlying_values[target.key])
    verdicts = (
        select(Verdict.record_id, Verdict.value)
        .join(Record)
        .where(Verdict.target == target.key, Record.status == RecordStatus.ACTIVE)
    )
    unchanged = sorted(
        (record_id, value)
        for some_ids in db.slices(record_ids)
        for record_id, value in tx.execute(verdicts.where(Record.id.in_(some_ids)))
        if value in outlying
    )
    listed = [_named(tx, book, record_id, value) for record_id, value in unchanged[:LISTED]]
    return LeftOut(target, listed, len(unchanged) - len(listed), len(record_ids) - len(unchanged))


def _named(tx: Session, book: Book, record_id: int, value: float) -> Outlier:
    current = select(Record, Revision.values).join(Revision, usable.CURRENT_REVISION)
    record, values = tx.execute(current.where(Record.id == record_id)).one()
    known = [field for field in book.spec.parameters if field.key in values][:VALUES_IN_A_NAME]
    parts = [
        record.subject,
        *(f"{field.name} {field.show_in_table(values[field.key])}" for field in known),
    ]
    name = record.reference or ", ".join(filter(None, parts)) or str(record.uuid)
    return Outlier(record.uuid, name, value)
