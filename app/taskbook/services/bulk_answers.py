"""Answering every row of a spreadsheet."""

from collections.abc import Iterator
from typing import Any

from taskbook.model import answer
from taskbook.model.answer import Answer, NumberAnswer
from taskbook.model.coding import level_name
from taskbook.services.serving import Served
from taskbook.sheets import rows
from taskbook.sheets.numbers import BARE
from taskbook.sheets.table import Column, Table
from taskbook.sheets.writing import Row
from taskbook.spec import Number
from taskbook.spec.fields import plain


def answers(served: Served, table: Table, explain: bool) -> Iterator[Answer]:
    spec = served.bundle.spec
    retired = spec.entered.keys() - served.spec.entered.keys()
    return answer.answer(served.run_id, served.bundle, rows.cases(table, spec, retired), explain)


def passed_through(served: Served, table: Table) -> Iterator[dict[str, str]]:
    """Yield each row's cells that are not inputs."""
    inputs = {one.name for one in rows.match(table, served.bundle.spec.parameters).values()}
    others = [column for column in table.columns if column.name not in inputs]
    for at in range(len(table.rows)):
        yield {column.name: column.distinct[column.cells[at]] for column in others}


def sheet(served: Served, table: Table) -> Iterator[Row]:
    """Return the table with the answers beside it. A bad file is refused before the first row."""
    return _sheet(served, table, answers(served, table, explain=False))


def _sheet(served: Served, table: Table, answered: Iterator[Answer]) -> Iterator[Row]:
    bundle = served.bundle
    targets = [
        one
        for one, margin in zip(bundle.spec.targets, bundle.notes.margins, strict=True)
        if margin is not None
    ]
    header = [column.name for column in table.columns]
    for target in targets:
        # A file may hold the true value under the target's own name.
        header.append(f"{target.key} (answer)" if table.column(target.key) else target.key)
        parts = (
            ["low", "high"]
            if isinstance(target, Number)
            else [f"p {level_name(level)}" for level in target.options]
        )
        header += [f"{target.key} ({part})" for part in parts]
    yield [*header, "warnings"]

    own = zip(*(_as_given(column) for column in table.columns), strict=True)
    for cells, one in zip(own, answered, strict=True):
        row = list(cells)
        for result in one.targets.values():
            more = (
                [result.low, result.high]
                if isinstance(result, NumberAnswer)
                else result.probabilities.values()
            )
            row += [result.value, *more]
        provisional = ["The model is provisional."] if one.provisional else []
        yield [*row, " ".join(provisional + one.warnings)]


def _as_given(column: Column) -> Iterator[Any]:
    """Plainly written numbers go back as numbers, so that -4.5 is not guarded like a formula."""
    values = {
        cell: float(text) if BARE.fullmatch(text) and plain(float(text)) == text else text
        for cell, text in column.distinct.items()
    }
    return (cell if isinstance(cell, float) else values[cell] for cell in column.cells)
