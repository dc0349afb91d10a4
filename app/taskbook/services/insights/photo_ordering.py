"""Puts the queue of a book that learns from photos in order, with no need of a trained model."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.methods import distance, photo_order
from taskbook.methods.arrays import Floats
from taskbook.model import coding
from taskbook.services.books import kept, usable
from taskbook.services.labels.order import Order
from taskbook.services.records import frames, photo_features
from taskbook.spec import Spec
from taskbook.tables import Book, Record, Revision, Source, Verdict

# Of the waiting records, and of the settled ones.
CONSIDERED = 2000


def compute(tx: Session, book: Book, count: int) -> Order:
    """Return up to `count` records to label first. One whose photo is not yet read is left out."""
    spec = book.spec
    target = spec.targets[0]
    its_verdict = (Verdict.record_id == Record.id) & (Verdict.target == target.key)
    # UUIDs are random, so the first of them are a fair sample.
    sample = (
        select(Record.id, Revision.values, Verdict.value)
        .join_from(Record, Revision, usable.CURRENT_REVISION)
        .outerjoin(Verdict, its_verdict & (Verdict.source != Source.RULE))
        .where(usable.in_sample(book))
        .order_by(Record.uuid)
        .limit(CONSIDERED)
    )
    rows = [
        *tx.execute(sample.where(Verdict.record_id.is_(None), ~kept.by_model(book))),
        *tx.execute(sample.where(Verdict.record_id.is_not(None))),
    ]
    cases = photo_features.attach(tx, book.id, spec, [values for _, values, _ in rows])
    ready = [at for at, case in enumerate(cases) if photo_features.is_ready(spec, case)]
    ids = np.array([rows[at].id for at in ready], int)
    codes = target.to_columns([rows[at].value for at in ready])[:, 0]
    is_waiting = np.isnan(codes)
    if not is_waiting.any():
        return Order(way="coverage", record_ids=[])

    points = _points(spec, coding.cases(spec, (cases[at] for at in ready)))
    levels = codes[~is_waiting] if target.options else None
    is_test = frames.test_mask(tx, book, ids[is_waiting])
    chosen = photo_order.labelling_order(
        points[is_waiting], points[~is_waiting], levels, is_test, count
    )
    way = "doubt" if photo_order.can_doubt(levels) else "coverage"
    return Order(way=way, record_ids=ids[is_waiting][chosen].tolist())


def _points(spec: Spec, x: Floats) -> Floats:
    """Return coded cases as points, in which the other parameters together weigh as one photo."""
    photos = [photo_order.points_of(x[:, columns]) for columns in coding.photo_columns(spec)]
    others = distance.embed(coding.scaled(spec, x), coding.nominal(spec))
    spread = np.sqrt(others.var(axis=0).sum())
    return np.hstack([*photos, (others - others.mean(axis=0)) / (spread or 1)])
