"""A ZIP or a folder is read as one table, with the pictures that its cells name."""

import io
import unicodedata
from zipfile import ZIP_BZIP2, ZIP_STORED

import pytest

from taskbook.errors import Invalid, TooLarge
from taskbook.sheets import archives, inference, limits, members
from taskbook.sheets.album import Picture
from taskbook.sheets.decoding import UnknownEncoding
from taskbook.sheets.hints import Hints
from taskbook.sheets.inference import ColumnChoices
from tests.support import photos
from tests.support.files import workbook
from tests.support.zips import packed

A, B = photos.jpeg("rust"), photos.jpeg("miner")
DIGEST_A, DIGEST_B = photos.digest("rust"), photos.digest("miner")


def opened(files, **hints):
    data = files if isinstance(files, bytes) else packed(files)
    return archives.open_zip(io.BytesIO(data), Hints(**hints))


def found(table):
    """Return the digest, or the code of the fault, for each cell of the first column."""
    outcomes = table.album.read(list(table.columns[0].distinct.values())).values()
    return [each.digest if isinstance(each, Picture) else each.code for each in outcomes]


def naming(*cells):
    return "photo,stress\n" + "".join(f"{cell},rust\n" for cell in cells)


def with_raw_names(files, code_page):
    """Return a ZIP as Windows writes it: with names in a code page, and no flag to say which."""
    raw = [path.encode(code_page) for path in files]
    stand_ins = [chr(ord("q") + at) * len(path) for at, path in enumerate(raw)]
    data = packed(dict(zip(stand_ins, files.values(), strict=True)))
    for stand_in, path in zip(stand_ins, raw, strict=True):
        data = data.replace(stand_in.encode(), path)
    return data


@pytest.mark.parametrize(
    ("cells", "paths"),
    [
        (["a.jpg", "b.jpg"], ["all/a.jpg", "all/pictures/b.jpg"]),
        (["A.JPG", "b.jpg"], ["all/a.jpg", "all/B.Jpg"]),
        (["a.jpg", "A.jpg"], ["all/a.jpg", "all/A.jpg"]),
        (["1", "2"], ["all/1.jpg", "all/2.jpeg"]),
        (["1", "2.5"], ["all/1", "all/2.5"]),
        (["9 AM.jpg", "a  b.jpg"], ["9\u202fAM.jpg", "a  b.jpg"]),
        (["a.HEIC", "b.HEIC"], ["all/a.jpg", "all/b.jpg"]),
        ([r"x\1.jpg", "./y/1.jpg"], ["all/x/1.jpg", r"all\y\1.jpg"]),
        ([r"C:\Users\me\a.jpg", "/home/me/b.jpg"], ["all/pictures/a.jpg", "b.jpg"]),
        (["é.jpg", "b.jpg"], [unicodedata.normalize("NFD", "é.jpg"), "b.jpg"]),
    ],
)
def test_a_cell_finds_its_picture_however_it_is_written(cells, paths):
    clutter = dict.fromkeys(["__MACOSX/all/._a.jpg", "all/Thumbs.db", "all/~$s.xlsx"], b"")
    files = {"all/s.csv": naming(*cells), paths[0]: A, paths[1]: B} | clutter

    with opened(files) as table:
        assert table.has_pictures_for("photo")
        assert found(table) == [DIGEST_A, DIGEST_B]
        assert table.album.unread() == []
        assert table.album.jpeg(DIGEST_A) == A


def test_a_cell_never_gets_the_picture_of_another_folder():
    with opened({"s.csv": naming("x/1.jpg", "y/1.jpg"), "x/1.jpg": A}) as table:
        assert found(table) == [DIGEST_A, "missing_photo"]
    with opened({"s.csv": naming("1.jpg"), "x/1.jpg": A, "y/1.jpg": B}) as table:
        assert found(table) == ["ambiguous_photo"]


def test_a_member_that_is_damaged_in_the_zip_spoils_no_other():
    data = packed({"s.csv": naming("a.jpg", "b.jpg"), "a.jpg": A, "b.jpg": B}, ZIP_STORED)

    with opened(data.replace(A, A[:-9] + bytes(9))) as table:
        assert found(table) == ["damaged_photo", DIGEST_B]


@pytest.mark.parametrize(("name", "code_page"), [("лист", "cp866"), ("hoja_ñ", "utf-8")])
def test_names_that_are_not_marked_as_unicode_are_read_as_the_sheet_has_them(name, code_page):
    files = {"s.csv": naming(f"{name}.jpg"), f"{name}.jpg": A}

    with opened(with_raw_names(files, code_page)) as table:
        assert found(table) == [DIGEST_A]


def test_the_code_page_of_levels_is_asked_for():
    data = with_raw_names({"ржавчина/1.jpg": A, "здоров/2.jpg": B}, "cp866")

    with pytest.raises(UnknownEncoding), opened(data):
        pass
    with opened(data, encoding="cp866") as table:
        assert table.column("label").cells == ["здоров", "ржавчина"]


@pytest.mark.parametrize(
    ("paths", "levels"),
    [
        (["average/1.jpg", "total/1.jpg"], ["average", "total"]),
        (["all/miner/1.jpg", "all/rust/May/1.jpg"], ["miner", "rust"]),
        (["all/test/miner/1.jpg", "all/train/rust/1.jpg"], ["miner", "rust"]),
        (["miner/1", "rust/1"], ["miner", "rust"]),
        (["test/1.jpg", "train/rust/1.jpg"], ["", "rust"]),
        (["invalid/1.jpg", "valid/1.jpg"], ["invalid", "valid"]),
        (["rust/1.jpg", "unlabelled/1.jpg"], ["rust", ""]),
    ],
)
def test_with_no_sheet_a_picture_has_the_level_of_its_folder(paths, levels):
    with opened(dict(zip(paths, [A, B], strict=True)) | {"README.txt": "Leaves"}) as table:
        assert table.column("label").cells == levels
        assert found(table) == [DIGEST_A, DIGEST_B]


def test_only_the_column_that_names_the_pictures_is_an_input_of_photos():
    rows = [f"{at + 1},{at}.jpg,https://forms.test/{at}.jpg,{at % 2},x{at % 3}" for at in range(12)]
    sheet = "\n".join(["n,leaf,leaf_URL,wet,stress", *rows])

    with opened({"s.csv": sheet} | {f"{at}.jpg": A for at in range(12)}) as table:
        spec = inference.propose(table, ["stress"], ColumnChoices()).spec

    assert {field.key: field.type for field in spec.parameters} == {
        "leaf": "photo",
        "wet": "choice",
    }


def test_a_workbook_is_no_archive_but_may_be_in_one():
    sheet = workbook([["photo", "stress"], [1, "rust"], [2, "miner"]])

    assert not members.is_archive(io.BytesIO(sheet), "leaves.zip")
    assert not members.is_archive(io.BytesIO(packed({"preview.jpg": A})), "leaves.numbers")
    with opened({"s.xlsx": sheet, "1.jpg": A, "2.jpg": B}) as table:
        assert found(table) == [DIGEST_A, DIGEST_B]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (packed({"a.jpg": A})[:-30], "damaged"),
        (packed({}), "no sheet"),
        (packed({"a.csv": "", "b.csv": ""}), "b.csv"),
        (packed({"a.jpg": A}, ZIP_BZIP2), "Deflate"),
    ],
    ids=range(4),
)
def test_a_zip_that_cannot_be_used_is_refused(data, cause):
    assert members.is_archive(io.BytesIO(data), "a.zip")
    with pytest.raises(Invalid, match=cause), opened(data):
        pass


@pytest.mark.parametrize(
    ("module", "limit"),
    [(limits, "MAX_MEMBERS"), (limits, "MAX_ARCHIVE_BYTES"), (members, "MAX_LISTING_BYTES")],
)
def test_a_zip_past_a_limit_is_refused_from_its_listing(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 100)

    with pytest.raises(TooLarge):
        members.of_zip(io.BytesIO(packed({f"{at}.jpg": b"xx" for at in range(101)})))


def test_a_sheet_reaches_only_the_pictures_in_its_own_folder(tmp_path):
    folder = tmp_path / "leaves"
    (folder / "May").mkdir(parents=True)
    (folder / "May" / "a.jpg").write_bytes(A)
    outside = tmp_path / "b.jpg"
    outside.write_bytes(B)
    (folder / "link.jpg").symlink_to(outside)
    (folder / "s.csv").write_text(naming(r"May\a.jpg", "../b.jpg", outside, "link.jpg"))

    with archives.open_path(folder / "s.csv", Hints()) as table:
        assert found(table) == [DIGEST_A, *["missing_photo"] * 3]
