"""A stand-in for the photo encoder, with which the worker's side runs in the test's process."""

import hashlib
from contextlib import contextmanager
from threading import Event, Thread

import numpy as np

from taskbook.messages.jobs import OwnMachine
from taskbook.services.jobs import workers
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import encoding, photo_reading
from taskbook.spec.pictures import FEATURES
from taskbook.worker import checks
from taskbook.worker.watching import Watch
from tests.support import jobs, photos

KNOWN_NUMBERS = 80


class StandIn:
    """Gives `photos` their made-up features, and lists in `seen` the digests that it was given."""

    def __init__(self):
        self.seen = []
        self.before_each = lambda: None
        self._drawn = {
            photos.digest(kind, number): (kind, number)
            for kind in photos.KINDS
            for number in range(KNOWN_NUMBERS)
        }

    def read(self, jpeg, directions):
        self.before_each()
        self.seen.append(digest := hashlib.sha256(jpeg).hexdigest())
        drawn = self._drawn.get(digest)
        features = photos.features(*drawn) if drawn else np.ones(FEATURES)
        return features, np.ones((len(directions), 3, 4)) * directions[:, :1, None]


def stand_in(monkeypatch):
    encoder = StandIn()
    monkeypatch.setattr(encoding, "_loaded", encoder)
    monkeypatch.setattr(encoding, "unload", lambda: None)
    # A test's own worker may be slow to start.
    monkeypatch.setattr(photo_reading, "LONGEST_UNCLAIMED_SECONDS", 60)
    return encoder


def work(db):
    """Do what a worker would about photos, until nothing is due."""
    Watch(db, checks.read_photos)()
    jobs.do_ready(db, Lane.PHOTOS)


def seem_alive(db):
    workers.report(db, OwnMachine(slots=1), None)


@contextmanager
def working(db):
    """Be a worker that only reads photos, on a thread."""
    stopped = Event()

    def keep_working():
        while not stopped.wait(0.02):
            work(db)

    seem_alive(db)
    thread = Thread(target=keep_working)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
