"""A whole default run on wide synthetic books, each in a new process, and the size of its model."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.common import peak_megabytes, print_table
from taskbook.model.dataset import Dataset, Example
from taskbook.spec import Spec
from taskbook.training import pipeline

ROWS = 2000
TEST_ROWS = 1000
LEVELS = 500
# By name: how many numbers, choices and targets.
BOOKS = {
    "8 numbers": (8, 0, 1),
    "20 choices of 500 levels": (0, 20, 1),
    "200 numbers": (200, 0, 1),
    "200 numbers, 20 targets": (200, 0, 20),
}


def book(numbers, choices, targets):
    """Return a dataset in which each target rests on three parameters, with noise of 0.5."""
    random = np.random.default_rng(0)
    rows = ROWS + TEST_ROWS
    x = random.normal(size=(rows, numbers))
    codes = random.integers(LEVELS, size=(rows, choices))
    effects = np.hstack([x, random.normal(size=(LEVELS, choices))[codes, np.arange(choices)]])
    first, second, third = (np.roll(effects, -shift, axis=1)[:, :targets] for shift in range(3))
    y = 2 * first + np.abs(second) + first * third / 2 + random.normal(0, 0.5, first.shape)

    levels = [f"level {code}" for code in range(LEVELS)]
    number = {"type": "number", "min": -100, "max": 100}
    spec = Spec(
        parameters=[{"key": f"x{place}", **number} for place in range(numbers)]
        + [{"key": f"c{place}", "type": "choice", "levels": levels} for place in range(choices)],
        targets=[{"key": f"y{place}", **number} for place in range(targets)],
    )
    keys = [field.key for field in (*spec.parameters, *spec.targets)]
    lines = (
        [*x[row].tolist(), *(levels[code] for code in codes[row]), *y[row].tolist()]
        for row in range(rows)
    )
    cases = (dict(zip(keys, line, strict=True)) for line in lines)
    return Dataset.of(spec, (Example(case, case) for case in cases))


def run(name):
    data = book(*BOOKS[name])
    train, test = data[np.arange(ROWS)], data[np.arange(ROWS, len(data))]
    started = time.process_time()
    bundle = pipeline.train(train, pipeline.TrainingConfig()).bundle
    seconds = time.process_time() - started
    error = np.sqrt(np.mean((bundle.model.predict(test.x) - test.y) ** 2) / test.y.var())
    return [name, seconds, peak_megabytes(), len(bundle.to_bytes()) / 1000, float(error)]


if __name__ == "__main__":
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        header = ["Book", "CPU seconds", "Peak, MB", "Model, KB", "Error ÷ a constant's"]
        print_table(header, pool.map(run, BOOKS))
