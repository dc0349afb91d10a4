from unittest import mock

from taskbook.services.jobs.registry import Lane
from taskbook.training import pipeline
from tests.support import jobs
from tests.support.samples import soil_rows
from tests.support.sharing import train_once
from tests.support.site import SOIL, new_record

SUBJECT = "Zebedee Quill"
# Beyond everyone else's, so that a model keeps it as the end of what it has seen.
PH = 13.654321
YIELD = 97.531246
CONTEXT = [
    {"key": "patient", "type": "subject"},
    {"key": "sample", "type": "reference"},
    {"key": "photo", "type": "photo"},
    {"key": "note", "type": "note"},
]


def patients_book(site, **changes):
    return site.create_book(**{"parameters": SOIL["parameters"][:1], "context": CONTEXT} | changes)


def enter(book, patient=SUBJECT, ph=PH, verdict=None, **values):
    record = new_record({"ph": ph, "patient": patient, **values})
    assert book.admin.statuses(record) == ["stored"]
    if verdict is not None:
        book.admin.label(record, verdict)
    return record


def enter_others(book, count=24):
    rows = soil_rows(count)
    book.fill(
        [({"ph": case["ph"], "patient": f"P{n}"}, label) for n, (case, label) in enumerate(rows)]
    )


def do_training(site):
    with mock.patch.object(pipeline, "train", train_once):
        jobs.do_ready(site.db, Lane.TRAINING)


def upload(site, name, data, path="/books/soil/records/imports"):
    """Upload a file, and have it previewed."""
    site.visitor("admin").submit(path, files={"file": (name, data)}).raise_for_status()
    jobs.do_ready(site.db, Lane.IMPORT)
