"""Who or what a record is about."""

from typing import Literal

from taskbook.spec.cells import CellReader, CellValues
from taskbook.spec.fields.base import kind
from taskbook.spec.fields.families import TextField


@kind
class Subject(TextField):
    """The patient or plot. A subject's records stay on one side of every split."""

    type: Literal["subject"] = "subject"

    def read_cells(self, cells: CellReader) -> CellValues:
        return cells.identifiers()
