"""Setting a series up, and keeping its facts equal to the later readings."""

import numpy as np
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from taskbook.db import Database, slices
from taskbook.errors import Invalid
from taskbook.methods import filters, windows
from taskbook.methods.filters import Proposal
from taskbook.services import audit, books, drafts
from taskbook.services.audit import Actor
from taskbook.services.imports import facts
from taskbook.services.imports.facts import Fact
from taskbook.services.panel import verdicts
from taskbook.services.series import examples, readings
from taskbook.services.series.readings import Line
from taskbook.spec import Number, Spec
from taskbook.spec.book import MAX_TARGETS
from taskbook.spec.series import Series
from taskbook.tables import Book, Label, Record, Source, Verdict


def propose(tx: Session, book: Book, parameter: str) -> Series:
    step = readings.usual_step(tx, book)
    period = readings.STEPS[step][2]
    series = Series(
        parameter=parameter,
        step=step,
        period=period,
        window=max(period + 1, 6),
        ahead=min(max(period, 3), 12),
    )
    return series.model_copy(
        update={"filter": propose_filter(readings.load(tx, book, series), series).name}
    )


def propose_filter(lines: list[Line], series: Series) -> Proposal:
    """It looks at the longest line, without the newest fifth, which will score the model."""
    longest = max((line.values for line in lines), key=len, default=np.empty(0))
    return filters.propose(windows.carried_forward(longest[: len(longest) * 4 // 5]), series.period)


def set_up(tx: Session, actor: Actor, book: Book, series: Series) -> None:
    """The book gains a first target for the later readings, which no expert is asked about."""
    book = books.locked(tx, book)
    reading = book.spec.entered.get(series.parameter)
    if not isinstance(reading, Number):
        raise Invalid("Only a parameter that is a number can be forecast.")
    if series.reading(book.spec) is None:
        others = [target for target in book.spec.targets if target.key != series.target]
        targets = [series.target_for(reading), *others][:MAX_TARGETS]
        drafts.add_version(tx, actor, book, Spec(**book.spec.groups | {"targets": targets}))
    fact_targets = list(dict.fromkeys([*book.policy.fact_targets, series.target]))
    books.set_policy(tx, actor, book, {"series": series, "fact_targets": fact_targets})


def state_facts(db: Database, book_id: int) -> None:
    """Give the record that ends each window its later reading, and take back any outdated."""
    with db.read() as tx:
        book = tx.get_one(Book, book_id)
        if (series := book.series) is None:
            return
        wanted: dict[int, float] = {}
        for line in readings.load(tx, book, series):
            found = examples.cut(line, series)
            later = zip(found.ends.tolist(), found.future[:, -1].tolist(), strict=True)
            wanted |= {line.records[end][0]: value for end, value in later if not np.isnan(value)}
        own = (
            (Record.book_id == book.id)
            & (Verdict.target == series.target)
            & (Verdict.source == Source.FACT)
        )
        stated = dict(
            tx.execute(select(Verdict.record_id, Verdict.value).join(Record).where(own)).all()
        )
    changed = [id_ for id_ in wanted.keys() | stated.keys() if wanted.get(id_) != stated.get(id_)]
    for ids in slices(sorted(changed), 2000):
        with db.write() as tx:
            verdicts.lock(tx, ids)
            tx.execute(
                update(Label)
                .where(Label.record_id.in_(ids), Label.target == series.target)
                .values(retracted=True)
            )
            verdicts.settle(tx, book, ids)
            facts.add(
                tx,
                book,
                [Fact(id_, series.target, wanted[id_], None, None) for id_ in ids if id_ in wanted],
            )
            audit.log(tx, None, "later readings stated", book.id, count=len(ids))
