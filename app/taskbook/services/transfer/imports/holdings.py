"""What a book holds of the records that a file is about, and who put it there."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import one_of, slices
from taskbook.spec import Values
from taskbook.spec.text import folded
from taskbook.tables import Book, Label, Record, Revision, Source, Verdict, WaitingFact


class Held(NamedTuple):
    """The book's value for one cell."""

    value: Any = None
    import_id: int | None = None  # The import that set it.
    by_person: bool = False  # False too if nobody has ever set it.


NOTHING = Held()


class PastValues(NamedTuple):
    """One revision of a record."""

    values: Values
    version: int
    import_id: int | None


class Holdings:
    """The revisions, facts and verdicts of some records."""

    def __init__(self, undone_imports: Collection[int]) -> None:
        self._undone_imports = undone_imports
        self.revisions: defaultdict[int, list[PastValues]] = defaultdict(list)  # Oldest first.
        # These are by the record's id and the target's key.
        self.facts: dict[tuple[int, str], Held] = {}
        self.verdicts: dict[tuple[int, str], tuple[Any, Source]] = {}  # Those that are no facts.
        self.ever_labelled: defaultdict[tuple[int, str], list[Any]] = defaultdict(list)

    def read_revisions(self, tx: Session, record_ids: Sequence[int]) -> None:
        revisions = (
            select(
                Record.id, Revision.values, Revision.version, Revision.import_id, Record.import_id
            )
            .join(Revision)
            .order_by(Record.id, Revision.number)
        )
        for part in slices(record_ids):
            for record_id, values, version, corrected_by, brought_by in tx.execute(
                revisions.where(one_of(tx, Record.id, part))
            ):
                past = self.revisions[record_id]
                past.append(PastValues(values, version, corrected_by if past else brought_by))

    def read_labels(self, tx: Session, record_ids: Sequence[int], only_facts: bool) -> None:
        labels = select(
            Label.record_id,
            Label.target,
            Label.value,
            Label.source,
            Label.import_id,
            Label.retracted,
        ).order_by(Label.id)
        if only_facts:
            labels = labels.where(Label.source == Source.FACT)
        verdicts = select(Verdict.record_id, Verdict.target, Verdict.value, Verdict.source).where(
            Verdict.source != Source.FACT
        )
        for part in slices(record_ids):
            for record_id, key, value, source, import_id, is_retracted in tx.execute(
                labels.where(one_of(tx, Label.record_id, part))
            ):
                self.ever_labelled[record_id, key].append(value)
                if source is Source.FACT and not is_retracted:
                    self.facts[record_id, key] = Held(value, import_id, import_id is None)
            for record_id, key, value, source in tx.execute(
                verdicts.where(one_of(tx, Verdict.record_id, part))
            ):
                self.verdicts[record_id, key] = value, source

    def standing(self, record_id: int, key: str, with_verdicts: bool) -> Any:
        """Return a target's fact or, `with_verdicts`, whatever else has settled it."""
        if with_verdicts and (verdict := self.verdicts.get((record_id, key))):
            return verdict[0]
        return self.facts.get((record_id, key), NOTHING).value

    def entered(self, record_id: int, key: str) -> Held:
        """Return a field's present value, credited to the last revision that set it so."""
        revisions = self.revisions[record_id]
        value = revisions[-1].values.get(key)
        held = Held(value)
        previous = None
        for values, _, import_id in revisions:
            # An Undo puts a value back, which then is whose it was before.
            is_undo = import_id in self._undone_imports and held != Held(value)
            if values.get(key) == value != previous and not is_undo:
                held = Held(value, import_id, import_id is None)
            previous = values.get(key)
        return held


def waiting_results(
    tx: Session, book: Book, references: Collection[str]
) -> dict[tuple[str, str], Held]:
    """Return the results that wait under these references, by reference and target."""
    waiting = select(
        WaitingFact.reference, WaitingFact.target, WaitingFact.value, WaitingFact.import_id
    ).where(WaitingFact.book_id == book.id)
    results = tx.execute(waiting.order_by(WaitingFact.created_at, WaitingFact.id)).all()
    spellings = {folded(text): text for text in references} if results else {}
    held = {}
    for text, key, value, import_id in results:
        if as_in_file := text if text in references else spellings.get(folded(text)):
            held[as_in_file, key] = Held(value, import_id, import_id is None)
    return held
