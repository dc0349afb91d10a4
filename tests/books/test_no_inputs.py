"""A book whose inputs are still to be picked."""

import pytest

from taskbook.services.jobs import registry
from taskbook.services.jobs.registry import Lane
from taskbook.tables import Alert
from taskbook.worker import checks
from tests.support import jobs
from tests.support.contacts import Listener
from tests.support.samples import soil_rows
from tests.support.site import SOIL, new_record
from tests.test_rights import ROUTES

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def book(site):
    book = site.create_book(parameters=[], context=SOIL["parameters"])
    book.fill(soil_rows(30))
    return book


def tick(book):
    for check in (checks.refresh_outlook, checks.start_due_run, checks.retrain_old_model):
        check(book.site.db, book.row())


def test_every_page_and_analysis_works_or_refuses(book, terminal):
    book.set_policy(offline_answers=True)
    terminal.submit(record := new_record())
    tick(book)
    for kind in registry.names_in(Lane.ANALYSIS):
        jobs.do(book.site.db, kind, book.row().id)
    admin = book.site.visitor("admin")
    routes = [route.split()[1] for route in ROUTES if route.startswith("GET") and "{slug}" in route]
    paths = [route.replace("{slug}", "soil").replace("{uuid}", record["id"]) for route in routes]

    for path in ["/", *(path for path in paths if "{" not in path)]:
        client = book.admin if path.startswith("/api/") else admin
        status = client.get(book.site.url + path).status_code
        may_refuse = client is book.admin or path.endswith(("/ruling", "/cell"))
        assert status in ({200, 404, 409, 422} if may_refuse else {200, 404}), path
    assert 'id="no-inputs"' in admin.get(f"{book.path}/training").text
    Listener(terminal).contact()


def test_a_spreadsheet_loads_with_the_facts_that_its_answers_give(site, taskbook, tmp_path):
    weighed = SOIL["targets"][0] | {"key": "weighed", "fact_for": "yield"}
    book = site.create_book(parameters=[], context=[*SOIL["parameters"], weighed])
    (tmp_path / "a.csv").write_text("ph,kind,weighed\n6,clay,40\n7,sand,\n")

    taskbook("import", "soil", tmp_path / "a.csv")

    assert book.counts() == (2, 1)


def test_nothing_trains_or_is_forecast_until_inputs_are_picked(book):
    tick(book)
    assert book.admin.read("/accumulation") == {
        "n": 0, "k_kolmogorov": None, "k_dense": None, "records": 30, "usable": 30, "forecast": None
    }  # fmt: skip
    assert book.admin.post("/runs", json={}).status_code == 409
    assert book.admin.post("/answers", json={"values": {}}).status_code == 409
    assert book.runs() == []
    assert not book.site.rows(Alert.id)

    book.publish(parameters=SOIL["parameters"], context=[])
    assert book.site.visitor("admin").get(book.path).status_code == 200
    tick(book)

    assert [run["records"] for run in book.runs()] == [30]
    emptied = SOIL | {"parameters": [], "context": SOIL["parameters"]}
    del emptied["slug"], emptied["title"]
    assert book.admin.post("/versions", json=emptied).status_code == 409
