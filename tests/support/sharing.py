"""Training is repeatable, so all the processes of one test run do equal work only once."""

import fcntl
import hashlib
import pickle
from dataclasses import dataclass
from unittest import mock

from taskbook.training import pipeline
from taskbook.training.learners.distilled import Distilled
from taskbook.training.strategies import Strategy

_really_train, _really_fit = pipeline.train, Strategy.fit
# `conftest.py` sets these. The second is None unless a worker's children may share too.
folder = None
folder_of_children = None


def train_once(data, config, *callbacks):
    """Like `pipeline.train`, but equal runs share one result, and others their equal folds."""
    bundles = [config.start, config.scoring_start]
    parts = [config.recipe, config.challengers, config.provisional, config.cycle_seconds]
    if rival := config.rival:
        bundles += [rival.bundle, rival.scorer]
        parts += [data.record_id.tobytes(), rival.recipe, rival.winner]
    key = ["run", *_contents(data), *parts, *map(_stored, bundles)]
    with equal_folds():
        return _once(key, lambda: _really_train(data, config, *callbacks))


def equal_folds():
    """Return a context in which the default network is fitted only once on any fold."""
    return mock.patch.object(Strategy, "fit", _fit_once)


def share_every_training(shared_folder):
    """Share for as long as this process lives. A run that is shared reports no progress."""
    global folder, folder_of_children
    folder = folder_of_children = shared_folder
    pipeline.train, Strategy.fit = train_once, _fit_once


@dataclass(frozen=True)
class _FittedOnce:
    learner: Distilled

    def fit(self, data, callback):
        key = ["fit", self.learner, *_contents(data)]
        return _once(key, lambda: self.learner.fit(data, callback))


def _fit_once(strategy, learner, data, callback):
    is_default = type(learner) is Distilled
    return _really_fit(strategy, _FittedOnce(learner) if is_default else learner, data, callback)


def _once(key, compute):
    """Return a copy of the result under this key. Wait for a process that is computing it."""
    if folder is None:  # A benchmark, or the making of a fixture.
        return compute()
    kept = folder / hashlib.sha256(repr(key).encode()).hexdigest()
    with kept.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kept.exists():
            unfinished = kept.with_suffix(".unfinished")
            unfinished.write_bytes(pickle.dumps(compute()))
            unfinished.replace(kept)
    return pickle.loads(kept.read_bytes())


def _contents(data):
    """Return all that a fit depends on."""
    days = data.time // 86_400
    times = data.time if data.split_rule.forward else days - days.min()
    arrays = [data.x, data.y, data.weight, data.scorable, data.group, times]
    arrays += [array for array in (data.scale, data.unscaled_y) if array is not None]
    # A target with no warp is learnt as one whose warp is "none".
    header = [data.header.model_dump_json(exclude={"warps"}), *map(data.warp, data.heads)]
    return [*header, *(_digest(array.tobytes()) for array in arrays)]


def _stored(bundle):
    return bundle and _digest(bundle.to_bytes())


def _digest(data):
    return hashlib.sha256(data).hexdigest()
