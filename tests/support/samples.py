"""Data to train on, and the quickest honest way to a served model."""

import csv
import random
from importlib.resources import files

from taskbook.services import attempts
from taskbook.worker import job
from taskbook.worker.heartbeat import Heartbeat


def soil_rows(count, seed=0):
    """Yield rises with pH, and is 10 higher on clay."""
    draw = random.Random(seed)
    cases = [
        {"ph": round(draw.uniform(4, 9), 3), "kind": draw.choice(["clay", "sand"])}
        for _ in range(count)
    ]
    return [
        (case, {"yield": 6 * case["ph"] + 10 * (case["kind"] == "clay") + draw.gauss(0, 1)})
        for case in cases
    ]


def demo_table(name):
    text = (files("taskbook.demo") / "data" / f"{name}.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


def train_here(book, **request):
    """Do a run in this process, which has torch loaded already."""
    db, run = book.site.db, book.admin.call("POST", "/runs", request)
    with db.write() as tx:
        attempt = attempts.begin(tx, run["id"])
    with Heartbeat(db, attempt) as heartbeat:
        job.perform(db, attempt, heartbeat)
    return book.runs()[0]
