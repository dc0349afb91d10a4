"""Asking about a photo, on the page and through the API."""

import base64
import io
import re
from datetime import timedelta

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import update

from taskbook import clock
from taskbook.services.accounts import users
from taskbook.services.answers import held_photos, linking
from taskbook.tables import Claim, HeldPhoto, LoggedAnswer, Question, Record
from tests.support import encoder, erasing, leaves, photos
from tests.support.site import new_record, words

ASK = "/books/soil/ask"
NEW = 500  # No record has a photo of this number.
RUST = photos.digest("rust", NEW)


def give(visitor, jpeg, **boxes):
    return visitor.submit(ASK, boxes, files={"photo:leaf": ("leaf.jpg", jpeg)})


def decision(page):
    return re.search(r'class="answer[^>]*>([^<]*)', page.text)[1]


def similar_digests(page):
    return re.findall(r"/records/[\w-]+/photos/(\w+)\?side=", page.text)


def ask(api, leaf):
    return api.post("answers", json={"values": {"leaf": leaf}})


@pytest.mark.sqlite_only
def test_the_api_answers_a_data_url_and_logs_only_its_digest(site, leaf_book, photo_worker):
    answer = ask(leaf_book.terminal(), photos.data_url("rust", NEW)).json()

    assert answer["targets"]["stress"]["decision"] == "rust"
    assert site.rows(LoggedAnswer.inputs) == [f'{{"leaf":"{RUST}"}}']


@pytest.mark.sqlite_only
def test_a_missing_or_strange_photo_gets_a_warning_and_no_decision(leaf_book, photo_worker):
    for leaf in (None, photos.data_url(photos.STRANGE)):
        answer = ask(leaf_book.admin, leaf).json()

        assert answer["targets"]["stress"]["decision"] is None
        assert any('"leaf"' in warning for warning in answer["warnings"])
    page = leaf_book.site.visitor("admin").submit(ASK, {"value:leaf": ""})
    assert "undecided" in page.raise_for_status().text


@pytest.mark.sqlite_only
def test_a_damaged_photo_is_refused_by_its_field(leaf_book, photo_worker):
    cut = base64.b64encode(photos.jpeg("rust")[:900]).decode()

    refused = ask(leaf_book.admin, f"data:image/jpeg;base64,{cut}")
    page = give(leaf_book.site.visitor("admin"), b"no picture")

    [error] = refused.json()["errors"]
    assert (error["key"], error["code"]) == ("leaf", "damaged_photo")
    assert page.status_code == 422
    assert photo_worker.count == 0


@pytest.mark.sqlite_only
def test_a_digest_tells_nothing_to_someone_who_may_not_read_records(leaf_book, photo_worker):
    stored = photos.digest("healthy", 0)
    viewer = leaf_book.visitor("vi", "viewer")
    terminal = leaf_book.terminal()
    give(leaf_book.site.visitor("admin"), photos.jpeg("rust", NEW))

    assert ask(leaf_book.admin, stored).json()["targets"]["stress"]["decision"] == "healthy"
    for digest in (stored, RUST):
        assert ask(terminal, digest).json() == ask(terminal, "0" * 64).json()
        assert viewer.submit(ASK, {"value:leaf": digest}).status_code == 422
        assert viewer.submit(f"{ASK}/questions", {"value:leaf": digest}).status_code == 422
        assert viewer.get(f"{ASK}/photos/{digest}").status_code == 404


def test_a_photo_is_sent_and_encoded_once_whatever_else_changes(site, leaf_book, photo_worker):
    viewer = leaf_book.visitor("vi", "viewer")

    refused = give(viewer, photos.jpeg("rust", NEW), **{"value:height": "tall"})
    assert f'value="{RUST}"' in refused.text
    answered = viewer.submit(ASK, {"value:leaf": RUST, "value:height": "3"})
    tried = viewer.submit(ASK, {"value:leaf": RUST, "value:height": "4"}, what_if="")
    viewer.submit(f"{ASK}/questions", {"value:leaf": RUST}).raise_for_status()

    assert decision(answered) == decision(tried) == "rust"
    assert photo_worker.count == 1
    assert similar_digests(answered) == []
    [record_id] = site.rows(Question.record_id)
    uuid = dict(site.rows(Record.id, Record.uuid))[record_id]
    sent = site.visitor("admin").get(f"/books/soil/records/{uuid}/photos/{RUST}")
    assert sent.content == photos.jpeg("rust", NEW)


@pytest.mark.sqlite_only
def test_the_veil_is_clear_over_the_spots_and_dark_at_the_edge(site, leaf_book, photo_worker):
    page = give(site.visitor("admin"), photos.jpeg("rust", NEW))

    png = base64.b64decode(re.search(r'"veil" src="[^,]*,([^"]*)', page.text)[1])
    opacity = np.asarray(Image.open(io.BytesIO(png)))[..., 1]
    assert opacity[4:-4, 4:-4].min() == 0
    assert opacity[0].min() > 150


def test_similar_photos_are_of_the_same_kind_and_keep_an_expert_blind(
    site, leaf_book, photo_worker
):
    rusty = {photos.digest("rust", at) for at in range(leaves.RECORDS)}
    expert = leaf_book.visitor("emil")

    nearest, *others = similar_digests(give(expert, photos.jpeg("rust", NEW)))
    assert {nearest, *others} <= rusty
    [uuid] = (
        record["id"]
        for at, record in enumerate(leaf_book.records)
        if photos.digest("rust", at) == nearest
    )
    with site.db.write() as tx:
        record_id = next(id_ for id_, its in site.rows(Record.id, Record.uuid) if str(its) == uuid)
        expires_at = clock.now() + timedelta(minutes=5)
        tx.add(Claim(record_id=record_id, user_id=users.find(tx, "emil").id, expires_at=expires_at))

    assert similar_digests(give(expert, photos.jpeg("rust", NEW)))[:4] == others


@pytest.mark.sqlite_only
def test_a_held_photo_goes_with_time_and_with_any_erasure(site, leaf_book, photo_worker):
    admin = site.visitor("admin")
    leaf_book.admin.submit(new_record({"leaf": photos.data_url("miner", NEW), "plot": "P1"}))
    give(admin, photos.jpeg("rust", NEW))
    with site.db.write() as tx:
        tx.execute(update(HeldPhoto).values(held_at=clock.now() - held_photos.KEPT))
    give(admin, photos.jpeg("miner", NEW))

    held_photos.sweep(site.db)
    assert site.rows(HeldPhoto.digest) == [photos.digest("miner", NEW)]
    assert held_photos.NOT_HELD in words(admin.submit(ASK, {"value:leaf": RUST}))
    erasing.erase(leaf_book, "P1")
    assert site.rows(HeldPhoto.digest) == []


@pytest.mark.sqlite_only
def test_the_monitor_answers_a_new_record_only_once_its_photo_is_read(
    site, leaf_book, colour_encoder
):
    leaf_book.admin.submit(new_record({"leaf": photos.data_url("rust", NEW)}))

    linking.link(site.db, leaf_book.row().id)
    assert site.rows(LoggedAnswer.result) == []
    encoder.work(site.db)
    linking.link(site.db, leaf_book.row().id)

    assert [result["stress"]["value"] for result in site.rows(LoggedAnswer.result)] == ["rust"]
