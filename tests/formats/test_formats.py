"""Every later version must open what each small fixture holds."""

import shutil
from contextlib import closing

import pytest

from taskbook import clock
from taskbook.db import SQLITE_FILE, Database
from taskbook.services.admin.backups import archive, copying
from tests.formats import make, model_files, pins
from tests.support.kept import CASE, FORMATS, NEWEST, NEWEST_RICH, assert_whole, expected_of
from tests.support.site import Site


def each(name):
    found = sorted(FORMATS.glob(f"[0-9][0-9][0-9][0-9]/{name}"))
    return pytest.mark.parametrize("file", found, ids=lambda file: file.parent.name)


def test_todays_format_has_its_fixtures():
    kept = {SQLITE_FILE, "bundle.safetensors", "backup.zip", "expected.json"}

    assert {file.name for file in NEWEST.iterdir()} == kept


def test_todays_format_has_its_rich_fixtures():
    models = {f"{name}.safetensors" for name in ("ensemble", "classic", "series", "dataset")}
    kept = {SQLITE_FILE, "backup.zip", "outbox.json", "rescue.json", "expected.json", *models}

    assert {file.name for file in NEWEST_RICH.iterdir()} == kept


@pytest.mark.parametrize("trace", ["folder", "pins"])
def test_the_generator_never_rewrites_a_fixture(trace, tmp_path, monkeypatch):
    folder, sums = tmp_path / "0007", tmp_path / "SHA256SUMS"
    if trace == "folder":
        folder.mkdir()
    sums.write_text(f"{'0' * 64}  0007/backup.zip\n" if trace == "pins" else "")
    monkeypatch.setattr(pins, "ROOT", tmp_path)
    monkeypatch.setattr(pins, "SUMS", sums)
    monkeypatch.setattr(make, "STORIES", {folder: "no_such_story"})

    with pytest.raises(SystemExit, match="none is ever rewritten"):
        make.main()


@each(SQLITE_FILE)
def test_a_database_opens_whole(file, tmp_path):
    shutil.copy(file, tmp_path)

    with closing(Database.in_folder(tmp_path)) as db, closing(Site(db)) as site:
        assert_whole(site, expected_of(file.parent))


@each("backup.zip")
def test_a_backup_restores_whole(file, site):
    copying.restore(site.db.settings, file)

    assert_whole(site, expected_of(file.parent))


def test_a_backup_of_an_older_database_is_migrated_on_its_way_in(site, tmp_path):
    manifest = archive.Manifest(made_at=clock.now(), certificates=[])
    archive.pack(tmp_path / "old.zip", manifest, FORMATS / "0001", [])

    copying.restore(site.db.settings, tmp_path / "old.zip")

    assert_whole(site, expected_of(FORMATS / "0001"))


@each("bundle.safetensors")
def test_a_bundle_gives_the_same_answer(file):
    given = model_files.answer_of(file, CASE)

    expected = expected_of(file.parent)["answer"]
    assert given["yield"]["value"] == pytest.approx(expected["value"], rel=1e-4)
