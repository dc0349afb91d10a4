"""The sources' minimisers. Each works until it has used up its evaluations of the loss."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from taskbook.methods.arrays import Floats

DIVISIONS = 4  # The source's a.
SCAN_REACH = 2.0


class _Spent(Exception):
    pass


@dataclass
class Task:
    """A loss to minimise. It remembers the best weights tried, and `watch` hears of each gain."""

    loss: Callable[[Floats], float]
    loss_and_gradient: Callable[[Floats], tuple[float, Floats]]
    best: Floats
    evaluations: int
    watch: Callable[["Task"], None] = lambda task: None
    least: float = np.inf

    def value(self, weights: Floats) -> float:
        return self._note(weights, self.loss(weights))

    def slope(self, weights: Floats) -> tuple[float, Floats]:
        value, gradient = self.loss_and_gradient(weights)
        return self._note(weights, value), gradient

    def _note(self, weights: Floats, value: float) -> float:
        if value < self.least:
            self.best, self.least = weights.copy(), value
        self.evaluations -= 1
        self.watch(self)
        if self.evaluations <= 0:
            raise _Spent
        return value


def teach(teacher: str, task: Task) -> Floats:
    """Return the best weights that the teacher finds.

    >>> bowl = lambda w: float(((w - 1) ** 2).sum())
    >>> task = Task(bowl, lambda w: (bowl(w), 2 * (w - 1)), np.zeros(2), evaluations=50)
    >>> teach("steepest", task).round(6).tolist()
    [1.0, 1.0]
    """
    with suppress(_Spent):
        TEACHERS[teacher](task)
    return task.best


def _line_search(
    task: Task, start: Floats, value: float, slope: float, direction: Floats, step: float
) -> float:
    """Return a step that lowers the loss, by the parabola through one trial; or 0 if none does."""
    for _ in range(20):
        tried = task.value(start + step * direction)
        bend = (tried - value - slope * step) / step**2
        vertex = min(-slope / (2 * bend), 100 * step) if bend > 0 else 4 * step
        if vertex > step / 100 and task.value(start + vertex * direction) < min(tried, value):
            return vertex
        if tried < value:
            return step
        step /= 10
    return 0.0


def _descend(task: Task, weights: Floats, step: float) -> tuple[Floats, float]:
    value, gradient = task.slope(weights)
    step = _line_search(task, weights, value, -float(gradient @ gradient), -gradient, step)
    return weights - step * gradient, step


def steepest_descent(task: Task) -> None:
    weights, step = task.best, 1.0
    while step:
        weights, step = _descend(task, weights, step)


def modified_partan(task: Task) -> None:
    """Parallel tangents: after two descents, search the line from their start to their end."""
    weights, step = task.best, 1.0
    while step:
        start = weights
        weights, step = _descend(task, weights, step)
        weights, step = _descend(task, weights, step) if step else (weights, step)
        value, gradient = task.slope(weights)
        direction = weights - start
        if (slope := float(gradient @ direction)) < 0:
            weights = (
                weights + _line_search(task, weights, value, slope, direction, 1.0) * direction
            )


def quasi_newton(task: Task) -> None:
    """Limited-memory BFGS."""
    options = {"maxiter": task.evaluations, "maxfun": task.evaluations, "ftol": 0, "gtol": 1e-12}
    minimize(task.slope, task.best, jac=True, method="L-BFGS-B", options=options)  # type: ignore[call-overload]


def scanning(task: Task) -> None:
    """Try each weight in turn at `DIVISIONS` points of a range about it. No gradient is used.

    A weight's range halves whenever none of its points is better.
    """
    offsets = np.delete(np.linspace(-1, 1, DIVISIONS + 1), DIVISIONS // 2)
    reach = np.full(len(task.best), SCAN_REACH)
    task.value(task.best)
    while reach.max() > 1e-12:
        for at in range(len(reach)):
            trial, before = task.best.copy(), task.least
            for point in trial[at] + offsets * reach[at]:
                trial[at] = point
                task.value(trial)
            reach[at] /= 1 if task.least < before else 2


TEACHERS = {
    "steepest": steepest_descent,
    "partan": modified_partan,
    "quasi-newton": quasi_newton,
    "scan": scanning,
}
