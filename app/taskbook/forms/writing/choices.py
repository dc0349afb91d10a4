"""The sheet of choices, and how a question names the list that it offers."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from taskbook.forms.writing.wording import Row, Wording
from taskbook.spec import Spec
from taskbook.spec.fields.boolean import YesNo
from taskbook.spec.fields.choice import Choice
from taskbook.spec.fields.multi import MultiChoice
from taskbook.spec.levels import Level, as_pyxform_spells

LIST_ENDINGS = (".csv", ".geojson", ".xml")
# The columns of a list that XML can name, and to which the sheet gives no meaning of its own.
OWN_COLUMN = re.compile(r"(?!(name|label|list_name|itextId|image|audio|video)$)[^\W\d][\w.-]*")

Select = Choice | MultiChoice


class Choices:
    """Gathers lists as questions ask for them."""

    def __init__(self, spec: Spec, wording: Wording) -> None:
        self._spec = spec
        self._wording = wording
        self._lists: dict[str, list[Row]] = {}
        self.files = {
            PurePosixPath(name).stem: name
            for name in spec.attachments
            if name.lower().endswith(LIST_ENDINGS)
        }
        self.files_offered: set[str] = set()  # By their stems.

    def rows(self) -> list[Row]:
        """Return the sheet, with the lists that only expressions read."""
        lists = {
            name: [self._row(row, "name", "label", {}) for row in rows]
            for name, rows in self._spec.lists.items()
            if name not in self._lists
        }
        return [
            {"list_name": name} | row
            for name, rows in (self._lists | lists).items()
            for row in rows
        ]

    def of_yes_no(self, field: YesNo) -> Row:
        rows = [
            {"name": field.to_xml(value)} | self._wording.cells("label", title, {})
            for value, title in field.options.items()
        ]
        return {"type": f"select_one {self._add('yes_no', rows)}"}

    def of_select(self, field: Select, node: str) -> Row:
        """Return the cells of the survey by which a question offers its levels."""
        select = "select_multiple" if isinstance(field, MultiChoice) else "select_one"
        source = field.source
        if source is None:
            rows = list(map(self._of_level, field.levels, field.keys_by_odk_name))
            return {"type": f"{select} {self._add(node.replace('.', '_'), rows)}"}
        if source.name not in self._spec.lists:
            self.files_offered.add(source.name)
            file = self.files.get(source.name, f"{source.name}.csv")
            return {
                "type": f"{select}_from_file {file}",
                "parameters": f"value={source.key_column} label={source.title_column}",
            }
        if source.name not in self._lists:
            levels = {level.key: level for level in field.levels}
            self._lists[source.name] = [
                self._row(row, source.key_column, source.title_column, levels)
                for row in self._spec.lists[source.name]
            ]
        return {"type": f"{select} {source.name}"}

    def _add(self, name: str, rows: list[Row]) -> str:
        """Return the name of a list of these rows: an equal one's, or else one that is free."""
        for known, its_rows in self._lists.items():
            if its_rows == rows:
                return known
        while name in self._lists or name in self._spec.lists or name in self.files:
            name += "_"
        self._lists[name] = rows
        return name

    def _of_level(self, level: Level, name: str) -> Row:
        return (
            {"name": as_pyxform_spells(name)}
            | self._wording.cells("label", level.name, level.titles)
            | self._wording.cells("image", level.picture, {})
        )

    def _row(
        self, row: Row, key_column: str, title_column: str, levels: Mapping[str, Level]
    ) -> Row:
        """Return a row of one of the spec's lists, worded as its level is."""
        key = row.get(key_column) or "-"
        level = levels.get(key) or Level.model_construct(key=key, title=row.get(title_column, ""))
        others = {column: text for column, text in row.items() if OWN_COLUMN.fullmatch(column)}
        return self._of_level(level, key) | others
