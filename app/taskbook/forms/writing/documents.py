"""Puts an XLSForm's sheets together, and gives them as a workbook or an XForm."""

import io
from dataclasses import dataclass
from typing import Any

import xlsxwriter

from taskbook.errors import Invalid, printable
from taskbook.forms.writing.survey import Survey
from taskbook.forms.writing.wording import Row, inert
from taskbook.spec import Spec

COLUMN_WIDTH = 24


@dataclass(frozen=True)
class Heading:
    """What a form is called, and how a server tells it from others."""

    title: str
    form_id: str
    version: str


def sheets(spec: Spec, heading: Heading) -> dict[str, list[Row]]:
    """Return the rows of each sheet, by its name. "notes" says what ODK cannot be told."""
    survey = Survey(spec)
    settings = {
        "form_title": inert(heading.title),
        "form_id": heading.form_id,
        "version": heading.version,
        "name": survey.naming.root,
        "client_editable": "yes",
        "allow_choice_duplicates": "yes",
        "clean_text_values": "no",
    }
    all_sheets = {
        "survey": survey.rows,
        "choices": survey.choices.rows(),
        "settings": [settings],
        "notes": [{"note": note} for note in survey.notes],
    }
    return {
        name: [{column: text for column, text in row.items() if text} for row in rows]
        for name, rows in all_sheets.items()
        if rows
    }


def workbook(spec: Spec, heading: Heading) -> bytes:
    """Return the XLSForm as an XLSX file, in which every cell is text."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, rows in sheets(spec, heading).items():
            header = _header(rows)
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(header) - 1, COLUMN_WIDTH)
            for position, row in enumerate([{column: column for column in header}, *rows]):
                for column, text in row.items():
                    sheet.write_string(position, header[column], text)
    return file.getvalue()


def xform(spec: Spec, heading: Heading) -> bytes:
    """Return the XForm, or refuse a spec that pyxform cannot convert."""
    from pyxform.errors import PyXFormError
    from pyxform.xls2xform import convert

    definition: dict[str, Any] = {}
    for name, rows in sheets(spec, heading).items():
        if name != "notes":
            definition[name] = rows
            definition[f"{name}_header"] = [dict.fromkeys(_header(rows))]
    try:
        return str(convert(definition).xform).encode()
    except PyXFormError as error:
        raise Invalid(f"ODK cannot take this form: {printable(str(error), 500)}") from None


def _header(rows: list[Row]) -> dict[str, int]:
    """Return the position of each column that any row fills."""
    columns = dict.fromkeys(column for row in rows for column in row)
    return {column: position for position, column in enumerate(columns)}
