"""Puts a long queue in order, so that the labels that teach the most come first."""

from dataclasses import replace

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.methods import distance, selection
from taskbook.model import coding
from taskbook.model.network import Model
from taskbook.services.books import kept
from taskbook.services.insights import photo_ordering
from taskbook.services.jobs import analyses
from taskbook.services.labels.order import Order, OrderingMethod
from taskbook.services.records import frames
from taskbook.services.runs import serving
from taskbook.tables import Book, Record

ORDERED = 300
# Of the waiting records, and of the settled ones.
CONSIDERED = 5000


def way_for(book: Book, model: Model | None) -> OrderingMethod:
    """Return how to order the queue. Doubt needs a model whose first target has levels."""
    can_doubt = model is not None and model.can_doubt
    match book.policy.order:
        case "default":
            return "doubt" if can_doubt else "random"
        case "useful":
            return "doubt" if can_doubt else "coverage"
        case chosen:
            return chosen


@analyses.register(Order)
def refresh(db: Database, book_id: int) -> None:
    analyses.refresh(db, book_id, compute)


def compute(tx: Session, book: Book) -> Order:
    if book.spec.photo_parameters and book.policy.order in ("default", "useful"):
        return photo_ordering.compute(tx, book, ORDERED)
    model = serving.current_model(tx, book)
    way = way_for(book, model)
    if way == "oldest" or not book.spec.parameters:
        return Order(way="oldest", record_ids=[])
    frame = frames.load(tx, book)
    frame = replace(frame, x=coding.without_inapplicable(book.spec, frame.x))
    is_settled = ~np.isnan(frame.y[:, 0])
    is_kept = np.isin(frame.ids, tx.scalars(select(Record.id).where(kept.by_model(book))).all())
    waiting = frame.sample(CONSIDERED, ~is_settled & ~is_kept)
    if way == "random":
        shuffled = np.random.default_rng(book.id).permutation(waiting)
        return Order(way=way, record_ids=frame.ids[shuffled[:ORDERED]].tolist())

    rows = np.concatenate([waiting, frame.sample(CONSIDERED, is_settled)])
    points = distance.embed(frame.scaled[rows], frame.nominal)
    waiting_points, settled_points = np.split(points, [len(waiting)])
    doubts = model.doubt(frame.x[waiting]) if model and way == "doubt" else None
    is_test = frames.test_mask(tx, book, frame.ids[waiting])
    chosen = selection.labelling_order(waiting_points, settled_points, is_test, ORDERED, doubts)
    return Order(way=way, record_ids=frame.ids[waiting[chosen]].tolist())
