"""Every form reads a number by one rule, even in a browser with no JavaScript."""

import re
from pathlib import Path

import pytest

from taskbook.services.insights.fuzzy_report import FuzzyFits
from taskbook.services.insights.ranking import Ranking
from taskbook.tables import Revision
from tests.insights.support import analyse
from tests.support.site import SOIL, new_record, words

MASS = {"key": "mass", "type": "number", "min": 0, "max": 9000}
YIELD = SOIL["targets"][0] | {"max": 9000}
# The two readings of "1,250", as the question gives them.
BOTH_READINGS = re.compile(r" 1250 .{1,40} 1\.25\.")
INDEX = {"group:mass": "price", "better:mass": "lower"}
# For each form: its page, its other boxes, the box for the number, and where the policy keeps it.
POLICY_BOXES = {
    "goal": (
        "/progress/enough",
        {"kind": "within", "target": "yield"},
        "amount",
        lambda policy: policy.goal.amount,
    ),
    "tolerance": (
        "/settings",
        {"tolerances": ""},
        "tolerances:yield",
        lambda policy: policy.tolerances["yield"],
    ),
    "band": (
        "/ask/wording",
        {"name-0": "low"},
        "place-0",
        lambda policy: policy.bands["yield"][0].up_to,
    ),
    "weight": (
        "/ask/ranking/index",
        INDEX,
        "weight:mass",
        lambda policy: policy.index.marks["mass"].weight,
    ),
    "group weight": (
        "/ask/ranking/index",
        INDEX,
        "price weight",
        lambda policy: policy.index.groups["price"],
    ),
    "rule": (
        "/label/rules",
        {"when": "", "save": ""},
        "then",
        lambda policy: float(policy.rules["yield"][0].then),
    ),
}


@pytest.fixture
def book(site):
    return site.create_book(parameters=[MASS], targets=[YIELD])


@pytest.fixture
def admin(site, book):
    return site.visitor("admin")


def assert_asks(response):
    assert response.status_code == 422
    assert BOTH_READINGS.search(words(response))


@pytest.mark.parametrize("form", POLICY_BOXES)
def test_a_setting_is_asked_about_and_then_stored_as_meant(book, admin, form):
    path, others, box, stored = POLICY_BOXES[form]
    before = book.row().policy

    assert_asks(admin.submit(book.path + path, others | {box: "1,250"}))
    assert book.row().policy == before

    admin.submit(book.path + path, others | {box: "١٬٢٥٠٫٥"})
    assert stored(book.row().policy) == 1250.5


@pytest.mark.parametrize(("path", "analysis"), [("fuzzy", FuzzyFits), ("ranking", Ranking)])
def test_a_new_case_is_asked_about_and_then_answered_as_meant(book, admin, path, analysis):
    book.set_policy(index={"marks": {"mass": {"group": "price"}}})
    book.fill([({"mass": mass}, {"yield": mass}) for mass in (1, 500, 2000, 4000)])
    analyse(book, analysis)

    def answer(typed):
        return admin.submit(f"{book.path}/ask/{path}", {"value:mass": typed})

    assert_asks(answer("1,250"))
    assert words(answer("1,250.0")) == words(answer("1250")) != words(answer("1.250"))


def test_a_correction_asks_and_stores_nothing(site, book, admin):
    [record] = book.fill([({"mass": 5}, {})])
    path = f"{book.path}/records/{record['id']}"

    assert_asks(admin.submit(path, {"value:mass": "1,250"}, version=1, replaces=1))
    assert site.rows(Revision.values) == [{"mass": 5}]


def test_a_box_for_a_whole_number_knows_a_thousand(book, admin):
    admin.submit(f"{book.path}/settings", fact_days="1,000")

    assert book.row().policy.fact_days == 1000


def test_the_planner_asks_and_keeps_its_other_boxes(admin):
    response = admin.get("/planner?idle_minutes=1,250&hours_a_day=7,5")

    assert_asks(response)
    assert 'value="7,5"' in response.text
    assert "idle_minutes" not in words(response)


def test_the_planner_works_with_what_was_meant(admin):
    typed = admin.read("/planner?terminals=1,000&hours_a_day=7,5")

    assert typed == admin.read("/planner?terminals=1000&hours_a_day=7.5")


def test_a_plan_reaches_the_designer_as_it_was_typed(admin):
    assert admin.get("/new-book?n=٣&hours_a_day=7,5").status_code == 200


def test_the_tables_filter_asks(book, admin):
    assert_asks(admin.get(f"{book.path}/records?column=mass&value=1,250"))


def test_the_budget_of_a_search_asks(book, admin):
    assert_asks(admin.submit(f"{book.path}/training/recipes", budget="1,250"))
    assert book.runs() == []


@pytest.mark.parametrize("box", ["value:yield", "low:yield", "high:yield"])
def test_a_label_and_its_range_ask(book, admin, box):
    record = new_record({"mass": 5})
    book.admin.submit(record)
    boxes = {"value:yield": "1250", "low:yield": "1", "high:yield": "2000", box: "1,250"}

    assert_asks(
        admin.submit(f"{book.path}/label/{record['id']}", boxes, revision=1, target="yield")
    )


def test_a_refused_ruling_is_kept_in_its_own_dispute_only(book, admin):
    book.set_policy(quorum=2)
    records = [new_record({"mass": mass}) for mass in (1, 2)]
    book.admin.submit(*records)
    for name, vote in (("ann", 10), ("bo", 8000)):
        expert = book.member(name)
        for record in records:
            expert.label(record, vote)
    boxes = {"ruling:yield": "1,250", "record": records[0]["id"], "target": "yield"}

    response = admin.submit(f"{book.path}/label/disputes", boxes)

    assert_asks(response)
    assert response.text.count('name="ruling:yield"') == 2
    assert response.text.count('value="1,250"') == 1


def test_no_page_leaves_a_number_to_the_browsers_locale():
    browsers_own_box = re.compile(r'type="number"|input\(.*"number"')
    templates = (Path(__file__).parents[2] / "templates").rglob("*.html")

    assert [path for path in templates if browsers_own_box.search(path.read_text("utf-8"))] == []
