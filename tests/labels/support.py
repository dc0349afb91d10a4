"""An expert's steps, through the pages or the API, and what they leave in the book."""

import re
from uuid import UUID

import numpy as np

from taskbook.services.accounts import users
from taskbook.services.books import access
from taskbook.services.books.access import Right
from taskbook.services.labels import facts, waiting, writer
from taskbook.services.records import lookup, photo_features
from taskbook.tables import Import, ImportStatus, Label
from tests.support import photos
from tests.support.site import new_record

QUEUE = "/books/soil/label"
GALLERY = f"{QUEUE}/gallery"
EXPERTS = ("ann", "bo", "cy")


def case_on(response):
    """Return the id of the record that a page asks to judge, or None."""
    form = re.search(rf'action="{QUEUE}/([0-9a-f-]{{36}})"', response.raise_for_status().text)
    return form[1] if form else None


def next_case(expert):
    return case_on(expert.get(QUEUE))


def judge(expert, uuid, typed, target="yield", **boxes):
    """Send the labelling form for a record's first revision, and return the page that follows."""
    return expert.submit(
        f"{QUEUE}/{uuid}", {f"value:{target}": typed}, target=target, revision=1, **boxes
    )


def form_on(response, action):
    """Return the address and hidden boxes of a page's first form whose address ends in `action`."""
    path, body = re.search(rf'action="([^"]*{action})"(.*?)</form>', response.text, re.S).groups()
    return path, dict(re.findall(r'type="hidden" name="(?!csrf)([^"]+)" value="([^"]*)"', body))


def add_open_records(book, count=1):
    return book.fill([({"ph": 5}, {})] * count)


def add_leaves(book, count, encoded=True, first=0, **values):
    """Enter leaves of each kind in turn, and return their kinds by record id."""
    leaves = [(photos.kind_of(number), number) for number in range(first, first + count)]
    records = [new_record({"leaf": photos.data_url(*leaf)} | values) for leaf in leaves]
    assert set(book.admin.statuses(*records)) == {"stored"}
    book_id = book.row().id
    with book.site.db.write() as tx:
        for kind, number in leaves if encoded else []:
            # Each kind is so tight that groups are the same whichever record they start from.
            usual = photos.features(kind)
            features = np.random.default_rng(number).normal(usual, 0.1)
            photo_features.store(tx, book_id, photos.digest(kind, number), features)
    return {record["id"]: kind for record, (kind, _) in zip(records, leaves, strict=True)}


def shown(page):
    """Return the revision of each record that a page of the gallery shows, by id."""
    return dict(re.findall(r'name="ticked:([^"]+)" value="(\d+)"', page.text))


def record_with_votes(book, *values, target="yield"):
    """Enter a record, let the first of `EXPERTS` give these values in turn, and return it."""
    [record] = add_open_records(book)
    for name, value in zip(EXPERTS, values, strict=False):
        book.member(name).label(record, value, target)
    return record


def verdict_on(book, record, target="yield"):
    """Return the value of the record's verdict, or None if it has none."""
    verdict = book.admin.record(record)["verdicts"].get(target)
    return verdict["value"] if verdict else None


def visit_of(book, name):
    with book.site.db.read() as tx:
        user = users.find(tx, name)
        return access.visit(tx, user, book.slug, Right.LABEL)


def id_of(book, record):
    """Return the number by which the database knows a record."""
    with book.site.db.read() as tx:
        return lookup.get(tx, book.row(), UUID(record["id"])).id


def new_import(book, name="results.csv"):
    """Return the id of a finished import, for facts to come from."""
    with book.site.db.write() as tx:
        tx.add(made := Import(book_id=book.row().id, file_name=name, status=ImportStatus.FINISHED))
    return made.id


def import_fact(book, record, value, target="yield", **more):
    """State a fact as an import does."""
    fact = facts.Fact(id_of(book, record), target, value, new_import(book), None, **more)
    with book.site.db.write() as tx:
        facts.add(tx, book.row(), [fact])
    return fact.import_id


def send_results(book, values, target="yield"):
    """Bring late results, by reference, as one file does. Return its import's id."""
    import_id = new_import(book)
    results = [
        waiting.Result(text, target, value, import_id, None) for text, value in values.items()
    ]
    with book.site.db.write() as tx:
        waiting.add(tx, book.row(), results)
        waiting.match(tx, book.row())
    return import_id


def retract_import(book, import_id):
    with book.site.db.write() as tx:
        writer.retract(tx, book.row(), Label.import_id == import_id)
