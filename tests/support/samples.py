"""Data to train on, and the quickest honest way to a served model."""

import csv
import math
import random
from importlib.resources import files
from unittest import mock

from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import runs
from taskbook.training import pipeline
from tests.support import jobs
from tests.support.sharing import equal_folds, train_once


def soil_rows(count, seed=0):
    """Yield rises with pH, and is 10 higher on clay. A straight line fits it."""
    draw = random.Random(seed)
    cases = [
        {"ph": round(draw.uniform(4, 9), 3), "kind": draw.choice(["clay", "sand"])}
        for _ in range(count)
    ]
    bonus = {"clay": 10, "sand": 0}
    return [
        (case, {"yield": 6 * case["ph"] + bonus[case["kind"]] + draw.gauss(0, 1)}) for case in cases
    ]


def wavy_yield(ph, kind):
    """It rises and falls with pH, twice as far on clay. No straight line can follow it."""
    swing = 20 if kind == "clay" else 10
    return 50 + swing * math.sin(3 * ph)


def wavy_rows(count, seed=0):
    """Return the cases of `soil_rows`, with yields that only the network can learn."""
    draw = random.Random(f"noise {seed}")
    return [
        (case, {"yield": wavy_yield(**case) + draw.gauss(0, 1)})
        for case, _ in soil_rows(count, seed)
    ]


def demo_table(name):
    text = (files("taskbook.demo") / "data" / f"{name}.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


def train_here(book, **request):
    """Do a whole run in this process, with the product's own settings, and return its summary.

    Training is repeatable, so a run that an earlier test has done is given that test's result.
    """
    book.admin.call("POST", "/runs", request)
    with mock.patch.object(pipeline, "train", train_once):
        jobs.do_ready(book.site.db, Lane.TRAINING)
    return book.runs()[0]


def analyse_here(book):
    """Do in this process the analyses that follow the finished runs."""
    with equal_folds():
        jobs.do_ready(book.site.db, Lane.FOLLOW_UP)


def serve_wavy_model(book):
    """Give an empty soil book 200 of `wavy_rows`, and the network that is trained on them."""
    book.fill(wavy_rows(200))
    return train_here(book)


def report_of(book, run):
    """Return the stored report of a run, given its summary."""
    with book.site.db.read() as tx:
        return runs.report_of(runs.get(tx, book.row(), run["id"]))
