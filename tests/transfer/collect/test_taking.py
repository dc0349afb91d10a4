import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from PIL import Image
from sqlalchemy import update

from taskbook import clock
from taskbook.tables import Conflict, Record, RecordFile, SentForm, StoredPhoto, Terminal
from tests.support import photos
from tests.support.erasing import erase
from tests.transfer.collect.support import FIELDS, MINER, RUST, Phone
from tests.transfer.support import Team

sqlite_only = pytest.mark.sqlite_only
WITH_PHOTOS = (
    "<ph>6.5</ph><leaf>лист 1.jpg</leaf><voice>a.m4a</voice>"
    "<plants><height>1.0E-4</height><close_up/></plants>"
    "<plants><height>2</height><close_up>b.jpg</close_up></plants>"
)
ROWS = [{"height": 0.0001}, {"height": 2, "close_up": photos.digest("miner")}]
WHOLE = {"ph": 6.5, "leaf": photos.digest("rust"), "voice": "a.m4a", "plants": ROWS}


def test_a_split_upload_ends_as_one_record_though_it_restarts_and_was_judged(site, book, phone):
    form = phone.enter(WITH_PHOTOS, {"a.m4a": b"sound", "stray.csv": b""})
    book.member("ann").label(form, 40)

    for files in ({"b.jpg": MINER}, {"a.m4a": b"sound"}, {"b.jpg": MINER}, {"лист 1.jpg": RUST}):
        assert phone.send(form, files) == 201

    record = book.admin.record(form)
    assert record["values"] == WHOLE
    assert record["revision"] == 1
    assert book.counts() == (1, 1)
    assert len(site.rows(StoredPhoto.digest)) == 2
    assert site.rows(RecordFile.name, RecordFile.data) == [("a.m4a", b"sound")]
    assert site.rows(SentForm.xml) == [form.xml]


def test_posts_at_once_make_one_record_with_all_its_photos(book, phone):
    form = phone.fill(WITH_PHOTOS)
    parts = [{"b.jpg": MINER}, {"лист 1.jpg": RUST}, {}, {"b.jpg": MINER}]

    with ThreadPoolExecutor(4) as pool:
        statuses = set(pool.map(lambda files: phone.send(form, files), parts))

    assert statuses == {201}
    assert book.admin.record(form)["values"] == WHOLE
    assert book.counts() == (1, 0)


@sqlite_only
def test_a_large_photo_is_shrunk_and_a_late_one_passes_corrections_and_edits(site, book, phone):
    large = io.BytesIO()
    Image.new("RGB", (2000, 1000)).save(large, "JPEG")
    form = phone.enter("<ph>6</ph><leaf>a.jpg</leaf>")
    book.admin.correct(form, {"ph": 6, "remark": "wet"})
    phone.enter("<ph>7</ph><leaf>a.jpg</leaf>", edits=form)

    assert phone.send(form, {"a.jpg": large.getvalue() + bytes(9_000_000)}) == 201

    [(digest, jpeg)] = site.rows(StoredPhoto.digest, StoredPhoto.jpeg)
    assert Image.open(io.BytesIO(jpeg)).size == (1280, 640)
    assert book.admin.record(form)["values"] == {"ph": 7, "remark": "wet", "leaf": digest}


@sqlite_only
def test_other_answers_under_a_known_id_are_one_conflict(site, book, phone):
    form = phone.enter("<ph>6</ph><pests/>")
    phone.enter("<ph>6.0</ph><pests/>", instance=form.instance)

    rival = phone.enter("<ph>7</ph><leaf>a.jpg</leaf>", instance=form.instance, status=202)

    assert phone.send(rival, {"a.jpg": RUST}) == 202
    assert site.rows(Conflict.values) == [{"ph": 7, "leaf": photos.digest("rust")}]
    assert book.admin.record(form)["values"] == {"ph": 6, "pests": []}


def test_edits_keep_photos_and_an_admins_change_and_their_retries_undo_nothing(site, book, phone):
    leaf = {"leaf": photos.digest("rust")}
    form = phone.enter("<ph>6</ph><leaf>a.jpg</leaf>", {"a.jpg": RUST})
    book.admin.correct(form, {"ph": 6.1} | leaf)
    first = phone.enter("<ph>6</ph><remark>a</remark><leaf>a.jpg</leaf>", edits=form)
    second = phone.enter("<ph>6</ph><remark>b</remark><leaf>a.jpg</leaf>", edits=first)

    assert [phone.send(sent) for sent in (second, first, form)] == [201] * 3
    assert book.admin.record(form)["values"] == {"ph": 6.1, "remark": "b"} | leaf

    phone.enter("<ph>8</ph><remark>c</remark>", edits=second, status=202)

    assert book.admin.record(form)["values"] == {"ph": 6.1, "remark": "c"}
    assert site.rows(Conflict.contested) == [{"keys": ["ph"]}]
    phone.enter("<ph>9</ph>", edits=form, status=409)
    phone.enter("<ph>9</ph>", edits=phone.fill(""), status=404)
    assert book.counts() == (1, 0)


@sqlite_only
def test_another_phones_edit_is_only_proposed(book, phone):
    form = phone.enter("<ph>6</ph>")

    Phone(book, "South").enter("<ph>7</ph>", edits=form, status=202)

    assert book.admin.record(form)["values"] == {"ph": 6}


@sqlite_only
def test_a_withdrawn_or_erased_record_does_not_come_back(site, book, phone, admin):
    withdrawn = phone.enter("<ph>5</ph>")
    admin.submit("/books/soil/records", status="withdrawn", record=withdrawn["id"])
    form = phone.enter("<ph>6</ph><plot>Zofia</plot><leaf>a.jpg</leaf>")
    edit = phone.enter("<ph>7</ph><plot>Zofia</plot>", edits=form)
    mistaken = phone.enter("<ph>8</ph><plot>Zofia</plot>")
    mended = phone.enter("<ph>8</ph><plot>Other</plot>", edits=mistaken)
    erase(book, "Zofia")

    for sent in (withdrawn, form, edit, mistaken, phone.fill("<plot>Zofia</plot>", edits=edit)):
        assert phone.send(sent, {"a.jpg": RUST}) == 201

    assert book.counts() == (1, 0)
    assert set(site.rows(SentForm.xml)) == {withdrawn.xml, None, mended.xml}
    assert site.rows(StoredPhoto.digest) == []


@sqlite_only
@pytest.mark.parametrize("is_undone", [False, True])
def test_a_record_from_an_old_export_gains_its_photo_and_is_not_doubled(site, is_undone):
    team = Team(site, **FIELDS)
    phone = Phone(team.book)
    form = phone.fill("<ph>6.5</ph><pests/><leaf>a.jpg</leaf>")
    kobos = {"_id": 7, "_uuid": form.instance, "_submission_time": "2024-05-06T07:08:09"}
    team.load([{"ph": 6.5, "leaf": "a.jpg"} | kobos])
    if is_undone:
        team.undo()

    assert phone.send(form, {"a.jpg": RUST}) == 201

    assert team.book.admin.record(form)["values"] == {"ph": 6.5, "leaf": photos.digest("rust")}
    assert team.book.counts() == (1, 0)


@sqlite_only
def test_a_form_is_timed_by_its_end_if_that_can_be_true(site, phone):
    end = clock.now() - timedelta(days=3)
    start = end - timedelta(seconds=90)

    phone.enter(f"<start>{start.isoformat()}</start><end>{end.isoformat()}</end><ph>6</ph>")
    phone.enter("<end>0001-01-01T00:00:00.000+05:00</end><ph>6</ph>")

    believed, doubted = sorted(site.rows(Record.id, Record.entered_at, Record.entry_seconds))
    assert believed[1:] == (end, 90)
    assert doubted.entered_at > end + timedelta(days=2)
    assert site.rows(Record.timed) == [True, True]


@sqlite_only
def test_a_batch_with_no_times_is_spread_over_the_days_before_it(site, phone):
    with site.db.write() as tx:
        tx.execute(update(Terminal).values(created_at=clock.now() - timedelta(days=4)))

    for _ in range(4):
        phone.enter("<ph>6</ph>")

    times = sorted(site.rows(Record.entered_at))
    assert [round((times[-1] - time) / timedelta(days=1)) for time in times] == [3, 2, 1, 0]


@sqlite_only
@pytest.mark.parametrize("is_late", [False, True])
def test_a_recording_that_an_edit_replaces_under_its_name_is_the_new_one(
    site, book, phone, is_late
):
    def heard():
        kept = dict(map(tuple, site.rows(RecordFile.name, RecordFile.data)))
        assert sorted(kept.values()) == [b"new", b"old"]
        return kept[book.admin.record(form)["values"]["voice"]]

    answers = "<ph>{}</ph><voice>a.m4a</voice>".format
    form = phone.enter(answers(6), {"a.m4a": b"old"})
    edit = phone.enter(answers(6), {} if is_late else {"a.m4a": b"new"}, edits=form)

    assert [phone.send(edit, {"a.m4a": b"new"}), phone.send(form, {"a.m4a": b"old"})] == [201] * 2
    assert heard() == b"new"
    edit = phone.enter(answers(7), edits=edit)
    assert heard() == b"new"
    phone.enter(answers(7), {"a.m4a": b"old"}, edits=edit)
    assert heard() == b"old"
