"""A whole default run's time and memory as a book of 20 parameters grows, each in a new process."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from benchmarks.common import peak_megabytes, print_table, synthetic
from taskbook.model.dataset import Dataset, Example
from taskbook.spec import Spec
from taskbook.training import pipeline

SIZES = (30, 100, 300, 1000, 10_000, 100_000)


def run(rows):
    keys = [f"p{at}" for at in range(21)]
    fields = [{"key": key, "type": "number", "min": -500, "max": 500} for key in keys]
    cases = (dict(zip(keys, row.tolist(), strict=True)) for row in synthetic(rows, 21))
    data = Dataset.of(
        Spec(parameters=fields[:-1], targets=fields[-1:]), (Example(case, case) for case in cases)
    )
    return pipeline.train(
        data, pipeline.Brief(), lambda progress: None
    ).report.seconds, peak_megabytes()


if __name__ == "__main__":
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        found = dict(zip(SIZES, pool.map(run, SIZES), strict=True))
    rows = (
        [f"{size:,}", time, time / found[size // 10][0] if size // 10 in found else "", memory]
        for size, (time, memory) in found.items()
    )
    print_table(["Records", "Seconds", "Against a tenth of them", "Peak, MB"], rows)
