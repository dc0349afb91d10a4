"""`taskbook migrate`, on databases that are empty, older, current and newer."""

import shutil
from contextlib import closing
from datetime import UTC, datetime
from importlib.resources import files

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import JSON, MetaData, func, insert, select, text
from sqlalchemy.orm import load_only

from taskbook.db import SQLITE_FILE, Database, replace_view, schema
from taskbook.messages.alerts import RunFailed
from taskbook.messages.jobs import ProcessKilled
from taskbook.services.books import books, views
from taskbook.services.events import alerts
from taskbook.settings import Settings
from taskbook.tables import AlertDelivery, Book, Job
from tests.admin.support import contents, differing_tables
from tests.formats.comparing import assert_same, assert_same_answer, assert_same_rows, missing_texts
from tests.formats.owner import Owner
from tests.support.commands import Command
from tests.support.kept import FORMATS, assert_whole, expected_of
from tests.support.site import Book as SiteBook
from tests.support.site import Site, new_record

RELEASED = "0002"
RELEASED_RICH = FORMATS / f"{RELEASED}-rich"


def unmigrated(settings):
    """Connect to a database and leave it as it is, which `Database.open` would not."""
    return closing(Database(settings))


def revision_of(settings):
    with unmigrated(settings) as db, db.read() as tx:
        return schema.revision(tx)


def copy_of_fixture(fixture, folder):
    """Return the settings of a copy of a fixture's SQLite database."""
    folder.mkdir()
    shutil.copy(fixture / SQLITE_FILE, folder)
    return Settings(data=folder, database_url=None)


def test_an_empty_database_gets_its_tables_and_can_then_be_used(settings, taskbook):
    taskbook("migrate")

    assert revision_of(settings) == schema.REVISION
    with unmigrated(settings) as db, closing(Site(db)) as site:
        assert site.create_book().terminal().statuses(new_record()) == ["stored"]


def test_the_releases_database_is_migrated_whole_and_a_second_time_changes_nothing(tmp_path):
    settings = copy_of_fixture(FORMATS / RELEASED, tmp_path / "data")
    taskbook = Command(settings, tmp_path)
    assert revision_of(settings) == RELEASED

    taskbook("migrate")

    assert revision_of(settings) == schema.REVISION
    with unmigrated(settings) as db:
        migrated_once = contents(db)
        taskbook("migrate")
        assert contents(db) == migrated_once
        with closing(Site(db)) as site:
            assert_whole(site, expected_of(FORMATS / RELEASED))


def test_a_newer_releases_database_is_refused_and_left_as_it_was(site, book, taskbook):
    with site.db.write() as tx:
        tx.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    before = contents(site.db)

    assert "newer" in taskbook.refusal("migrate")

    assert revision_of(site.db.settings) == "9999"
    assert contents(site.db) == before


# Restoring a backup migrates it on SQLite, so only what follows migrates data on PostgreSQL.


def create_released_tables(tx):
    config = Config(attributes={"connection": tx.connection()})
    config.set_main_option("script_location", str(files("taskbook.migrations")))
    command.upgrade(config, RELEASED)


def reflected_tables(tx):
    """Return the tables that a database really has, by name, each after those it refers to."""
    metadata = MetaData()
    metadata.reflect(tx.connection(), only=lambda name, _: name != "alembic_version")
    for table in metadata.tables.values():
        for column in table.c:
            if isinstance(column.type, JSON):
                column.type.none_as_null = True
    return {table.name: table for table in metadata.sorted_tables}


def with_time_zones(row):
    """SQLite keeps times in UTC without saying so."""
    return {
        name: value.replace(tzinfo=UTC) if isinstance(value, datetime) else value
        for name, value in row.items()
    }


def copy_rows(sqlite, postgresql):
    sources = reflected_tables(sqlite)
    for name, table in reflected_tables(postgresql).items():
        if rows := sqlite.execute(select(sources[name])).mappings().all():
            postgresql.execute(insert(table), list(map(with_time_zones, rows)))
        if (key := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(name, key.name)
            postgresql.execute(select(func.setval(sequence, func.max(key))))


@pytest.fixture(scope="module")
def migrated_in_place(postgres, tmp_path_factory):
    """The rich fixture as the release would have kept it on PostgreSQL, after the command."""
    folder = tmp_path_factory.mktemp("release")
    on_sqlite = copy_of_fixture(RELEASED_RICH, folder / "sqlite")
    settings = Settings(data=folder, database_url=postgres.new_database(), public_url=None)
    with unmigrated(on_sqlite) as source, unmigrated(settings) as db:
        with source.read() as sqlite, db.write() as tx:
            create_released_tables(tx)
            copy_rows(sqlite, tx)
            # PostgreSQL refuses some changes to a column that a view reads.
            for book in tx.scalars(select(Book).options(load_only(Book.slug))).all():
                spec = books.whole_spec(tx, book)
                as_released = views.query(tx, book, spec, views.column_names(spec))
                replace_view(tx, views.view_name(book), as_released)
            tx.execute(text("GRANT SELECT ON book_orchard TO pg_monitor"))
            tx.execute(text("CREATE VIEW report AS SELECT * FROM book_orchard"))
        assert revision_of(settings) == RELEASED

        Command(settings, folder)("migrate")

        yield db


@pytest.fixture
def in_place(migrated_in_place, postgres):
    """A copy of that database, which a test may change."""
    migrated_in_place.close()  # PostgreSQL copies only a database that nobody is connected to.
    settings = migrated_in_place.settings
    url = postgres.new_database(template=settings.database_url.rpartition("/")[2])
    with unmigrated(settings.model_copy(update={"database_url": url})) as db:
        yield db


@pytest.fixture
def expected():
    return expected_of(RELEASED_RICH)


@pytest.fixture
def owner(in_place, expected):
    with closing(Site(in_place)) as site:
        yield Owner(site, expected["tokens"]["admin"])


def test_postgresql_is_migrated_to_the_same_rows_as_sqlite(in_place, tmp_path):
    with closing(Database.open(copy_of_fixture(RELEASED_RICH, tmp_path / "data"))) as sqlite:
        assert differing_tables(contents(in_place), contents(sqlite)) == []


def test_postgresql_migrated_in_place_shows_all_that_it_showed(owner, expected):
    assert_same({path: owner.api.read(path) for path in expected["api"]}, expected["api"])
    for path, lines in expected["downloads"].items():
        assert_same_rows(owner.download(path), lines, path)
    assert {path: owner.digest(path) for path in expected["photos"]} == expected["photos"]
    assert missing_texts(owner.browser, expected["pages"]) == {}


def test_postgresql_migrated_in_place_gives_the_same_answers(owner, expected):
    for slug, asked in expected["answers"].items():
        for example in asked:
            assert_same_answer(owner.ask(slug, example["case"]), example["answer"])


def test_postgresql_migrated_in_place_settles_a_new_vote_by_the_stored_weights(owner, expected):
    assert_same(owner.vote(**expected["vote"]), expected["afterwards"]["verdicts"])


def test_a_grant_and_a_users_view_outlast_the_migration_and_the_next_version(in_place):
    with closing(Site(in_place)) as site:
        orchard = SiteBook(site, "orchard")
        orchard.publish(
            context=[{"key": "new", "type": "note"}, *orchard.admin.read("")["context"]]
        )

    with in_place.read() as tx:
        assert tx.scalar(select(func.has_table_privilege("pg_monitor", "book_orchard", "SELECT")))
        assert tx.scalar(text("SELECT count(*) FROM report")) > 0
        assert tx.scalar(text("SELECT count(new) FROM book_orchard")) == 0


def test_waiting_alerts_keep_their_jobs_and_a_new_alert_can_join_them(in_place):
    with in_place.write() as tx:
        waiting = set(tx.scalars(select(AlertDelivery.id).where(AlertDelivery.unsent)))
        assert set(tx.scalars(select(Job.item_id).filter_by(kind="webhook"))) == waiting

        book_id = tx.get_one(AlertDelivery, min(waiting)).book_id
        alerts.add(tx, book_id, RunFailed(run=1000, cause=ProcessKilled()))

        assert tx.scalar(select(func.max(AlertDelivery.id))) > max(waiting)
