"""What an answer costs, and how close sampled contributions come to exact ones."""

import time

import numpy as np
from pydantic_core import to_json

from benchmarks import peers, tables
from benchmarks.common import fresh_site, print_table, seconds
from taskbook.methods import shapley
from taskbook.model import coding
from taskbook.services.answers.batches import CaseTable
from taskbook.services.runs import serving
from taskbook.sheets import table
from taskbook.training import pipeline
from taskbook.training.learners.ensemble import Ensemble
from tests.support.files import load
from tests.support.samples import demo_table, train_here


def concrete():
    """Time one answer through the API, and 100,000 in this process."""
    rows = demo_table("concrete")
    data = "\n".join(",".join(line) for line in [rows[0], *(row.values() for row in rows)])
    with fresh_site() as site:
        book = load(site, data)
        train_here(book)
        case = {"values": {key: float(text) for key, text in list(rows[0].items())[:-1]}}
        floor = seconds(lambda: book.admin.get(f"{site.url}/healthz").raise_for_status(), 300)
        answering = seconds(lambda: book.admin.call("POST", "/answers", case), 300)
        with site.db.read() as tx:
            served = serving.served(tx, book.row())
    print_table(
        ["One explained answer, ms", "/healthz, ms", "Ratio"],
        [[1000 * answering, 1000 * floor, answering / floor]],
    )

    train = tables.load(tables.TUNED[0])
    many = train[np.arange(100_000) % len(train)]
    catboost = peers.fit("CatBoost", train, 0)
    cases = [coding.values(train.spec.columns, row) for row in many.x]
    works = (
        lambda: served.bundle.model.predict(many.x),
        lambda: served.answer(cases, explain=False),
        lambda: catboost(many),
    )
    print_table(
        ["100,000 rows: the model, s", "With intervals and warnings, s", "CatBoost's predict, s"],
        [[seconds(work, 3) for work in works]],
    )


def wide_rows(count=2000, parameters=50):
    """Time what `ask --json` does once it has started, on a made-up book."""
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, (count, parameters)).round(2)
    y = 3 * np.sin(x[:, 0]) + x[:, 1] * x[:, 2] / 10 + random.normal(size=count)
    header = ",".join([*(f"p{place}" for place in range(parameters)), "result"])
    lines = [header, *(",".join(map(str, row)) for row in np.column_stack([x, y]))]
    with fresh_site() as site:
        book = load(site, "\n".join(lines[:501]))
        train_here(book)
        with site.db.read() as tx:
            served = serving.served(tx, book.row())
        started = time.thread_time()
        cases = CaseTable(site.db, served, table.read("\n".join(lines).encode()))
        times = [
            time.thread_time() - started
            for answer, _ in cases.explained()
            if to_json(answer.to_document())
        ]
    print_table(
        [f"{count:,} rows of {parameters} parameters: the first, CPU s", "Each explained, CPU ms"],
        [[times[0], 1000 * times[-1] / count]],
    )


def sampled_contributions():
    """The credit table has 13 parameters, so the product samples. Exact is still affordable."""
    train, test = tables.split(tables.TUNED[4], 0)
    model = Ensemble().fit(train).model
    typical = np.round(np.nanmedian(train.x, axis=0))
    n = train.spec.n
    errors = []
    for case in test.x[:30]:
        sampled, exact = (
            shares @ model.predict(np.where(masks, case, typical))[:, 0]
            for masks, shares in (shapley.coalitions(n), shapley.all_coalitions(n))
        )
        errors.append(np.abs(sampled - exact).sum() / np.abs(exact).sum())
    print(f"Sampled contributions are off by {np.mean(errors):.1%} of their total size.")


if __name__ == "__main__":
    with pipeline.on_one_thread():
        concrete()
        wide_rows()
        sampled_contributions()
