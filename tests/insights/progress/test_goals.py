"""Goals on levels, what becomes of a goal as its book changes, and curves that have flattened."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest

from taskbook.model import decisions, readiness
from taskbook.model.misses import Misses
from taskbook.model.report import CurvePoint, LearningCurve
from taskbook.services.insights.health import checks
from taskbook.services.insights.progress import enough
from taskbook.spec.goals import Right
from taskbook.spec.targets import ChoiceTarget
from tests.insights.support import viewed
from tests.support.samples import analyse_here, train_here
from tests.support.site import GRADE, SOIL, words

pytestmark = pytest.mark.sqlite_only

ENOUGH = "/books/soil/progress/enough"
FIND_POOR = {"kind": "find", "target": "grade", "level": "poor"}
NUMBERS = [{"key": key, "type": "number", "min": 0, "max": 9, "required": False} for key in "abcd"]


def graded_rows(count, grade_of):
    """Return rows of four numbers, of which the last is often missing."""
    draw = random.Random(0)
    cases = [
        {key: round(draw.uniform(0, 9), 2) for key in draw.choice(["abc", "abcd"])}
        for _ in range(count)
    ]
    return [(case, {"grade": grade_of(case, draw)}) for case in cases]


def trained_on(site, rows):
    book = site.create_book(parameters=NUMBERS, targets=[GRADE])
    book.fill(rows)
    train_here(book)
    return book


def test_the_cost_that_is_advised_finds_the_share_with_the_false_alarms_foreseen():
    draw = np.random.default_rng(0)
    chances = draw.dirichlet([0.3, 1, 2], 20_000)
    verdicts = (draw.random((20_000, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    misses = Misses.of_levels(chances[::2], verdicts[::2], GRADE["levels"])

    costs = {"poor": misses.cost_to_find("poor", 88)}
    flagged = decisions.decide(ChoiceTarget(**GRADE), chances[1::2], None, costs) == 0

    is_poor = verdicts[1::2] == 0
    assert flagged[is_poor].mean() == pytest.approx(0.88, abs=0.03)
    assert flagged[~is_poor].mean() == pytest.approx(
        misses.false_alarms("poor", 88).value, abs=0.02
    )


@pytest.mark.parametrize(
    ("records", "wrong", "percent", "standing"),
    [(40, 0, 99, "probably_met"), (200, 20, 90, "probably_met"), (200, 10, 90, "met")],
)
def test_few_records_cannot_make_a_goal_certain_or_hopeless(records, wrong, percent, standing):
    misses = Misses(records=records, wrong=wrong)
    points = [CurvePoint(records=size, error=0.1, noise=0.1, misses=misses) for size in (15, 30)]

    judged = readiness.judge(Right(target="grade", percent=percent), LearningCurve(points=points))

    assert judged.standing == standing


def test_goals_on_levels_are_judged_at_once_and_say_how_to_act(site, admin):
    def by_a(case, draw):
        return "poor" if case["a"] + draw.gauss(0, 0.7) < 2 else "good"

    book = trained_on(site, graded_rows(200, by_a))
    analyse_here(book)

    page = words(admin.submit(ENOUGH, FIND_POOR | {"false_alarm_percent": 50}))
    assert "Your goal is met" in page
    assert re.search(r'missing "poor" should cost about \d', page)
    assert "log loss" not in page

    assert "too few cases" in words(admin.submit(ENOUGH, FIND_POOR | {"level": "fair"}))

    page = words(admin.submit(ENOUGH, {"kind": "right", "target": "grade", "percent": 80}))
    assert "Your goal is met Your goal: grade right 8 times in 10." in page
    assert not viewed(book, enough.view).measuring


def test_a_flat_model_stops_saying_provisional_but_still_says_that_it_is_weak(site, admin):
    rows = graded_rows(300, lambda case, draw: draw.choice(["poor", "good"]))
    book = trained_on(site, rows)
    case = {"a": 1, "b": 2, "c": 3, "d": 4}

    def said():
        return [
            words(admin.submit("/books/soil/ask", {f"value:{key}": case[key] for key in case})),
            admin.submit("/books/soil/ask/file", files={"file": ("a", b"a,b,c,d\n1,2,3,4")}).text,
        ]

    assert all("is provisional" in text for text in said())

    analyse_here(book)
    assert not any("is provisional" in text for text in said())
    assert all("is weak" in text for text in said())
    assert book.admin.call("POST", "/answers", {"values": case})["provisional"] is True

    checks.refresh(site.db, book.row().id)
    headline = admin.read("/books/soil/progress")
    assert "more records show no sign of helping" in headline
    assert "to a full model" not in headline
    assert "Set a goal" in headline
    assert '"d" is empty in' in headline

    view = viewed(book, enough.view)
    steep = [CurvePoint(records=size, error=size**-0.5, noise=0.02) for size in (30, 60, 120, 240)]
    still_learning = replace(view.measured, curve=LearningCurve(points=steep))
    just_short_of_k = replace(view, measured=still_learning, k_dense=310)
    assert just_short_of_k.gain < 0.05
    assert not just_short_of_k.leads

    assert train_here(book)["to_follow"] == ["learning_curve"]
    assert not any("is provisional" in text for text in said())


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        (FIND_POOR | {"level": "awful"}, 'has no level "awful"'),
        (FIND_POOR | {"target": "yield"}, "about the first target"),
        (FIND_POOR | {"percent": 100}, "99"),
        ({"kind": "within", "target": "grade", "amount": 2}, "is not a number"),
    ],
)
def test_a_goal_that_does_not_suit_the_book_is_refused(site, admin, goal, cause):
    book = site.create_book(targets=[GRADE])

    refused = admin.submit(ENOUGH, goal)

    assert refused.status_code == 422
    assert cause in words(refused)
    assert book.row().policy.goal is None


@pytest.mark.parametrize(
    ("targets", "is_kept"),
    [
        ([GRADE | {"levels": [{"key": "poor", "title": "Bad"}, "good"]}], True),
        ([GRADE | {"levels": ["fair", "good"]}], False),
        ([*SOIL["targets"], GRADE], False),
    ],
)
def test_a_goal_lasts_as_long_as_its_target_is_first_and_has_its_level(site, targets, is_kept):
    book = site.create_book(targets=[GRADE])
    book.admin.call("PATCH", "/policy", {"goal": FIND_POOR})

    book.publish(targets=targets)

    assert (book.row().policy.goal is not None) == is_kept
