"""How far each expert's votes count, on each target. `agreement` measures it."""

from collections.abc import Mapping

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.labels.reliability import Reliability
from taskbook.tables import ExpertWeights


def of_book(tx: Session, book_id: int) -> dict[str, Reliability]:
    """Return the experts' reliability by target. Where there is none, votes count alike."""
    stored = select(ExpertWeights.target, ExpertWeights.reliability).filter_by(book_id=book_id)
    return {target: Reliability.model_validate(document) for target, document in tx.execute(stored)}


def replace(tx: Session, book_id: int, by_target: Mapping[str, Reliability]) -> None:
    """Store new weights, which hold for every vote from now on."""
    db.lock(tx, f"weights {book_id}")
    tx.execute(delete(ExpertWeights).filter_by(book_id=book_id))
    tx.add_all(
        ExpertWeights(
            book_id=book_id, target=target, reliability=reliability.model_dump(mode="json")
        )
        for target, reliability in by_target.items()
    )
