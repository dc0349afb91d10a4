"""Everything that the worker does by the clock. To add a tick, add a line to a table here.

Each must be safe to repeat. One that runs every few seconds must not loop over the books.
"""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count

from taskbook import clock
from taskbook.db import Database
from taskbook.services.admin import rewinding
from taskbook.services.admin.erasure import scrubbing
from taskbook.services.answers import held_photos
from taskbook.services.events import ledger_file
from taskbook.services.jobs import queue, workers
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import handover, photo_reading
from taskbook.worker import checks, housekeeping
from taskbook.worker.dispatch import Dispatcher
from taskbook.worker.watching import Check, Watch

Tick = Callable[[], None]

LANE_SECONDS = 0.5
AWAITED_SECONDS = 0.1

# Each with the seconds between its runs.
OF_THE_SERVER: list[tuple[Callable[[Database], None], float]] = [
    (queue.add_due, 5),
    (scrubbing.scrub, 3),
    (ledger_file.keep_up, 2),
    (housekeeping.forget_deleted_models, 5),
    (held_photos.sweep, 60),
    (photo_reading.sweep, 60),
    (rewinding.pull_back, 600),
]
# Each with the seconds within which it notices that a book has changed.
OF_EACH_BOOK: list[tuple[Check, float]] = [
    (checks.read_photos, 1),
    (checks.refresh_tally, 5),
    (checks.start_due_run, 2),
    (checks.route_records, 2),
    (checks.retrain_old_model, 3),
    (checks.refresh_outlook, 3),
    (checks.match_facts, 10),
    (checks.sum_up_blocks, 3),
    (checks.convert_values, 10),
    (housekeeping.retire_models, 2),
    (housekeeping.sweep_asked_features, 600),
]


def every(db: Database, dispatchers: Mapping[Lane, Dispatcher]) -> list[tuple[Tick, float]]:
    """Return each tick of a new worker, with the seconds between its runs."""
    training = dispatchers[Lane.TRAINING]
    photos = dispatchers[Lane.PHOTOS]
    others = [dispatcher for dispatcher in dispatchers.values() if dispatcher is not photos]
    watches = {check: Watch(db, check) for check, _ in OF_EACH_BOOK}

    def report() -> None:
        workers.report(db, training.executor.place, training.trouble)

    def vouch_for_routing() -> None:
        handover.note_life(db, except_in=watches[checks.route_records].failing)

    return [
        *((dispatcher.tick, LANE_SECONDS) for dispatcher in others),
        (_quicker_when_awaited(photos), AWAITED_SECONDS),
        (report, workers.REPORT_SECONDS),
        (vouch_for_routing, handover.NOTE_LIFE_EVERY.total_seconds()),
        (partial(housekeeping.sweep_uploads, db, clock.now()), 60),
        *((partial(tick, db), seconds) for tick, seconds in OF_THE_SERVER),
        *((watches[check], seconds) for check, seconds in OF_EACH_BOOK),
    ]


def _quicker_when_awaited(dispatcher: Dispatcher) -> Tick:
    """Return a tick that can come often, and acts more often than others only when that matters."""
    calls = count()

    def tick() -> None:
        is_its_turn = next(calls) % round(LANE_SECONDS / AWAITED_SECONDS) == 0
        if is_its_turn or dispatcher.executor.is_awaited:
            dispatcher.tick()

    return tick
