import os
import shutil
from contextlib import closing
from unittest import mock

import pytest
import torch
from hypothesis import settings as hypothesis_settings
from threadpoolctl import threadpool_limits

from taskbook import memory
from taskbook.db import Database
from taskbook.services.runs import encoding
from taskbook.settings import Settings
from tests.support import encoder, forked, leaves, sharing, statements
from tests.support.commands import Command
from tests.support.postgres import Postgres, find_binaries
from tests.support.site import Site

hypothesis_settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None)
hypothesis_settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite_only: the database makes no difference to this test")
    config.addinivalue_line("markers", "postgresql_only: this test needs several writers at once")
    config.addinivalue_line("markers", "long: it starts first, so that it cannot end last alone")
    statements.share_between_engines()
    forked.fork_children()
    # Other tests have the other cores, and a library's threads spin while they wait for each other.
    torch.set_num_threads(1)
    threadpool_limits(1)
    memory.collect_seldom()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.get_closest_marker("long"))


def pytest_collection_finish():
    """Keep the garbage collector off all that the tests have imported, too."""
    memory.collect_seldom()


def pytest_generate_tests(metafunc):
    if "engine" in metafunc.fixturenames:
        engines = ["sqlite", "postgresql"]
        only = [name for name in engines if metafunc.definition.get_closest_marker(f"{name}_only")]
        metafunc.parametrize("engine", only or engines)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = (
            "failed",
            f"Nothing may be skipped in CI: {report.longrepr}",
        )
    return report


@pytest.fixture(scope="session", autouse=True)
def shared_trainings(worker_id, tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    # Each worker's folder lies in that of this one test run.
    sharing.folder = (base if worker_id == "master" else base.parent) / "trainings"
    sharing.folder.mkdir(exist_ok=True)


@pytest.fixture(scope="module")
def children_share_trainings():
    """For a module in which no test needs a run to last, or to report its progress."""
    with mock.patch.object(sharing, "folder_of_children", sharing.folder):
        yield


@pytest.fixture(scope="session")
def postgres():
    server = Postgres(find_binaries() or pytest.skip("PostgreSQL's initdb was not found"))
    yield server
    server.remove()


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    Database.in_folder(folder := tmp_path_factory.mktemp("migrated")).close()
    return folder


@pytest.fixture(scope="session")
def migrated_postgresql(postgres):
    Database.open(Settings(database_url=(url := postgres.new_database()))).close()
    return url.rpartition("/")[2]


@pytest.fixture
def settings(engine, request, tmp_path):
    """Of an empty database. A test that opens it anyway gets a copy that is migrated already."""
    template = "db" in request.fixturenames and request.getfixturevalue(f"migrated_{engine}")
    url = None
    if engine == "postgresql":
        postgres = request.getfixturevalue("postgres")
        url = postgres.new_database(template)
    elif template:
        shutil.copytree(template, tmp_path / "data")
    yield Settings(data=tmp_path / "data", database_url=url, public_url=None)
    if url:
        postgres.drop_database(url)


@pytest.fixture
def db(settings):
    with closing(Database.open(settings)) as opened:
        yield opened


@pytest.fixture
def site(db):
    with closing(Site(db)) as running:
        yield running


@pytest.fixture
def book(site):
    return site.create_book()


@pytest.fixture
def terminal(book):
    return book.terminal()


@pytest.fixture
def taskbook(settings, tmp_path):
    return Command(settings, tmp_path)


@pytest.fixture
def leaf_book(site):
    return leaves.trained_leaves(site)


@pytest.fixture
def colour_encoder(monkeypatch):
    monkeypatch.setattr(encoding, "_loaded", stand_in := leaves.ColourEncoder())
    return stand_in


@pytest.fixture
def photo_worker(leaf_book, colour_encoder):
    """Read the leaf book's photos on a thread, and give the encoder that does so."""
    with encoder.working(leaf_book.site.db):
        yield colour_encoder
