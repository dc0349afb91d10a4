"""Groups a book's records on a Kohonen map, which needs no verdicts."""

import numpy as np

from taskbook.methods import distance, kohonen
from taskbook.methods.arrays import Ints
from taskbook.services.insights.health import columns
from taskbook.services.insights.health.columns import FrameColumn
from taskbook.services.insights.health.report import Colouring, Findings, KohonenMap, MapCell
from taskbook.services.records.frames import Frame

FITTED_ROWS = 10_000
# The map is sized for about this many records a cell, within these limits.
RECORDS_A_CELL = 5
SMALLEST_SIDE = 2
LARGEST_SIDE = 8


def fit_map(frame: Frame, findings: Findings) -> KohonenMap | None:
    """Return the map, or None if there are too few records, or no values to place them by."""
    if len(frame.spec.photo_parameters) == len(frame.spec.parameters):
        return None
    rows = frame.sample(FITTED_ROWS)
    points = distance.embed(frame.scaled[rows], frame.nominal)
    if len(rows) < SMALLEST_SIDE**2 or points.size == 0:
        return None
    side = int(np.clip(np.sqrt(len(rows) / RECORDS_A_CELL), SMALLEST_SIDE, LARGEST_SIDE))
    cell_of_row = kohonen.nearest_cores(points, kohonen.fit(points, side))
    rows_by_cell = [rows[cell_of_row == cell] for cell in range(side**2)]

    cells = []
    for cell, members in enumerate(rows_by_cell):
        newest_first = frame.ids[members[::-1]]
        finding = findings.add(newest_first, f"cell-{cell}")
        cells.append(MapCell(records=len(members), finding=finding))
    with_values = [column for column in columns.of_every_field(frame) if len(column.present())]
    colourings = [_colouring(column, rows_by_cell) for column in with_values]
    return KohonenMap(side=side, fitted_on=len(rows), cells=cells, colourings=colourings)


def _colouring(data: FrameColumn, rows_by_cell: list[Ints]) -> Colouring:
    return Colouring(
        key=data.column.key,
        name=data.column.name,
        level_titles=data.level_titles,
        values=[data.average(rows) if len(data.present(rows)) else None for rows in rows_by_cell],
    )
