"""Finding the values of a record, some of which lie in the rows of its repeats."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from taskbook.spec.fields.base import Field

# Where a value lies: its key, after the key and the position of each row around it.
Place = tuple[str | int, ...]


def with_inner(fields: Iterable[Field]) -> Iterator[Field]:
    """Yield each field, and after a repeat those of its rows."""
    for field in fields:
        yield field
        yield from with_inner(field.inner_fields)


def holders(
    fields: Iterable[Field], values: dict[str, Any], above: Place = ()
) -> Iterator[tuple[Place, Field, dict[str, Any]]]:
    """Yield the place and field of each checked value, and the record or row that holds it."""
    for field in fields:
        if field.key not in values:
            continue
        place = (*above, field.key)
        yield place, field, values
        for position, row in enumerate(values.get(field.key, ()) if field.inner_fields else ()):
            yield from holders(field.inner_fields, row, (*place, position))


def value_at(values: Mapping[str, Any], place: Place) -> Any:
    """Return the value at a place, or None if there is none."""
    found: Any = values
    for step in place:
        try:
            found = found[step]
        except (LookupError, TypeError):
            return None
    return found


def put(values: dict[str, Any], place: Place, value: Any) -> None:
    """Set the value at a place, if its row is there. None makes it a gap."""
    holder = value_at(values, place[:-1])
    if holder is not None and value is None:
        holder.pop(place[-1], None)
    elif holder is not None:
        holder[place[-1]] = value


def texts_in(document: object) -> Iterator[str]:
    """Yield every text among a JSON document's values."""
    if isinstance(document, str):
        yield document
    elif isinstance(document, dict | list | tuple):
        for part in document.values() if isinstance(document, dict) else document:
            yield from texts_in(part)


def rows_in_words(place: Place, fields: Mapping[str, Field]) -> str:
    """Name the rows around a place, as "Plants, row 2", or return "" if it is in none."""
    pairs = zip(place[:-1:2], place[1::2], strict=True)
    return ", ".join(f"{fields[str(key)].name}, row {int(position) + 1}" for key, position in pairs)
