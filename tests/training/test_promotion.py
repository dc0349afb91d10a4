import numpy as np
import pytest

from taskbook.model.dataset import Dataset, Example
from taskbook.spec import Spec
from taskbook.training import held_out, insight
from tests.support.samples import soil_rows, train_here
from tests.support.site import GRADE, SOIL
from tests.training.test_model import SPEC, dataset, wavy_rows

PH, KIND = SOIL["parameters"]
POOR = {"recipe": "kolmogorov", "teacher": "scan"}


def serving(book):
    return book.admin.read("/runs")["serving"]


@pytest.mark.sqlite_only
def test_a_clearly_worse_run_is_held_back_and_an_admin_can_roll_and_pin(site, book):
    admin = site.visitor("admin")
    book.fill(wavy_rows(200))
    good, poor = train_here(book, fully=True)["id"], train_here(book, **POOR)["id"]
    assert serving(book) == good
    assert "clearly worse" in admin.read(f"/books/soil/training/model?run={poor}")

    admin.submit(f"/books/soil/training/{poor}/serve", pinned="true")
    train_here(book)
    assert serving(book) == poor

    admin.submit(f"/books/soil/training/{poor}/serve", pinned="false")
    assert train_here(book)["id"] == serving(book)


@pytest.mark.sqlite_only
def test_the_linear_model_serves_where_it_is_better(site, book):
    book.fill(soil_rows(200))

    run = train_here(book, **POOR)

    assert run["held_out_error"] < 1.3
    assert "The linear model did better" in site.visitor("admin").read("/books/soil/training/model")


@pytest.mark.sqlite_only
def test_a_diverged_run_never_serves(book, monkeypatch):
    book.fill(soil_rows(200))
    first = train_here(book)
    monkeypatch.setattr(
        "taskbook.training.classic.Wiring.random", lambda self: np.full(sum(self.sizes), np.nan)
    )

    run = train_here(book, **POOR)

    assert (run["status"], "diverged" in run["failure"]) == ("failed", True)
    assert serving(book) == first["id"]


@pytest.mark.sqlite_only
def test_a_leak_is_flagged_in_every_answer_and_a_useless_parameter_could_go(site):
    book = site.create_book(parameters=[PH | {"key": "noise"}, PH | {"key": "weighed", "max": 200}])
    noise = [case["ph"] for case, _ in soil_rows(200, seed=9)]
    book.fill(
        [
            ({"noise": x, "weighed": 2 * y["yield"]}, y)
            for x, (_, y) in zip(noise, soil_rows(200), strict=True)
        ]
    )
    train_here(book)

    answer = book.admin.call("POST", "/answers", {"values": {"noise": 5, "weighed": 80}})

    assert '"weighed" all but gives "yield" away' in answer["warnings"][0]
    page = site.visitor("admin").read("/books/soil/training/model")
    assert "hardly uses noise. Without it, K would fall from 75 to 15" in page


def test_a_level_that_renames_the_target_leaks_but_a_strong_cause_does_not():
    spec = Spec(parameters=SOIL["parameters"], targets=[GRADE])
    rows = [
        (case, {"grade": "good" if case["kind"] == "clay" else "poor"}) for case, _ in soil_rows(60)
    ]

    assert [text.split('"')[1] for text in insight.leaks(dataset(rows, spec))] == ["kind"]
    assert list(insight.leaks(dataset(soil_rows(200)))) == []


def test_a_forward_split_scores_on_the_newest_records_and_keeps_subjects_apart():
    examples = (
        Example(*row, subject=f"plot {at // 7}", time=-at) for at, row in enumerate(soil_rows(100))
    )

    [(train, test)] = held_out.splits(Dataset.of(SPEC, examples, forward=True))

    assert np.flatnonzero(test).tolist() == list(range(20))
    assert np.flatnonzero(train).tolist() == list(range(21, 100))
