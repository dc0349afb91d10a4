"""Matches the rows of a file whose only inputs are photos: the same picture is the same record."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping

from taskbook.messages import Message
from taskbook.messages.pictures import NamesUsedBefore
from taskbook.services.transfer.held_photos import HeldPhoto, comparable
from taskbook.services.transfer.imports.digests import Positions
from taskbook.services.transfer.imports.plans import Plan
from taskbook.services.transfer.imports.snapshots import NO_RECORD


def match(plan: Plan, record_ids: Positions, notes: list[Message]) -> None:
    """Fill in `record_ids` by each row's picture, or by its name if the picture was replaced."""
    said, pictures = plan.choices.file_is, plan.pictures
    if said == "new":
        return
    for key in plan.photo_inputs:
        digests = plan.rows.columns.get(key) or [None] * len(record_ids)
        rows = {
            position: (digests[position], comparable(name))
            for position, name in enumerate(pictures.names[key])
            if name
        }
        # Of two rows with one picture, each gets back the record that has its name.
        _pair(plan, record_ids, rows, lambda photo: [(photo.digest, name) for name in photo.names])
        by_digest = {position: digest for position, (digest, _) in rows.items()}
        _pair(plan, record_ids, by_digest, lambda photo: [photo.digest])

        replaced = {
            position: name
            for position, (_, name) in rows.items()
            if record_ids[position] == NO_RECORD and (key, position) in pictures.brought
            if len({photo.record_id for photo in pictures.by_name.get(name, [])}) == 1
        }
        if said == "copy" or not pictures.reuses_names:
            _pair(plan, record_ids, replaced, lambda photo: photo.names)
        elif replaced:
            notes.append(NamesUsedBefore(count=len(replaced)))


def _pair(
    plan: Plan,
    record_ids: Positions,
    marks: Mapping[int, Hashable],
    marks_of: Callable[[HeldPhoto], Iterable[Hashable]],
) -> None:
    """Give each free row the first free record with a photo that has the row's mark."""
    holders = defaultdict(list)
    for photo in reversed(plan.pictures.held):
        for mark in marks_of(photo):
            holders[mark].append(photo.record_id)
    taken = set(record_ids.tolist())
    for position, mark in marks.items():
        while record_ids[position] == NO_RECORD and holders[mark]:
            if (record_id := holders[mark].pop()) not in taken:
                record_ids[position] = record_id
                taken.add(record_id)
