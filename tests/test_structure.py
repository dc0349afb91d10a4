"""The seams that import-linter cannot check."""

import re
from pathlib import Path

import pytest

from taskbook.spec import targets
from taskbook.spec.fields.base import KINDS

ROOT = Path(__file__).parents[1]
PRODUCT = ROOT / "app" / "taskbook"
HOMES_OF_KINDS = (PRODUCT / "spec", PRODUCT / "forms", PRODUCT / "web" / "static" / "fields")

TYPES = "|".join(kind.model_fields["type"].default for kind in KINDS)
TARGET_CLASSES = "|".join(name for name in vars(targets) if re.fullmatch(r"\w+Target", name))
ASKS_FOR_A_KIND = re.compile(
    rf"""
    from\ taskbook\.spec\.fields\.(?!base|families)\w+\ import
    | (isinstance\(.*|case\ )\b({TARGET_CLASSES})\b
    | \.type\ ([=!]==?|in|not\ in)\ [(\[]?["']({TYPES})["']
    | ["']type["'],\ ["'](==|equalto|in)["']
    | instanceof\ \w+Field
    """,
    re.VERBOSE,
)


def files_matching(pattern, outside=()):
    sources = [*PRODUCT.rglob("*.py"), *PRODUCT.rglob("*.js"), *ROOT.glob("templates/**/*.html")]
    return sorted(
        path.relative_to(ROOT).as_posix().removeprefix("app/taskbook/")
        for path in sources
        if not any(map(path.is_relative_to, outside))
        and re.search(pattern, path.read_text(encoding="utf-8"))
    )


def test_services_holds_only_packages():
    assert [path.name for path in (PRODUCT / "services").glob("*.py")] == ["__init__.py"]


def test_few_files_ask_what_kind_a_field_is():
    asking = files_matching(ASKS_FOR_A_KIND, outside=HOMES_OF_KINDS)

    assert "sheets/new_fields.py" in asking  # It must, to propose a book.
    assert len(asking) <= 8, asking


@pytest.mark.parametrize(
    ("tables", "writer"),
    [
        ("Record|Revision", "services/records/writer.py"),
        ("Label", "services/labels/writer.py"),
        ("Verdict|Dispute", "services/labels/verdicts.py"),
    ],
)
def test_rows_are_created_by_their_one_writer(tables, writer):
    creates = rf"(insert\(|(upsert|insert_many)\(tx, )({tables})\b|(?<![\w.])({tables})\("

    assert files_matching(creates, outside=[PRODUCT / "tables"]) == [writer]
