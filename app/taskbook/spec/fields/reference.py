"""The team's own name for a record."""

from typing import Literal

from taskbook.spec.cells import CellReader, CellValues
from taskbook.spec.fields.base import kind
from taskbook.spec.fields.families import TextField


@kind
class Reference(TextField):
    """A sample number or barcode, by which late results find the record."""

    type: Literal["reference"] = "reference"

    def read_cells(self, cells: CellReader) -> CellValues:
        return cells.identifiers()
