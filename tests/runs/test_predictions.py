from unittest import mock

import pytest

from taskbook.services.jobs import leases, queue
from taskbook.services.jobs.registry import Lane
from taskbook.services.records import listing
from taskbook.services.records.filtering import Sight
from taskbook.services.records.queries import TableQuery
from taskbook.services.runs import attempts
from taskbook.tables import Prediction, PredictionSet
from tests.support import jobs
from tests.support.samples import soil_rows, train_here


def shown_runs(book):
    with book.site.db.read() as tx:
        query = TableQuery(sort="error")
        rows, _ = listing.page(tx, Sight(book.row()), query)
    return [prediction.run_id for row in rows for prediction in row.predictions.values()]


def test_the_table_shows_one_finished_runs_predictions_whatever_becomes_of_the_next(site, book):
    book.fill(soil_rows(30))
    train_here(book)
    assert shown_runs(book) == [1] * 30

    with mock.patch.object(attempts, "_finish", side_effect=SystemExit), pytest.raises(SystemExit):
        train_here(book)
    assert set(site.rows(Prediction.run_id)) == {1, 2}
    assert shown_runs(book) == [1] * 30

    jobs.let_leases_lapse(site.db)
    with site.db.write() as tx:
        leases.reclaim_lapsed(tx, Lane.TRAINING)
    train_here(book)
    assert shown_runs(book) == [2] * 30

    queue.add_due(site.db)
    jobs.do_ready(site.db, Lane.ANALYSIS)
    assert site.rows(Prediction.run_id) == [2] * 30
    assert site.rows(PredictionSet.run_id) == [2]
