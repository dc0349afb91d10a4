"""Builds small XLSForms, and imports them as `taskbook form` does."""

import io

from openpyxl import Workbook

from taskbook.forms.reading.roles import Picks
from taskbook.services.transfer.form_imports import packs, proposals, publishing

VERDICT = {"verdict": ["good", "bad"]}


def row(type, name="", label="", **columns):
    """Return a row of the sheet "survey". It is labelled by its name unless it has a label."""
    is_unlabelled = type.startswith(("end", "calculate")) or any("label" in c for c in columns)
    return {"type": type, "name": name, "label": label or ("" if is_unlabelled else name)} | columns


def choices(list_name, *names, **columns):
    """Return rows of the sheet "choices", each labelled by its name with a capital."""
    return [{"list_name": list_name, "name": n, "label": n.title()} | columns for n in names]


def xlsform(survey, choices=(), external_choices=(), entities=(), **settings):
    """Return an XLSX file. Each sheet is a list of rows, which are dicts by column."""
    sheets = {
        "survey": survey,
        "choices": choices,
        "external_choices": external_choices,
        "entities": entities,
        "settings": [{"form_id": "scouting", "form_title": "Scouting"} | settings],
    }
    workbook = Workbook(write_only=True)
    for name, rows in sheets.items():
        if columns := list(dict.fromkeys(c for cells in rows for c in cells if cells[c] != "")):
            sheet = workbook.create_sheet(name)
            sheet.append(columns)
            for cells in rows:
                sheet.append([cells.get(column) for column in columns])
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def import_form(db, slug, form, files=None, targets=VERDICT, **picks):
    """Publish an XLSForm's or XForm's bytes, with attachments by name. Return the `Outcome`."""
    pack = packs.unpack([("form", form), *(files or {}).items()])
    proposal = proposals.propose(db, slug, pack)
    spec = publishing.spec_of(proposal, Picks(targets=targets, **picks))
    return publishing.publish(db, None, slug, proposal, spec)
