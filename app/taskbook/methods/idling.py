"""Which family of distributions a terminal's idle times follow best."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc, gammaln, log_ndtr, ndtr

from taskbook.methods.arrays import Floats

_SHAPES = np.geomspace(0.2, 12, 40)


@dataclass(frozen=True)
class Family:
    name: str
    parameters: int
    log_likelihood: float
    cdf: Callable[[Floats], Floats]


def best(idle: Floats, running: float) -> Family:
    """Return the family with the least AIC. `running` is the spell that has not ended yet, which
    counts as "at least this long".

    >>> best(np.random.default_rng(0).lognormal(3, 1.5, 300), running=5).name
    'log-normal'
    """
    unit = float(idle.mean())
    x, rest = idle / unit, max(running / unit, 1e-9)
    families = [
        _weibull(x, rest, np.ones(1)),
        _weibull(x, rest, _SHAPES),
        _gamma(x, rest),
        _log_normal(x, rest),
    ]
    found = max(families, key=lambda family: family.log_likelihood - family.parameters)
    return Family(found.name, found.parameters, found.log_likelihood, lambda t: found.cdf(t / unit))


def _weibull(x: Floats, rest: float, shapes: Floats) -> Family:
    """For each shape the best scale has a closed form. The shape 1 is the exponential."""
    scales = (np.append(x, rest) ** shapes[:, None]).sum(axis=1) / len(x)
    likelihoods = len(x) * (np.log(shapes / scales) - 1) + (shapes - 1) * np.log(x).sum()
    shape, scale = shapes[likelihoods.argmax()], scales[likelihoods.argmax()]
    name, parameters = ("Weibull", 2) if len(shapes) > 1 else ("exponential", 1)
    return Family(
        name, parameters, float(likelihoods.max()), lambda t: -np.expm1(-(t**shape) / scale)
    )


def _gamma(x: Floats, rest: float) -> Family:
    gap = max(-float(np.log(x).mean()), 1e-6)
    shape = (3 - gap + math.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
    rate = shape * len(x) / (len(x) + max(rest - 1, 0))
    ended = (shape * math.log(rate) - gammaln(shape) + (shape - 1) * np.log(x) - rate * x).sum()
    outlasting = math.log(max(1 - gammainc(shape, rate * rest), 1e-300))
    return Family("gamma", 2, float(ended) + outlasting, lambda t: gammainc(shape, rate * t))


def _log_normal(x: Floats, rest: float) -> Family:
    logs = np.log(np.append(x, rest) if rest > 1 else x)
    centre, spread = float(logs.mean()), max(float(logs.std()), 1e-3)
    z = (np.log(x) - centre) / spread
    ended = -(z**2 / 2 + np.log(x * spread * math.sqrt(2 * math.pi))).sum()
    outlasting = log_ndtr((centre - math.log(rest)) / spread)
    return Family(
        "log-normal", 2, float(ended + outlasting), lambda t: ndtr((np.log(t) - centre) / spread)
    )
