"""Works out what the serving model has learnt, from its bundle and its frozen records."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from sqlalchemy.orm import Session

from taskbook.db import Database, incidental
from taskbook.model.dataset import Dataset
from taskbook.model.network import Model
from taskbook.model.report import LearnerName, Report
from taskbook.services.datasets import datasets
from taskbook.services.insights.learnt import curves, judging, notes, words
from taskbook.services.insights.learnt.curves import Traced
from taskbook.services.insights.learnt.finding import RuleFinder
from taskbook.services.insights.learnt.judging import Sized, Yardstick
from taskbook.services.insights.learnt.report import Learnt, TargetLessons
from taskbook.services.insights.learnt.words import Word
from taskbook.services.jobs import analyses, queue
from taskbook.services.jobs.analyses import Latest
from taskbook.services.runs import serving
from taskbook.spec import Values
from taskbook.tables import Book, Run

MOST_ROWS_FOR_CURVES = 20_000
MOST_EFFECTS = 8


def of_serving(tx: Session, book: Book) -> Learnt | None:
    """Return the stored result, if it is that of the model that serves now."""
    learnt = analyses.read(tx, book, Learnt)
    return learnt if learnt and learnt.run == serving.run_id(tx, book) else None


def want(db: Database, book: Book) -> Latest[Learnt]:
    """Return what the serving model has learnt. If that is not known yet, ask a worker for it.

    A run never changes, so no other change of the book makes the result stale.
    """
    with db.read() as tx:
        latest = analyses.latest(tx, book, Learnt)
        if learnt := of_serving(tx, book):
            return replace(latest, result=learnt, failure=None, outdated=False)
        is_pending = queue.is_pending(tx, Learnt.kind, book.id)
    if latest.failure:
        analyses.want(db, book, Learnt)  # It rests before it is tried again.
    elif not is_pending:
        with incidental(), db.write() as tx:
            queue.add(tx, Learnt.kind, book.id)
    return replace(latest, result=None, outdated=True)


@analyses.register(Learnt)
def refresh(db: Database, book_id: int) -> None:
    analyses.refresh(db, book_id, _compute)


def _compute(tx: Session, book: Book) -> Learnt:
    served = serving.find(tx, book)
    if served is None or not served.bundle.answers_cases:
        return Learnt(run=served.run_id if served else None)
    report = Report.model_validate(tx.get_one(Run, served.run_id).report)
    data = datasets.frozen(tx, served.run_id)
    return study(served.run_id, served.bundle.model, data, report, words.written(tx, data))


def study(
    run_id: int, model: Model, data: Dataset, report: Report, records: Mapping[int, Values]
) -> Learnt:
    """Return the effects and rules of each target.

    Every name comes from the dataset and every word from the `records`, which an erasure cleans at
    once. None comes from the model.
    """
    spec = data.spec
    names = spec.distinct_names
    sample = _sample_for_curves(data, report)
    traced = curves.trace(model, sample) if len(sample) else []
    by_note = words.trace(model, sample, records)
    finder = RuleFinder.of(data)
    targets = {}
    for head in data.heads:
        score = report.scores.get(head.target.key)
        beats_guessing = score is not None and score.error < score.by_learner[LearnerName.BASELINE]
        effects = []
        in_doubt = False
        if score and beats_guessing and sample.scorable[:, head.position].any():
            yardstick = judging.measure(model, sample, head, score, len(traced) + len(by_note))
            found = _clear_effects(sample, traced, by_note, yardstick)
            if in_doubt := yardstick.understates(found):
                found = _clear_effects(sample, traced, by_note, yardstick.for_a_case_in_doubt())
            effects = [effect for _, effect in sorted(found, key=lambda sized: -sized.size)]
        with_effect = {effect.parameter for effect in effects}
        photos = [key for key in _photos_in_use(data, report) if beats_guessing]
        with_effect.update(photos)
        targets[head.target.key] = TargetLessons(
            title=head.target.name,
            unit=judging.unit_of(head),
            beats_guessing=beats_guessing,
            in_doubt=in_doubt,
            effects=effects[:MOST_EFFECTS],
            smaller=[effect.title for effect in effects[MOST_EFFECTS:]],
            little_effect=[name for key, name in names.items() if key not in with_effect],
            photos=[names[key] for key in photos],
            rules=finder.rules(head),
        )
    return Learnt(run=run_id, targets=targets)


def _photos_in_use(data: Dataset, report: Report) -> list[str]:
    """Return the keys of the photos without which the run's error on unseen records rose."""
    keys = (parameter.key for parameter in data.spec.photo_parameters)
    return [key for key in keys if data.spec.distinct_names[key] not in report.significance.spare]


def _clear_effects(
    data: Dataset, traced: list[Traced], by_note: Mapping[str, list[Word]], yardstick: Yardstick
) -> list[Sized]:
    of_notes = (notes.clear_effect(data.spec, key, by_note[key], yardstick) for key in by_note)
    return [*curves.clear_effects(data, traced, yardstick), *filter(None, of_notes)]


def _sample_for_curves(data: Dataset, report: Report) -> Dataset:
    """Return some of the rows in a random order, without the verdicts that the run left out."""
    sample = data[np.random.default_rng(0).permutation(len(data))[:MOST_ROWS_FOR_CURVES]]
    outliers = [report.outliers.get(target.key, []) for target in data.spec.targets]
    is_outlier = np.column_stack([np.isin(sample.record_id, ids) for ids in outliers])
    return replace(sample, scorable=sample.scorable & ~is_outlier)
