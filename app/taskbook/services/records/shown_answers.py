"""The model's answers as terminals showed them, with which verdicts are later compared.

They are stored as shown, since the model and the costs that gave them may be gone by then.
"""

from typing import Annotated

from pydantic import BaseModel, Field, FiniteFloat
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.spec.text import Name
from taskbook.tables import ShownAnswer

MOST_TARGETS = 1000


class Shown(BaseModel):
    """A level to act on, or a number with its range. `value` is null if the model gave neither."""

    value: bool | FiniteFloat | Name | None
    low: FiniteFloat | None = None
    high: FiniteFloat | None = None


ShownByTarget = Annotated[dict[Name, Shown], Field(max_length=MOST_TARGETS)]


def keep(tx: Session, by_record: dict[int, ShownByTarget]) -> None:
    """Store what was shown for each record, by its id, in place of any earlier answer."""
    rows = [
        {"record_id": record_id, "targets": {key: shown[key].model_dump() for key in shown}}
        for record_id, shown in by_record.items()
    ]
    if rows:
        new = db.upsert(tx, ShownAnswer)
        replacing = {"targets": new.excluded.targets}
        tx.execute(new.on_conflict_do_update(index_elements=["record_id"], set_=replacing), rows)
