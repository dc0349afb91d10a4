"""What a book does with its photos once they are read."""

import numpy as np
import pytest

from taskbook.errors import Invalid
from taskbook.messages.answers import NoDecisionOnPhoto
from taskbook.methods import copies
from taskbook.model.dataset import TEST_ONE_IN
from taskbook.services.datasets import datasets, stored
from taskbook.services.editing import series_setup
from taskbook.services.insights.health.report import Health
from taskbook.services.insights.learnt.report import Learnt
from taskbook.services.records import frames, photo_features
from taskbook.services.runs import serving
from taskbook.spec import Spec
from taskbook.spec.series import Series
from taskbook.tables import Record
from tests.insights.support import analyse
from tests.runs.photos.support import digest, labelled, leaf
from tests.support import encoder as stand_ins
from tests.support import photos
from tests.support.models import dataset, number_field
from tests.support.samples import train_here

pytestmark = pytest.mark.sqlite_only

LEAF_AND_RAIN = [*photos.FIELDS["parameters"], number_field("rain")]


def read_as_copy(book, number, of):
    """Store a photo's features as those of a resized copy: blurred, but with a like miniature."""
    features = photos.features(photos.kind_of(of), of)
    features[: -(copies.SIDE**2)] += 0.2
    with book.site.db.write() as tx:
        photo_features.store(tx, book.row().id, digest(number), features)


def frozen(book):
    with book.site.db.read() as tx:
        return datasets.freeze(tx, book.row())


def ids_of(book, records):
    ids = {str(uuid): record_id for uuid, record_id in book.site.rows(Record.uuid, Record.id)}
    return [ids[record["id"]] for record in records]


def groups_of(book, records):
    data = frozen(book)
    groups = dict(zip(data.record_id.tolist(), data.group.tolist(), strict=True))
    return [groups[record_id] for record_id in ids_of(book, records)]


def test_a_copy_takes_its_originals_side_whichever_is_settled_first(db, site, book, encoder):
    originals = book.fill([*labelled(range(30, 36)), *((leaf(at), {}) for at in range(15))])[6:]
    for at in range(15):
        read_as_copy(book, 60 + at, of=at)
    resized = book.fill(labelled(range(60, 75)))
    stand_ins.work(db)
    before = groups_of(book, resized)
    with db.read() as tx:
        foreseen = frames.test_mask(tx, book.row(), np.array(ids_of(book, originals)))

    for at, record in enumerate(originals):
        book.admin.label(record, photos.kind_of(at), "stress")

    assert groups_of(book, originals) == groups_of(book, resized) == before
    assert len(set(before)) == 15
    assert foreseen.tolist() == [group % TEST_ONE_IN == 0 for group in before]


def test_a_picture_under_two_subjects_joins_them(db, site, encoder):
    book = site.create_book(**photos.FIELDS, context=[{"key": "plot", "type": "subject"}])
    plots = {"a": [0, 1], "b": [1, 2], "c": [3], "d": [4], "e": [5]}
    book.fill(
        [(leaf(at) | {"plot": plot}, {"stress": "rust"}) for plot in plots for at in plots[plot]]
    )
    stand_ins.work(db)

    assert sorted(np.unique(frozen(book).group, return_counts=True)[1]) == [1, 1, 1, 4]


def test_health_reports_a_copy_with_another_verdict_whatever_else_differs(db, site, encoder):
    book = site.create_book(**photos.FIELDS | {"parameters": LEAF_AND_RAIN})
    read_as_copy(book, 1, of=0)
    book.fill([(leaf(at) | {"rain": at}, {"stress": photos.kind_of(at)}) for at in range(6)])
    stand_ins.work(db)

    [contradiction] = analyse(book, Health).contradictions

    assert (contradiction.records, contradiction.verdicts) == (2, ["healthy", "rust"])


def test_health_takes_no_two_records_for_one_case_because_both_lack_the_photo(site):
    optional_leaf = LEAF_AND_RAIN[0] | {"required": False}
    book = site.create_book(**photos.FIELDS | {"parameters": [optional_leaf, LEAF_AND_RAIN[1]]})
    book.fill([(leaf(at) | {"rain": 1}, {"stress": photos.kind_of(at)}) for at in range(6)])
    book.fill([({"rain": 1}, {"stress": stress}) for stress in ("rust", "rust", "miner")])

    health = analyse(book, Health)

    assert (health.copies, health.contradicted) == (0, 0)


def test_photos_do_not_crowd_the_records_out_of_the_sample_for_similar_cases():
    spec = Spec(**photos.FIELDS | {"parameters": LEAF_AND_RAIN, "order": ["rain", "leaf"]})
    rows = [(values | {"rain": 1}, verdicts) for values, verdicts in photos.rows(150)]

    sample = stored.sample_of(dataset(rows, spec))

    assert sample.x.tolist() == [[1]] * 150


def test_a_trained_book_says_that_it_goes_by_the_photo(db, site, book, encoder):
    book.fill(labelled(range(24)))
    stand_ins.work(db)
    run = train_here(book)
    admin = site.visitor("admin")

    lessons = analyse(book, Learnt).targets["stress"]
    with db.read() as tx:
        served = serving.served(tx, book.row())
    [given] = served.answer([{"leaf": photos.encoded(photos.STRANGE)}], explain=False)

    assert (lessons.photos, lessons.little_effect) == (["leaf"], [])
    assert given.targets["stress"].note == str(NoDecisionOnPhoto(target="stress"))
    assert "dinov2" in admin.read(f"{book.path}/training/model")
    for page in ("training/learnt", f"training/{run['id']}/card", "ask/fuzzy", "ask/ranking"):
        admin.read(f"{book.path}/{page}")


def test_a_series_refuses_photos(db, site):
    book = site.create_book(**photos.FIELDS | {"parameters": LEAF_AND_RAIN})

    with db.write() as tx, pytest.raises(Invalid, match="leaf"):
        series_setup.set_up(tx, None, book.row(), Series(parameter="rain", step="day"))
