"""What a file's rows name besides their own photos: the photos in repeats, and recordings."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace

from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.errors import printable
from taskbook.messages import Message
from taskbook.messages.submissions import AttachmentsMissing
from taskbook.services.records import files
from taskbook.services.transfer.held_photos import safe_file_name
from taskbook.services.transfer.imports import pictures
from taskbook.services.transfer.imports.pictures import Pictures, Place
from taskbook.sheets import limits
from taskbook.sheets.members import Member, Unreadable
from taskbook.sheets.odk import media
from taskbook.sheets.odk.repeats import row_at
from taskbook.sheets.rows import CheckedRows
from taskbook.sheets.table import Table
from taskbook.spec import Values
from taskbook.tables import Book


@dataclass(frozen=True)
class Enclosures:
    """Each is listed under the position of its row in the main sheet."""

    pictures: Pictures = field(default_factory=Pictures)
    photos: Mapping[int, Sequence[Place]] = field(default_factory=dict)  # Places in `pictures`.
    recordings: Mapping[int, Mapping[str, Member]] = field(default_factory=dict)  # By name.

    def store(self, tx: Session, records: Iterable[tuple[int, int]]) -> None:
        """Give each record, by its id, what came for the row at a position."""
        if not (self.photos or self.recordings):
            return
        for record_id, position in records:
            self.pictures.store(tx, ((record_id, at) for at in self.photos.get(position, ())))
            for name, member in self.recordings.get(position, {}).items():
                files.store(tx, record_id, {name: member.read()})


def read(
    db: Database, book: Book | None, rows: CheckedRows, table: Table
) -> tuple[CheckedRows, Enclosures, list[Message]]:
    """Return the rows with digests for the photos in repeats, what came, and what did not."""
    fields = rows.spec.entered
    columns = {
        key: deepcopy(column)
        for key, column in rows.columns.items()
        if key in fields and (fields[key].inner_fields or fields[key].is_a_download)
    }
    if not columns:
        return rows, Enclosures(), []
    holders: defaultdict[str, list[tuple[int, Values]]] = defaultdict(list)
    for position in range(len(rows.numbers)):
        for each, holder in rows.spec.places(row_at(columns, position)):
            if each.names_a_file or each.is_a_download:
                holders[each.key].append((position, holder))
    of_photos = {
        key: held for key, held in holders.items() if rows.spec.all_fields[key].names_a_file
    }
    of_files = {key: held for key, held in holders.items() if key not in of_photos}
    missing: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)

    names = {key: [holder[key] for _, holder in held] for key, held in of_photos.items()}
    decoded = pictures.read(db, book, names, table.album, None)
    digests = decoded.columns()
    photos = defaultdict(list)
    for key, held in of_photos.items():
        for number, (position, holder) in enumerate(held):
            photos[position].append((key, number))
            if key in digests and digests[key][number]:
                holder[key] = digests[key][number]
            else:
                missing[key].append((position, holder.pop(key)))

    by_name = defaultdict(list)
    for member in table.files if of_files else ():
        by_name[safe_file_name(member.parts[-1]).casefold()].append(member)
    recordings: defaultdict[int, dict[str, Member]] = defaultdict(dict)
    folders = set(map(str, rows.uuids or ())) if of_files else set()
    for key, held in of_files.items():
        for position, holder in held:
            folder = str(rows.uuids[position]) if rows.uuids else ""
            namesakes = by_name[safe_file_name(holder[key]).casefold()]
            if found := _own(namesakes or by_name[media.as_stored(holder[key])], folder, folders):
                recordings[position][holder[key]] = found
            elif table.files or not rows.exported:
                missing[key].append((position, holder[key]))
    notes: list[Message] = [
        AttachmentsMissing(
            field=rows.spec.all_fields[key].name,
            count=len(cells),
            name=printable(cells[0][1]),
            row=rows.numbers[cells[0][0]],
        )
        for key, cells in missing.items()
    ]
    enclosures = Enclosures(decoded, photos, recordings)
    return replace(rows, columns=rows.columns | columns), enclosures, notes


def _own(namesakes: Sequence[Member], folder: str, folders: Collection[str]) -> Member | None:
    """Return the one sound file of a name. Exports put each in its record's folder."""
    found = [member for member in namesakes if folder in member.parts] or [
        member for member in namesakes if not any(part in folders for part in member.parts)
    ]
    if len(found) == 1 and found[0].size <= limits.MAX_BYTES:
        with suppress(Unreadable):
            found[0].read()
            return found[0]
    return None
