import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, table, text

from taskbook.db import Database, schema
from taskbook.errors import Refusal
from taskbook.tables import Base
from tests.support.site import GRADE, SOIL, new_record

PH, KIND = SOIL["parameters"]


def read_view(site, name="book_soil"):
    with site.db.read() as tx:
        return tx.execute(select(text("*")).select_from(table(name))).mappings().all()


def test_the_migrations_make_exactly_the_declared_tables(db):
    with db.read() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection()), Base.metadata) == []
        assert schema.revision(tx) == schema.REVISION


def test_a_database_from_a_newer_release_is_left_alone(db, settings):
    with db.write() as tx:
        tx.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(Refusal, match="newer Taskbook"):
        Database.open(settings)


def test_a_book_reads_as_a_table_with_typed_columns(site):
    wet = {"key": "wet", "type": "boolean"}
    book = site.create_book(
        parameters=[PH, KIND | {"levels": ["007"]}, wet], targets=[*SOIL["targets"], GRADE]
    )
    book.fill(
        [
            ({"ph": 6, "kind": "007", "wet": True}, {"yield": 41.5, "grade": "good"}),
            ({"ph": 7.5, "wet": False}, {}),
        ]
    )

    rows = sorted(
        [row[key] for key in ("ph", "kind", "wet", "yield", "grade")] for row in read_view(site)
    )

    assert rows == [[6.0, "007", True, 41.5, "good"], [7.5, None, False, None, None]]
    assert isinstance(rows[0][0], float)


def test_the_view_has_one_row_a_record_and_keeps_retired_columns(site, book, terminal):
    record = new_record({"ph": 6, "kind": "clay"})
    terminal.submit(record)
    terminal.correct(record, {"ph": 7, "kind": "clay"})
    book.publish(parameters=[PH, PH | {"key": "depth"}])

    [row] = read_view(site)

    assert (row["ph"], row["kind"], row["depth"], row["record_terminal"]) == (
        7,
        "clay",
        None,
        "North field",
    )


def test_any_key_is_only_a_name_to_the_view(site):
    keys = [
        "a\"b'c; DROP TABLE users --",
        "100% :x ?",
        "%(y)s",
        "$.a[0]\\",
        "pH",
        "ph",
        "я" * 40,
        "я" * 41,
    ]
    book = site.create_book(slug="odd-one", parameters=[PH | {"key": key} for key in keys])
    book.fill([({key: at for at, key in enumerate(keys)}, {})])

    [row] = read_view(site, "book_odd-one")

    assert list(row.values())[: len(keys)] == list(range(len(keys)))
    assert list(row)[:6] == [*keys[:5], "ph_2"]
