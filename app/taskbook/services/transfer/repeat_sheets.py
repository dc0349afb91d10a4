"""The rows of a repeat as a sheet of their own, on which each names its record."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from taskbook.sheets.writing import OutputRow
from taskbook.spec import Field, Values


def lineages(fields: Iterable[Field], above: Sequence[Field] = ()) -> Iterator[Sequence[Field]]:
    """Yield each repeat among these fields, after the repeats that it lies in."""
    for field in fields:
        if field.inner_fields:
            yield [*above, field]
            yield from lineages(field.inner_fields, [*above, field])


def rows(lineage: Sequence[Field], records: Iterable[tuple[str, Values]]) -> Iterator[OutputRow]:
    """Yield the header, then every row of the last of `lineage`.

    Rows are numbered through the sheet. One of a repeat within a repeat has its parent's number.
    """
    *outer, repeat = lineage
    fields = [each for each in repeat.inner_fields if each.holds_a_value and not each.inner_fields]
    links = ["record_id", "record_row", *(["record_parent_row"] if outer else [])]
    yield [*links, *(field.key for field in fields)]
    numbers, parent_numbers = count(1), count(1)
    for uuid, values in records:
        parents = [values]
        for each in outer:
            parents = [row for parent in parents for row in parent.get(each.key, ())]
        for parent, parent_number in zip(parents, parent_numbers, strict=False):
            for row in parent.get(repeat.key, ()):
                place = [uuid, next(numbers), parent_number][: len(links)]
                cells = (
                    each.to_cell(row[each.key]) if each.key in row else None for each in fields
                )
                yield [*place, *cells]
