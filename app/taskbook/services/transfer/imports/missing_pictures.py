"""Deals with the cells whose pictures did not come, once their rows have been matched.

Such a cell never takes a photo from its record, nor gives it another record's of the same name.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy.orm import Session

from taskbook.errors import Invalid, printable
from taskbook.messages import Message
from taskbook.messages.pictures import (
    PhotosOnlyShown,
    PictureNotRead,
    PicturesNotNamed,
    PicturesRepeated,
    RowLacksItsPicture,
    RowNamesNoPicture,
    first_of,
)
from taskbook.messages.sheets import PhotosNotRead
from taskbook.services.transfer.held_photos import comparable
from taskbook.services.transfer.imports.holdings import Holdings
from taskbook.services.transfer.imports.matching import Matches
from taskbook.services.transfer.imports.pictures import Place
from taskbook.services.transfer.imports.plans import Plan
from taskbook.services.transfer.imports.snapshots import NO_RECORD
from taskbook.sheets.album import MISSING, Fault
from taskbook.tables import Contents

UNNAMED_LISTED = 20


def settle(tx: Session, plan: Plan, matches: Matches) -> Plan:
    """Return the plan with its final photos. `matches` gains notes, and the rows to leave out."""
    if not plan.pictures.names and plan.pictures.album is None:
        return plan
    columns, faults = _final_columns(tx, plan, matches)
    plan = replace(plan, rows=replace(plan.rows, columns=columns))
    if plan.photo_inputs and plan.contents is not Contents.RESULTS and not plan.rows.submitted:
        _leave_out_empty_rows(plan, matches, faults)
    if faults and len(matches.left_out) == len(plan.rows.numbers):
        raise Invalid(_why_nothing_came(plan, faults))
    matches.notes += [
        *_on_faults(plan, matches, faults),
        *_on_unnamed(plan),
        *_on_repeats(plan, matches),
        *_on_context(plan),
    ]
    return plan


def _final_columns(
    tx: Session, plan: Plan, matches: Matches
) -> tuple[dict[str, list[Any]], dict[Place, Fault]]:
    """Return the plan's columns, and the faults but those of pictures that their records have."""
    pictures, record_ids = plan.pictures, matches.record_ids.tolist()
    columns = {
        key: list(values) if key in pictures.names else values
        for key, values in plan.rows.columns.items()
    }
    holdings = Holdings(())
    matched = {record_ids[position] for key, position in pictures.faults if key in columns}
    holdings.read_revisions(tx, sorted(matched - {NO_RECORD}))
    own_photos = {
        (photo.record_id, name): photo.digest
        for photo in reversed(pictures.held)
        for name in photo.names
    }
    faults = {}
    for place, fault in pictures.faults.items():
        key, position = place
        record_id = record_ids[position]
        digest = own_photos.get((record_id, comparable(pictures.name_at(place))))
        if position not in matches.left_out and (digest is None or fault is not MISSING):
            faults[place] = fault
        if key in columns:
            if digest is None and record_id != NO_RECORD:
                digest = holdings.revisions[record_id][-1].values.get(key)
            columns[key][position] = digest
    return columns, faults


def _leave_out_empty_rows(plan: Plan, matches: Matches, faults: Mapping[Place, Fault]) -> None:
    """Leave out each new row that has no input. One that is named can wait for its photo."""
    for position in matches.unmatched:
        places = [(key, position) for key in plan.photo_inputs]
        if any(place in plan.pictures.brought for place in places):
            continue
        if place := next((place for place in places if place in faults), None):
            matches.left_out[position] = _naming(RowLacksItsPicture, plan, place, faults[place])
        elif not plan.references[position] and not (plan.rows.uuids and plan.rows.uuids[position]):
            matches.left_out[position] = RowNamesNoPicture(row=plan.rows.numbers[position])


def _naming(kind: type[PictureNotRead], plan: Plan, place: Place, fault: Fault) -> PictureNotRead:
    name = printable(plan.pictures.name_at(place))
    return kind(row=plan.rows.numbers[place[1]], name=name, fault=fault.code, cause=fault.cause)


def _why_nothing_came(plan: Plan, faults: Mapping[Place, Fault]) -> str:
    place, fault = next(iter(faults.items()))
    if plan.pictures.album is None:
        return str(PhotosNotRead(column=place[0]))
    first = _naming(PictureNotRead, plan, place, fault)
    return f'No picture can be read. Row {first.row} names "{first.name}". {fault.cause}'


def _on_faults(plan: Plan, matches: Matches, faults: Mapping[Place, Fault]) -> Iterator[Message]:
    """Name each picture that a row goes without. If a sheet came alone, say how to bring them."""
    named = [place for place in faults if place[1] not in matches.left_out]
    if plan.pictures.album is None:
        yield from (PhotosNotRead(column=key) for key in dict.fromkeys(key for key, _ in faults))
        named = [place for place in named if place[0] in plan.rows.columns]
    yield from first_of([_naming(PictureNotRead, plan, place, faults[place]) for place in named])


def _on_unnamed(plan: Plan) -> Iterator[Message]:
    if plan.pictures.album and (paths := plan.pictures.album.unread()):
        yield PicturesNotNamed(names=list(map(printable, paths[:UNNAMED_LISTED])), count=len(paths))


def _on_repeats(plan: Plan, matches: Matches) -> Iterator[Message]:
    """Say so if a new row has the picture of another, where a model reads nothing else."""
    new_positions = set(matches.unmatched)
    first_rows: dict[tuple[str, str], int] = {}
    repeats = []
    for (key, position), picture in plan.pictures.brought.items():
        row = plan.rows.numbers[position]
        first_row = first_rows.setdefault((key, picture.digest), row)
        if first_row != row and position in new_positions and key in plan.photo_inputs:
            repeats.append((first_row, row))
    if repeats:
        yield PicturesRepeated(rows=repeats[0], count=len(repeats))


def _on_context(plan: Plan) -> Iterator[Message]:
    """Say so if a book's first pictures go to a field that was context for want of them."""
    if plan.book and plan.book.inferred and not plan.pictures.held:
        keys = {key for key, _ in plan.pictures.brought}
        yield from (PhotosOnlyShown(key=f.key) for f in plan.spec.context if f.key in keys)
