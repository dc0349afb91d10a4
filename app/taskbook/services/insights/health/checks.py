"""The job that runs every check of a book's data, and what the page shows of its result."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.services.books import terminals
from taskbook.services.insights.health import (
    columns,
    consistency,
    grouping,
    odd_terminals,
    pictures,
    repairs,
    steepness,
)
from taskbook.services.insights.health.report import Colouring, Findings, Health
from taskbook.services.jobs import analyses
from taskbook.services.jobs.analyses import Latest
from taskbook.services.records import frames, same_pictures
from taskbook.tables import Book


@dataclass(frozen=True)
class HealthView:
    latest: Latest[Health]
    colouring: Colouring | None  # Of the map.


def view(db: Database, book: Book, colour_by: str) -> HealthView:
    """Return the stored health, and ask for a new check if it is stale."""
    latest = analyses.want(db, book, Health)
    kohonen_map = latest.result.map if latest.result else None
    return HealthView(latest, kohonen_map.colouring(colour_by) if kohonen_map else None)


@analyses.register(Health)
def refresh(db: Database, book_id: int) -> None:
    analyses.refresh(db, book_id, compute)


def compute(tx: Session, book: Book) -> Health:
    """Run every check on the book's training sample."""
    if not book.spec.parameters:
        return Health(records=0, sample_records=0)
    frame = pictures.by_number(frames.load(tx, book), same_pictures.numbered(tx, book))
    if not len(frame):
        return Health(records=0, sample_records=frame.total)
    terminal_names = {terminal.id: terminal.name for terminal in terminals.of_book(tx, book)}
    findings = Findings()
    contradictions = consistency.find_contradictions(frame, findings)
    health = Health(
        records=len(frame),
        sample_records=frame.total,
        distributions=columns.distributions(frame),
        odd_terminals=odd_terminals.find(frame, terminal_names),
        copies=consistency.count_copies(frame, findings),
        contradicted=contradictions.records,
        contradictions=contradictions.worst,
        steepness=list(steepness.measure(frame, book.policy.tolerances, findings)),
        filling=repairs.suggest(frame, findings),
        map=grouping.fit_map(frame, findings),
    )
    health.findings = findings.ids_by_name
    return health
