"""Getting the encoder, and what happens while it cannot be had."""

import json

import huggingface_hub
import pytest

from taskbook.errors import WrongState
from taskbook.messages import Setback
from taskbook.services.admin import status
from taskbook.services.runs import (
    encoder_files,
    encoding,
    photo_progress,
    photo_reading,
    stored_photos,
)
from taskbook.tables import PhotoFeatures, PhotoReading
from tests.runs.photos.support import jpeg, labelled, notice, send
from tests.support.encoder import seem_alive, stand_in, work

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def tries(monkeypatch):
    """The tries at a download, none of which succeeds."""
    made = []

    def fail(*arguments, **options):
        made.append(arguments)
        raise ConnectionError

    monkeypatch.setattr(encoding, "_loaded", None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)
    return made


def test_with_no_encoder_entry_goes_on_and_it_is_tried_again_later(
    db, site, book, tries, monkeypatch
):
    seem_alive(db)
    for number in range(3):
        send(book.admin, number)
        work(db)

    assert len(tries) == 1
    assert notice(book).cause.code == "encoder_not_downloaded"
    assert str(notice(book)) in site.visitor("admin").read(f"{book.path}/records")
    assert "fetch-encoder" not in book.visitor("eve").read(f"{book.path}/records")
    with db.read() as tx:
        assert notice(book) in status.of_server(tx, db.settings).problems
    with pytest.raises(WrongState, match="fetch-encoder"):
        photo_reading.read_now(db, book.row(), [jpeg(5)])

    encoder = stand_in(monkeypatch)
    with db.write() as tx:
        photo_progress.retry_at_once(tx)
    work(db)
    assert len(encoder.seen) == 3
    assert notice(book) is None


def test_a_run_with_no_encoder_is_refused_with_what_to_do(db, book, tries):
    book.fill(labelled(range(4)))

    with pytest.raises(WrongState, match="fetch-encoder"):
        stored_photos.read_for_run(db, book.row().id, lambda stage: None)


def test_a_book_with_no_photo_parameter_never_wants_the_encoder(db, site, tries):
    book = site.create_book(context=[{"key": "leaf", "type": "photo"}])
    book.fill([(values | {"ph": 6}, {"yield": 1}) for values, _ in labelled(range(2))])

    work(db)
    stored_photos.read_for_run(db, book.row().id, lambda stage: None)

    assert not tries
    assert not site.rows(PhotoReading.book_id)


def test_a_folder_must_hold_just_the_pinned_files(settings, tmp_path, tries):
    settings = settings.model_copy(update={"photo_encoder": tmp_path})

    def cause():
        with pytest.raises(Setback) as raised:
            encoder_files.folder(settings, print)
        return raised.value.cause.code

    assert cause() == "encoder_file_missing"
    (tmp_path / "config.json").write_text("{}")
    assert cause() == "encoder_file_differs"
    assert not tries


def test_train_needs_only_a_fetched_folder_and_no_worker(site, book, taskbook, tmp_path):
    """With the real encoder."""
    book.fill(labelled(range(9)))
    taskbook("fetch-encoder", tmp_path / "encoder")
    taskbook.environment |= {
        "TASKBOOK_PHOTO_ENCODER": str(tmp_path / "encoder"),
        "HF_HOME": str(tmp_path / "empty"),
        "HF_HUB_OFFLINE": "1",
    }

    run = json.loads(taskbook("train", book.slug, "--json").stdout)

    assert (run["status"], run["records"]) == ("finished", 9)
    assert len(set(site.rows(PhotoFeatures.features))) == 9
