"""Asking for a run by another recipe."""

import json
import re

import pytest

from taskbook.model.recipe import TIMED_RECIPES
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import overview
from taskbook.training.learners import thorough
from taskbook.web.charts.comparison import comparison
from tests.support import jobs
from tests.support.models import PH
from tests.support.samples import soil_rows, train_here

pytestmark = pytest.mark.sqlite_only

RECIPES = "/books/soil/training/recipes"
STEEPEST = {"recipe": "kolmogorov", "teacher": "steepest"}


def test_a_resumed_run_starts_where_the_last_one_ended(site, book):
    book.fill(soil_rows(200))
    first = train_here(book, **STEEPEST)

    second = train_here(book, **STEEPEST, resume=True)

    assert second["curve"]["e0"] < 0.3 * first["curve"]["e0"]
    assert "steepest descent, resumed" in site.visitor("admin").read("/books/soil/training/compare")


def test_there_is_nothing_to_resume_before_a_first_run(book):
    book.fill(soil_rows(20))

    assert book.admin.post("/runs", json=STEEPEST | {"resume": True}).status_code == 409


def test_a_run_cannot_resume_once_a_declared_range_has_changed(book):
    book.fill(soil_rows(200))
    train_here(book, **STEEPEST)
    [_, kind] = book.admin.read("")["parameters"]

    book.publish(parameters=[PH | {"max": 20}, kind])

    assert book.admin.post("/runs", json=STEEPEST | {"resume": True}).status_code == 409


def test_a_network_too_large_to_scan_is_refused_but_can_be_trained_otherwise(site):
    parameters = [PH | {"key": f"p{number}", "required": False} for number in range(10)]
    book = site.create_book(parameters=parameters)
    book.fill([({"p0": value}, {"yield": value}) for value in range(5)])

    by_scanning = book.admin.post("/runs", json={"recipe": "dense", "teacher": "scan"})
    by_gradient = book.admin.post("/runs", json={"recipe": "dense"})

    assert by_scanning.status_code == 413
    assert "each weight in turn" in by_scanning.text
    assert by_gradient.status_code == 202


def test_the_page_ignores_a_teacher_for_a_recipe_that_has_none(site, book):
    book.fill(soil_rows(20))

    site.visitor("admin").submit(RECIPES, recipe="thorough", teacher="scan", resume="True")

    [run] = book.runs()
    assert run["recipe"]["recipe"] == "thorough"
    assert run["recipe"]["teacher"] == "quasi-newton"


def test_a_thorough_run_says_if_it_had_time_only_for_the_default(site, book, monkeypatch):
    monkeypatch.setattr(thorough, "LEAST_EFFORT", float("inf"))
    book.fill(soil_rows(20))

    train_here(book, recipe="thorough")

    assert "too short for a thorough search" in site.visitor("admin").read("/books/soil/training")


def test_compared_runs_are_named_in_a_legend_and_timed_by_the_processor(site, book):
    book.fill(soil_rows(20))
    train_here(book, **STEEPEST)

    with site.db.read() as tx:
        chart = comparison(overview.compare(tx, book.row(), None).chosen)["scores"]

    assert [trace["name"] for trace in chart["traces"]] == ["Run 1"]
    assert "Processor seconds" in chart["x"]["title"]


def test_the_page_times_every_recipe(site, book):
    book.fill(soil_rows(20))
    admin = site.visitor("admin")
    admin.read(RECIPES)

    jobs.do_ready(site.db, Lane.ANALYSIS)

    page = admin.read(RECIPES)
    for recipe in TIMED_RECIPES:
        assert re.search(rf"{recipe.title} \d+ second", page), recipe.title


def test_the_command_trains_by_a_recipe_and_gives_its_estimate(book, taskbook):
    book.fill(soil_rows(200))

    printed = taskbook("train", "soil", "--recipe", "dense", "--teacher", "partan", "--json")

    run = json.loads(printed.stdout)
    assert run["status"] == "finished"
    assert run["recipe"]["teacher"] == "partan"
    # It has only one try, on a busy machine. `test_pipeline.py` has the closer bound.
    assert 0.1 < run["estimated_seconds"] / run["seconds"] < 10
