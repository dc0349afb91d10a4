"""Loading a rescue file: a terminal's outbox, carried to an admin by other means."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field, ValidationError

from taskbook import clock
from taskbook.db import Database, slices
from taskbook.errors import Invalid, Refusal, problems_in
from taskbook.messages.audit import Action
from taskbook.services.books import terminals
from taskbook.services.books.access import Visit
from taskbook.services.editing import corrections
from taskbook.services.events import audit
from taskbook.services.labels import entered_facts
from taskbook.services.records import device_time, intake
from taskbook.services.records.receipts import Batch, Correction, Receipt, Status
from taskbook.spec.numbers import Ordinal

RECORDS_AT_ONCE = 500
MAX_ENTRIES = 100_000


class RescueFile(BaseModel):
    """An outbox as a terminal saves it. An entry that `replaces` a revision is a correction."""

    format: Literal[1]
    book: str
    terminal: Ordinal | None = None
    entries: list[dict[str, Any]] = Field(max_length=MAX_ENTRIES)


class _CorrectionEntry(Correction):
    id: UUID


@dataclass(frozen=True)
class EntryFault:
    record: str  # Its UUID.
    reason: str


@dataclass
class RescueReport:
    """What became of a rescue file's entries."""

    counts: Counter[Status] = field(default_factory=Counter)
    refused: list[EntryFault] = field(default_factory=list)
    incomplete: list[EntryFault] = field(default_factory=list)  # Taken, but without a photo.

    def add_receipt(self, receipt: Receipt) -> None:
        self.counts[receipt.status] += 1
        if receipt.errors:
            self.refused.append(EntryFault(receipt.id, " ".join(map(str, receipt.errors))))
        if receipt.warnings:
            self.incomplete.append(EntryFault(receipt.id, " ".join(map(str, receipt.warnings))))

    def add_refusal(self, record: UUID, refusal: Refusal) -> None:
        self.counts["refused"] += 1
        self.refused.append(EntryFault(str(record), str(refusal)))


def load(db: Database, visit: Visit, data: bytes) -> RescueReport:
    """Store what the file holds as its terminal would have. Harmless to repeat."""
    file, batches, correction_entries = _parse(data)
    if file.book != visit.book.slug:
        raise Invalid("This rescue file is for another book. Nothing was loaded. Load it there.")
    with db.write() as tx:
        audit.log(
            tx, visit.actor, Action.RESCUE_FILE_LOADED, visit.book.id, entries=len(file.entries)
        )
        if file.terminal:
            visit = replace(visit, actor=terminals.get(tx, visit.book, file.terminal))

    report = RescueReport()
    skew = timedelta(seconds=device_time.known_skew(visit.actor))
    for batch in batches:
        batch.sent_at = clock.now() + skew
        with db.write() as tx:
            delivery = intake.Delivery(visit.actor, visit.book, batch)
            [receipts] = entered_facts.submit(tx, [delivery])
        for receipt in receipts:
            report.add_receipt(receipt)
    for entry in correction_entries:
        try:
            with db.write() as tx:
                receipt = corrections.correct(tx, visit, entry.id, entry, is_vouched_for=True)
            report.add_receipt(receipt)
        except Refusal as refusal:
            report.add_refusal(entry.id, refusal)
    return report


def _parse(data: bytes) -> tuple[RescueFile, list[Batch], list[_CorrectionEntry]]:
    """Return the file, its new records in batches, and its corrections. Or refuse it whole."""
    try:
        file = RescueFile.model_validate_json(data)
        records = [entry for entry in file.entries if "replaces" not in entry]
        corrected = [entry for entry in file.entries if "replaces" in entry]
        batches = [
            Batch.model_validate({"records": part}) for part in slices(records, RECORDS_AT_ONCE)
        ]
        return file, batches, list(map(_CorrectionEntry.model_validate, corrected))
    except ValidationError as error:
        cause = problems_in(error)[0]
        raise Invalid(
            f"This is not a terminal's rescue file. Nothing was loaded. {cause}"
        ) from None
