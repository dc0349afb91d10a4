"""The thorough recipe: tries structures until its time is up, and pools the best few."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from taskbook.methods.arrays import Floats
from taskbook.model.dataset import Dataset
from taskbook.model.network import Layer, Network
from taskbook.training.ensemble import Ensemble
from taskbook.training.held_out import HeldOut
from taskbook.training.problem import Fit, Watcher

POOLED = 4
CHOICES = {
    "width": (32, 64, 128),
    "dropout": (0.0, 0.1, 0.25),
    "decay": (0.2, 0.8, 2.0),
    "rate": (0.003, 0.007, 0.015),
    "ramp_gain": (0.0, 0.3, 1.0, 2.0),
}


@dataclass(frozen=True)
class Thorough:
    seconds: float

    def __call__(self, data: Dataset, watch: Watcher) -> Fit:
        """The search sees only the rows that it is given, so a score of it is still honest."""
        started = time.perf_counter()
        best: list[tuple[float, Fit]] = []
        for tried, structure in enumerate(_structures(), 1):
            fit = structure(data, watch)
            best = sorted([*best, (_loss(data, fit.out_of_fold), fit)], key=lambda one: one[0])[
                :POOLED
            ]
            if (time.perf_counter() - started) * (1 + 1 / tried) > self.seconds:
                break
        fits = [fit for _, fit in best]
        pools = [
            np.mean([fit.out_of_fold for fit in fits[:size]], axis=0)
            for size in range(1, len(fits) + 1)
        ]
        size = 1 + int(np.argmin([_loss(data, pool) for pool in pools]))
        network = _side_by_side([fit.model.network for fit in fits[:size]])
        return Fit(replace(fits[0].model, network=network), pools[size - 1], fits[0].points)


def _structures() -> Iterator[Ensemble]:
    patient, random = Ensemble(patience=200, least_gain=1e-3), np.random.default_rng(0)
    yield patient
    for seed in count(1):
        drawn = {name: random.choice(values).item() for name, values in CHOICES.items()}
        yield replace(patient, seed=seed, **drawn)


def _loss(data: Dataset, predicted: Floats) -> float:
    """The targets' losses, multiplied, so that their units do not matter."""
    held = HeldOut(data, predicted)
    losses = map(held.losses, range(len(data.spec.targets)))
    return sum(float(np.log(own.mean() + 1e-12)) for own in losses if len(own))


def _side_by_side(networks: list[Network]) -> Network:
    """Narrower members are padded with neurons that have no weights."""

    def stacked(arrays: list[Floats]) -> Floats:
        shape = np.max([array.shape for array in arrays], axis=0)
        return np.concatenate(
            [np.pad(array, [(0, spare) for spare in shape - array.shape]) for array in arrays]
        )

    skip, *layers = (
        Layer(stacked([layer.weight for layer in same]), stacked([layer.bias for layer in same]))
        for same in zip(*([network.skip, *network.layers] for network in networks), strict=True)
    )
    return Network(layers, skip)
