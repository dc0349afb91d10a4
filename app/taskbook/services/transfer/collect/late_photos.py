"""Puts a photo that comes after its form where it would have been, had they come together.

It makes no revision, so votes stand and the history shows no correction that nobody made.
"""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from taskbook.services.books import kept
from taskbook.services.events import changes
from taskbook.services.labels import verdicts
from taskbook.services.transfer.collect import sent_forms
from taskbook.services.transfer.collect.sent_forms import Chain
from taskbook.spec import Values
from taskbook.spec.rows import Place
from taskbook.tables import Book, Conflict, LoggedAnswer, Record, Revision, SentForm


class _Change(NamedTuple):
    """A form's values without the new photos, and with them."""

    before: Values
    after: Values


def add(
    tx: Session,
    book: Book,
    record: Record,
    chain: Chain,
    form: SentForm,
    digests: Mapping[str, str],
) -> None:
    """Note photos by their names as a form's, and put them into all that was made of it."""
    heirs = [form]
    if form.revision is not None:
        heirs += [edit for edit in chain.taken if edit.id > form.id]
    before = [sent_forms.read_again(tx, book, chain, heir) for heir in heirs]
    form.photos = {**form.photos, **digests}
    after = [sent_forms.read_again(tx, book, chain, heir) for heir in heirs]
    ends = [*(heir.revision for heir in heirs[1:]), None]
    for heir, end, old, new in zip(heirs, ends, before, after, strict=True):
        if old and new:
            change = _Change(old[0], new[0])
            if heir.revision is not None:
                _into_revisions(
                    tx, record, range(heir.revision, end or record.revision + 1), change
                )
            if heir.conflicted:
                _into_conflicts(tx, record, change)
    tx.flush()
    verdicts.forget_predictions(tx, [record.id])
    kept.forget_answers(tx, [record.id])
    # The monitor answers the record again, as it now is.
    tx.execute(delete(LoggedAnswer).filter_by(record_id=record.id, asked=False))
    changes.note_records(tx, book.id, [record.id])


def _into_revisions(tx: Session, record: Record, numbers: range, change: _Change) -> None:
    revisions = [tx.get_one(Revision, (record.id, number)) for number in numbers]
    for place in _differences(change.before, change.after):
        for revision in revisions:
            patched = _patched(revision.values, place, change)
            if patched is None:
                break  # Someone has given another photo since, or taken its row away.
            revision.values = patched


def _into_conflicts(tx: Session, record: Record, change: _Change) -> None:
    for conflict in tx.scalars(select(Conflict).filter_by(record_id=record.id, reviewed_at=None)):
        if conflict.contested or conflict.values == change.before:
            for place in _differences(change.before, change.after):
                conflict.values = _patched(conflict.values, place, change) or conflict.values


def _differences(before: Any, after: Any, place: Place = ()) -> Iterator[Place]:
    """Yield the place of each photo that `after` has gained."""
    if before == after:
        return
    if isinstance(after, dict):
        for key, value in after.items():
            yield from _differences(before.get(key), value, (*place, key))
    elif isinstance(after, list):
        for number, (old_row, new_row) in enumerate(zip(before, after, strict=True)):
            yield from _differences(old_row, new_row, (*place, number))
    else:
        yield place


def _patched(values: Values, place: Place, change: _Change) -> Values | None:
    """Return values with the photo at this place, or None if that is no longer as it was sent."""
    patched = deepcopy(values)
    holder: Any = patched
    old: Any = change.before
    new: Any = change.after
    for key, number in zip(place[:-1:2], place[1::2], strict=True):
        rows = holder.get(key, [])
        position = _position(rows, old[key], new[key], int(number))
        if position is None:
            return None
        holder, old, new = rows[position], old[key][number], new[key][number]
    key = place[-1]
    if holder.get(key) not in (old.get(key), new[key]):
        return None
    holder[key] = new[key]
    return patched


def _position(rows: list[Values], old: list[Values], new: list[Values], number: int) -> int | None:
    """Return where a row of the form is among a record's rows, of which some may have gone."""
    if len(rows) == len(old):
        return number
    settled = {key: value for key, value in old[number].items() if new[number][key] == value}
    alike = (at for at, row in enumerate(rows) if settled and settled.items() <= row.items())
    return next(alike, None)
