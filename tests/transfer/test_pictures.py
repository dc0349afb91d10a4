"""Pictures imported with their rows, again and again, and exported."""

import hashlib
import io
import json

import pytest
from PIL import Image

from taskbook.errors import Invalid
from taskbook.messages import pictures as said
from taskbook.messages.sheets import PhotosNotRead
from taskbook.services.jobs import pieces
from taskbook.services.records import photos as stored_photos
from taskbook.spec import jpegs
from taskbook.tables import Book as BookRow
from taskbook.tables import Import, ImportStatus, PhotoOrigin, Piece, StoredPhoto
from tests.support import erasing, files, photos, zips
from tests.support.commands import Command
from tests.support.site import Book, new_record
from tests.transfer.test_uploads import Upload


def picture(number):
    return photos.jpeg("rust", number)


def digest(number):
    return photos.digest("rust", number)


def as_png(number):
    file = io.BytesIO()
    Image.open(io.BytesIO(picture(number))).save(file, "PNG")
    return file.getvalue()


def sheet(numbers, with_ph=False, **stresses):
    """Return a row for each number. `n3="miner"` changes the stress in that of 3."""
    rows = [["photo", "ph", "stress"]]
    rows += [[f"{n}.jpg", f"5.{n}1", stresses.get(f"n{n}", photos.kind_of(n))] for n in numbers]
    return "\n".join(",".join(row if with_ph else row[::2]) for row in rows)


def collection(numbers, with_ph=False):
    return {"s.csv": sheet(numbers, with_ph)} | {f"{n}.jpg": picture(n) for n in numbers}


def folders(numbers):
    return {f"{photos.kind_of(n)}/{n}.jpg": picture(n) for n in numbers}


class Leaves:
    def __init__(self, site):
        self.site = site

    @property
    def book(self):
        return Book(self.site, "leaves")

    def load(self, content, **choices):
        """Import a bare sheet or a ZIP's files, and return the counts that are not zero."""
        if isinstance(content, str):
            self.summary = files.load(self.site, content, "leaves", **choices).summary
        else:
            finished = zips.load(self.site, content, **choices)
            self.summary, self.import_id = finished.summary, finished.id
        return self.summary.counts.model_dump(exclude_defaults=True)

    def column(self, key="photo"):
        return [row[key] for row in files.exported_rows(self.book, plain=False)]

    def noted(self, kind):
        return [note for note in self.summary.notes if isinstance(note, kind)]

    def undo(self):
        self.site.visitor("admin").submit(f"/imports/{self.import_id}/undo").raise_for_status()


@pytest.fixture
def leaves(site):
    return Leaves(site)


@pytest.mark.parametrize("with_ph", [False, True])
def test_a_sheet_is_imported_again_with_all_some_or_none_of_its_pictures(leaves, with_ph):
    assert leaves.load(collection(range(6), with_ph)) == {"added": 6}
    assert leaves.book.row().spec.n == 1 + with_ph
    assert leaves.load(collection(range(6), with_ph)) == {"unchanged": 6}

    assert leaves.load(sheet(range(6), with_ph, n1="miner")) == {"updated": 1, "unchanged": 5}
    assert not leaves.noted(said.PictureNotRead | PhotosNotRead)

    later = {
        "s.csv": sheet(range(7), with_ph, n1="miner"),
        "6.jpg": picture(6),
        "2.jpg": picture(9),
    }
    assert leaves.load(later) == {"added": 1, "updated": 1, "unchanged": 5}
    assert leaves.column() == list(map(digest, [0, 1, 9, 3, 4, 5, 6]))
    assert set(leaves.column()) <= set(leaves.site.rows(StoredPhoto.digest))

    leaves.undo()
    assert leaves.column()[:6] == list(map(digest, range(6)))


def test_a_file_keeps_its_digest_though_it_would_now_be_compressed_otherwise(leaves, monkeypatch):
    content = collection(range(3)) | {"1.jpg": as_png(1)}
    leaves.load(content)
    monkeypatch.setattr(jpegs, "QUALITY", 50)

    assert leaves.load(content) == {"unchanged": 3}
    assert leaves.load(content, file_is="new") == {"added": 3}
    assert leaves.column()[:3] == leaves.column()[3:]


@pytest.mark.sqlite_only
def test_a_row_that_has_only_a_bad_picture_is_named_and_can_come_later(leaves):
    content = collection(range(5)) | {"1.jpg": picture(1)[:900], "spare.jpg": picture(8)}
    del content["3.jpg"]

    assert leaves.load(content) == {"added": 3, "left_out": 2}
    assert [
        (left.row, left.reason.name, left.reason.fault) for left in leaves.summary.left_out
    ] == [
        (3, "1.jpg", "damaged_photo"),
        (5, "3.jpg", "missing_photo"),
    ]
    assert all(left.reason in leaves.summary.messages for left in leaves.summary.left_out)
    assert leaves.noted(said.PicturesNotNamed)[0].names == ["spare.jpg"]
    assert leaves.load(collection(range(5))) == {"added": 2, "unchanged": 3}


@pytest.mark.sqlite_only
def test_a_bad_picture_leaves_a_gap_beside_other_inputs_and_takes_no_photo_away(leaves):
    whole = collection(range(5), with_ph=True)

    assert leaves.load(whole | {"1.jpg": b""}) == {"added": 5}
    assert [note.row for note in leaves.noted(said.PictureNotRead)] == [3]
    assert leaves.load(whole | {"2.jpg": b""}) == {"updated": 1, "unchanged": 4}
    assert [note.row for note in leaves.noted(said.PictureNotRead)] == [4]
    assert leaves.column() == list(map(digest, range(5)))


@pytest.mark.sqlite_only
def test_a_sheet_alone_says_how_to_bring_its_pictures_which_can_follow(leaves):
    assert leaves.load(sheet(range(5), with_ph=True)) == {"added": 5}
    assert leaves.noted(PhotosNotRead) == [PhotosNotRead(column="photo")]

    assert leaves.load(collection(range(5), with_ph=True)) == {"updated": 5}
    assert leaves.noted(said.PhotosOnlyShown)
    assert leaves.column() == list(map(digest, range(5)))


@pytest.mark.parametrize("choices", [{}, {"roles": {"photo": "input"}}])
@pytest.mark.sqlite_only
def test_no_book_is_made_of_names_alone(leaves, choices):
    with pytest.raises(Invalid, match="ZIP"):
        leaves.load(sheet(range(5)), **choices)

    assert not leaves.site.rows(BookRow.id)


@pytest.mark.sqlite_only
def test_pictures_with_no_answers_make_no_book(leaves):
    with pytest.raises(Invalid, match="folder for each answer"):
        leaves.load({"all/1.jpg": picture(1), "all/2.jpg": picture(2)})


@pytest.mark.sqlite_only
def test_another_cameras_pictures_of_the_same_names_are_other_records(leaves):
    leaves.load(collection(range(5)))
    others = {"s.csv": sheet(range(5), n4="miner")} | {
        f"{n}.jpg": picture(10 + n) for n in range(4)
    }

    assert leaves.load(others) == {"added": 4, "left_out": 1}
    assert leaves.noted(said.NamesUsedBefore)
    assert leaves.column("stress")[4] == photos.kind_of(4)


@pytest.mark.sqlite_only
def test_a_new_row_does_not_get_an_old_picture_by_its_name(leaves):
    leaves.load(collection(range(5), with_ph=True))

    assert leaves.load("photo,ph,stress\n1.jpg,7.5,miner", file_is="new") == {"added": 1}
    assert leaves.column()[5] == ""


@pytest.mark.sqlite_only
def test_a_picture_moved_to_another_folder_is_the_same_record(leaves):
    assert leaves.load(folders(range(6)), targets=["stress"]) == {"added": 6}
    moved = folders([0, 2, 3, 4, 7]) | {"miner/1.jpg": picture(1)}

    assert leaves.load(moved) == {"added": 1, "updated": 1, "unchanged": 4}
    assert dict(zip(leaves.column(), leaves.column("stress"), strict=True))[digest(1)] == "miner"


@pytest.mark.sqlite_only
def test_one_folder_is_a_level_only_if_the_book_has_it(leaves):
    leaves.load(folders(range(3)))
    leaves.load({"rust/a.jpg": picture(4)})
    leaves.load({"June/b.jpg": picture(5)})

    assert leaves.column("label")[3:] == ["rust", ""]


def test_repeated_pictures_and_undone_ones_find_their_own_records(leaves):
    content = folders(range(3)) | {"rust/twin.jpg": picture(0)}
    assert leaves.load(content) == {"added": 4}
    assert leaves.noted(said.PicturesRepeated)
    leaves.undo()

    assert leaves.load(content) == {"added": 4}
    assert leaves.load(content) == {"unchanged": 4}
    assert len(leaves.site.rows(StoredPhoto.digest)) == 4


def test_an_import_that_dies_leaves_no_photo_once_the_next_has_run(leaves):
    def die(_):
        raise SystemExit

    with pytest.raises(SystemExit):
        zips.load(leaves.site, collection(range(3)), progress=die)
    assert leaves.column() == []

    assert leaves.load(collection(range(3, 6))) == {"added": 3}
    assert len(leaves.site.rows(StoredPhoto.digest)) == 3


@pytest.mark.sqlite_only
def test_a_picture_that_both_sides_replaced_can_be_chosen(leaves):
    leaves.load(collection(range(4)))
    record = {"id": leaves.column("record_id")[0]}
    leaves.book.admin.correct(record, {"photo": photos.data_url("miner")})

    assert leaves.load(collection(range(4)) | {"0.jpg": picture(9)})["conflicts"] == 1
    admin = leaves.site.visitor("admin")
    conflicts = f"/books/leaves/records/imports/{leaves.import_id}/conflicts"
    address = f"/books/leaves/records/{record['id']}/photos/{digest(9)}"
    assert address in admin.get(conflicts).text
    admin.submit(f"{conflicts}/all", side="file").raise_for_status()
    assert leaves.column()[0] == digest(9)
    assert admin.get(address).content == picture(9)


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.sqlite_only
def test_an_export_imports_again_as_unchanged_and_as_a_new_book(leaves, plain):
    leaves.load(collection(range(4)) | {"1.jpg": as_png(1)})
    exported = zips.exported(leaves.book, plain)

    assert leaves.load(exported) == {"unchanged": 4}
    assert leaves.load(exported["leaves.csv"].decode()) == {"unchanged": 4}
    assert leaves.load(files.exported(leaves.book, plain).decode()) == {"unchanged": 4}
    zips.load(leaves.site, exported, "copy")
    assert files.exported_rows(Book(leaves.site, "copy")) == files.exported_rows(leaves.book)


@pytest.mark.sqlite_only
def test_a_photo_that_an_earlier_release_kept_with_tags_leaves_bare_and_returns_unchanged(leaves):
    book = leaves.site.create_book(slug="leaves", **photos.FIELDS)
    tagged = picture(1) + b"tags"
    with pytest.MonkeyPatch.context() as earlier_release:
        earlier_release.setattr(stored_photos, "_outcome", lambda _: tagged)
        book.terminal().submit(new_record({"leaf": photos.data_url("rust")}))

    assert leaves.column("leaf") == [hashlib.sha256(tagged).hexdigest()]
    exported = zips.exported(book)
    assert not any(file.endswith(b"tags") for file in exported.values())
    assert leaves.load(exported) == {"unchanged": 1}
    [name] = (name for name in exported if name.endswith(".jpg"))
    assert leaves.load(exported | {name: picture(2)}) == {"updated": 1}


def holds_a_zip(site, swept=True):
    if swept:
        pieces.sweep(site.db)
    return any(data.startswith(b"PK") for data in site.rows(Piece.data))


def test_a_zip_is_previewed_loaded_and_downloaded_and_no_part_of_it_stays(site, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 1000)
    upload = Upload(site, "/imports", zips.packed(folders(range(4))), "leaves.zip")
    assert upload.preview.kinds == {"photo": "photo", "label": "choice"}
    assert len(site.rows(Piece.start)) > 1
    assert not site.rows(StoredPhoto.digest)

    upload.choose({"slug": "leaves", "title": "Leaves", "target-1": "on", "load": ""})

    assert not holds_a_zip(site)
    from_page = zips.unpacked(upload.admin.get("/books/leaves/export?format=zip").content)
    assert set(map(picture, range(4))) < set(from_page.values())
    assert zips.unpacked(Book(site, "leaves").admin.get("/export?format=zip").content) == from_page


def test_a_cancelled_zip_is_deleted(site):
    upload = Upload(site, "/imports", zips.packed(folders(range(4))), "leaves.zip")

    upload.admin.submit(f"{upload.path}/cancel").raise_for_status()

    assert upload.stored(Import.status) is ImportStatus.FAILED
    assert not holds_a_zip(site)


def test_erasure_reaches_the_names_of_files_and_a_zip_that_waits(leaves):
    rows = "patient,photo,stress\nZebedee,zebedee.jpg,rust\nAnn,ann_and_zebedee.jpg,miner\n"
    content = {"s.csv": rows, "zebedee.jpg": picture(0), "ann_and_zebedee.jpg": picture(1)}
    leaves.load(content, kinds={"patient": "subject"})
    Upload(leaves.site, "/books/leaves/records/imports", zips.packed(content), "more.zip")

    erasing.erase(leaves.book, "Zebedee")

    assert not holds_a_zip(leaves.site, swept=False)
    assert not leaves.site.rows(PhotoOrigin.name)
    assert leaves.load(content) == {"unchanged": 1, "left_out": 1}


@pytest.mark.sqlite_only
def test_the_commands_take_a_folder_and_write_a_zip(site, tmp_path):
    taskbook = Command(site.db.settings, tmp_path)
    folder = tmp_path / "in"
    folder.mkdir()
    (folder / "s.csv").write_text(sheet(range(3)))
    for number in range(3):
        (folder / f"{number}.jpg").write_bytes(picture(number))

    changes = json.loads(taskbook("import", "leaves", folder, "--json").stdout)
    taskbook("export", "leaves", "out.zip")

    assert changes["columns"]["photo"] == {"kind": "photo", "role": "input"}
    assert json.loads(taskbook("import", "leaves", "out.zip", "--json").stdout)["unchanged"] == 3
