"""The made-up spreadsheets of one shape of book."""

import csv
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path

from benchmarks.common import synthetic

VISITS = 10  # Of each plot.
UNLABELLED = 10  # One row in this many.


@dataclass
class Shape:
    rows: int
    columns: int
    folder: Path

    @cached_property
    def keys(self):
        return [f"p{at}" for at in range(self.columns)]

    @cached_property
    def numbers(self):
        return synthetic(self.rows, self.columns + 1).clip(-99, 99).tolist()

    @property
    def case(self):
        return dict.fromkeys(self.keys, 1.5)

    def write(self, name, header, rows):
        path = self.folder / f"{name}.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return path

    def records(self, prefix="S", raised_by=0):
        """Samples of plots, with a number and a grade. `raised_by` edits every row."""
        rows = []
        for at, (first, *values, y) in enumerate(self.numbers):
            verdicts = [y, "good" if y > 5 else "poor"] if at % UNLABELLED else ["", ""]
            edited = round(first + raised_by, 2)
            rows.append([f"{prefix}{at}", f"Plot {at // VISITS}", edited, *values, *verdicts])
        return self.write("records", ["sample", "plot", *self.keys, "y", "grade"], rows)

    def results(self):
        """A late result for every sample that has one already, and as many for none."""
        rows = [
            [f"{prefix}{at}", round(row[-1] + 1, 2)]
            for prefix in ("S", "X")
            for at, row in enumerate(self.numbers)
            if at % UNLABELLED
        ]
        return self.write("results", ["sample", "y"], rows)

    def plots(self):
        rows = [[f"Plot {at}", f"Field {at}"] for at in range(self.rows // VISITS)]
        return self.write("plots", ["name", "display name"], rows)

    def cases(self):
        return self.write("cases", self.keys, [row[:-1] for row in self.numbers[: self.rows // 20]])

    def log(self):
        rows = [[at % 20, f"{_day(at * 365 // self.rows)}T09:00"] for at in range(self.rows)]
        return self.write("log", ["terminal", "time"], rows)

    def readings(self):
        """Half as many readings as there are records, a thousand for each well."""
        rows = [
            [_day(at % 1000), f"Well {at // 1000}", round(at % 7 + row[0] / 10, 2)]
            for at, row in enumerate(self.numbers[: self.rows // 2])
        ]
        return self.write("readings", ["day", "well", "level"], rows)


def _day(number):
    return (date(2020, 1, 1) + timedelta(days=number)).isoformat()
