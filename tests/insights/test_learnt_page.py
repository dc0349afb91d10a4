"""The page and API of what the serving model learnt, and copying its rules."""

import pytest

from taskbook.services.insights.learnt.report import Course, Effect, Learnt
from taskbook.services.jobs import queue
from taskbook.services.jobs.registry import Lane
from taskbook.web.charts.learnt import Plot
from tests.support import jobs
from tests.support.samples import serve_wavy_model, train_here
from tests.support.site import SOIL, new_record

pytestmark = pytest.mark.sqlite_only

PAGE = "/books/soil/training/learnt"


def learnt(book):
    book.admin.read("/learnt")
    jobs.do_ready(book.site.db, Lane.ANALYSIS)
    return book.admin.read("/learnt")


@pytest.fixture
def rule(book):
    serve_wavy_model(book)
    return learnt(book)["targets"]["yield"]["rules"][0]


def copy(book, rule):
    return book.admin.post("/learnt/rules", json={"target": "yield", "rule": rule["id"]})


def rules_in_force(book):
    return book.admin.read("/policy")["rules"].get("yield", [])


def test_with_no_model_the_api_refuses_and_the_page_opens(site, book):
    assert book.admin.get("/learnt").status_code == 409
    assert site.visitor("admin").get(PAGE).status_code == 200


def test_the_page_fills_in_once_the_worker_is_done(site, book):
    serve_wavy_model(book)
    expert = book.visitor("eve")
    assert f'href="{PAGE}"' in expert.get("/books/soil/training/model").text
    assert "data-live" in expert.get(PAGE).text
    assert book.admin.get("/learnt").status_code == 202

    jobs.do_ready(site.db, Lane.ANALYSIS)

    page = expert.get(PAGE).text
    assert "<polyline" in page
    assert "data-live" not in page
    assert book.admin.read("/learnt")["targets"]["yield"]["effects"][0]["parameter"] == "ph"


def test_it_follows_the_serving_model_and_no_other_change(site, book, rule):
    first = book.runs()[0]["id"]
    book.admin.submit(new_record())
    assert book.admin.read("/learnt")["run"] == first
    with site.db.read() as tx:
        assert not queue.is_pending(tx, Learnt.kind, book.row().id)

    second = train_here(book)["id"]
    book.admin.call("POST", f"/runs/{second}/serve")

    assert copy(book, rule).status_code == 409
    assert book.admin.read("/learnt") == {"run": second, "ready": False}
    assert learnt(book)["run"] == second


def test_a_rule_is_copied_once_and_labels_a_waiting_record(site, book, rule):
    values = {"ph": 6.0, "kind": "clay"}
    for condition in rule["conditions"]:
        limit = condition["at_least"] or (condition["below"] or 0) - 0.01
        values[condition["parameter"]] = next(iter(condition["levels"].values()), limit)
    waiting = new_record(values)
    book.admin.submit(waiting)
    expert = book.visitor("eve")

    for _ in range(2):
        page = expert.submit(f"{PAGE}?target=yield", rule=rule["id"]).raise_for_status()
    jobs.do(site.db, "rules", book.row().id)

    assert len(rules_in_force(book)) == 1
    assert rule["id"] not in page.text
    verdict = book.admin.record(waiting)["verdicts"]["yield"]
    assert (verdict["value"], verdict["source"]) == (rule["value"], "rule")


def test_a_copy_goes_after_the_books_rules_and_before_their_default(book, rule):
    own = [{"when": "ph > 13", "then": "1"}, {"when": "", "then": "2"}]
    book.set_policy(rules={"yield": own})

    assert copy(book, rule).json() == {"number": 2, "added": True}
    assert copy(book, rule).json() == {"number": 2, "added": False}
    assert rules_in_force(book)[::2] == own


def test_a_copy_that_was_edited_is_not_followed_by_one_that_could_never_apply(book, rule):
    copy(book, rule)
    edited = [rules_in_force(book)[0] | {"then": "3"}]
    book.set_policy(rules={"yield": edited})

    assert copy(book, rule).status_code == 409
    assert rules_in_force(book) == edited


def test_a_rule_on_a_dropped_parameter_is_refused_by_its_name(site, book, rule):
    book.publish(parameters=SOIL["parameters"][1:])

    refused = site.visitor("admin").submit(f"{PAGE}?target=yield", rule=rule["id"])

    assert refused.status_code == 409
    assert '"ph"' in copy(book, rule).json()["detail"]
    assert rules_in_force(book) == []


def test_a_level_keeps_its_style_of_line_from_curve_to_curve():
    effects = [
        Effect.model_construct(
            points=[0, 1], courses=[Course.model_construct(level=level) for level in levels]
        )
        for levels in ("abc", "cda")
    ]

    assert Plot(effects[0], effects).styles == {"a": 1, "b": 2, "c": 3}
    assert Plot(effects[1], effects).styles == {"a": 1, "d": 2, "c": 3}
