import shutil
from contextlib import closing

import pytest
from sqlalchemy import inspect, select, table, text

from taskbook.db import SQLITE_FILE, Database
from taskbook.services.jobs.registry import Lane
from tests.support import jobs
from tests.support.kept import FORMATS
from tests.support.site import GRADE, SOIL, Book, Site, new_record

PH, KIND = SOIL["parameters"]
DEPTH = PH | {"key": "depth"}


def read_view(site, name="book_soil"):
    with site.db.read() as tx:
        return tx.execute(select(text("*")).select_from(table(name))).mappings().all()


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

    assert row["ph"] == 7
    assert row["kind"] == "clay"
    assert row["depth"] is None
    assert row["record_terminal"] == "North field"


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
    book.fill([({key: position for position, key in enumerate(keys)}, {})])

    [row] = read_view(site, "book_odd-one")

    assert list(row.values())[: len(keys)] == list(range(len(keys)))
    assert list(row)[:6] == [*keys[:5], "ph_2"]


def columns_of(site, name="book_soil"):
    with site.db.read() as tx:
        return [column["name"] for column in inspect(tx.connection()).get_columns(name)]


def run(site, *statements):
    with site.db.write() as tx:
        for statement in statements:
            tx.execute(text(statement))


def test_publishing_only_adds_columns_and_a_view_built_on_the_books_goes_on(site, book):
    book.fill([({"ph": 6, "kind": "clay"}, {"yield": 40})])
    run(site, "CREATE VIEW report AS SELECT kind, ph FROM book_soil")
    before = columns_of(site)

    book.publish(parameters=[PH | {"key": "PH"}, KIND], targets=[GRADE, *SOIL["targets"]])
    book.publish(parameters=[PH | {"key": "record_id"}, PH], context=[KIND])

    assert columns_of(site) == [*before, "PH_2", "grade", "record_id_2"]
    assert read_view(site, "report") == [{"kind": "clay", "ph": 6}]


@pytest.mark.postgresql_only
def test_publishing_keeps_the_views_grants_owner_and_options(site, book):
    run(
        site,
        "ALTER VIEW book_soil OWNER TO pg_database_owner",
        "ALTER VIEW book_soil SET (security_barrier = true)",
        "GRANT SELECT ON book_soil TO pg_monitor",
    )
    state = text("SELECT relowner, relacl::text, reloptions FROM pg_class WHERE relname = :name")
    with site.db.read() as tx:
        before = tx.execute(state, {"name": "book_soil"}).one()

    book.publish(parameters=[PH, DEPTH])

    assert "depth" in columns_of(site)
    with site.db.read() as tx:
        assert tx.execute(state, {"name": "book_soil"}).one() == before


@pytest.mark.postgresql_only
def test_a_long_query_holds_up_no_version_and_the_view_follows_after_it(site, book, terminal):
    with site.db.read() as analyst:
        analyst.execute(text("SELECT * FROM book_soil"))
        book.publish(parameters=[PH, DEPTH])
        assert terminal.statuses(new_record({"ph": 6, "depth": 2}, version=2)) == ["stored"]
        jobs.do_ready(site.db, Lane.ANALYSIS)
        assert "depth" not in columns_of(site)

    jobs.skip_waits(site.db)
    jobs.do_ready(site.db, Lane.ANALYSIS)

    assert read_view(site)[0]["depth"] == 2


def test_a_view_that_cannot_be_replaced_stops_no_version_and_the_admin_is_told(site, book):
    run(site, "DROP VIEW book_soil", "CREATE TABLE book_soil (mine integer)")

    book.publish(parameters=[PH, DEPTH])
    jobs.do_ready(site.db, Lane.ANALYSIS)

    assert book.row().version == 2
    assert columns_of(site) == ["mine"]
    told = site.visitor("admin").read("/books/soil/progress/alerts")
    assert "book_soil could not be given the fields of version 2. The database says:" in told


def test_the_views_of_the_release_keep_their_columns_in_place(tmp_path):
    shutil.copy(FORMATS / "0002-rich" / SQLITE_FILE, tmp_path)
    with closing(Database.in_folder(tmp_path)) as db, closing(Site(db)) as site:
        book = Book(site, "orchard")
        before = columns_of(site, "book_orchard")

        book.publish(parameters=[DEPTH | {"key": "new"}, *book.admin.read("")["parameters"]])

        assert columns_of(site, "book_orchard") == [*before, "new"]
