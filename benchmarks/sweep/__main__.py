"""Run as `python -m benchmarks.sweep`. Each step is logged as it ends, and tabled at the end."""

import argparse

from benchmarks import load
from benchmarks.common import print_table
from benchmarks.sweep.files import Shape
from benchmarks.sweep.story import CHAPTERS, Story

# How many times the usual rows and columns each shape has.
SHAPES = {"usual": (1, 1), "long": (10, 1), "wide": (1, 10)}


def measure(engine, rows, columns, chapters):
    """Return each step's cost, and the routes that no step reached."""
    with (
        load.empty_database(engine) as (settings, taskbook),
        load.serving(settings, taskbook) as site,
    ):
        story = Story(site, taskbook, Shape(rows, columns, taskbook.folder))
        story.tell(chapters)
        return story.meter.costs, story.routes.untimed()


def print_costs(costs):
    """Print the steps, the one that held the terminal up longest first."""
    first, *others = costs
    rows = []
    for step, cost in costs[first].items():
        by_shape = [costs[shape][step] for shape in costs if step in costs[shape]]
        rows.append(
            [
                step,
                cost.with_jobs,
                *(costs[shape].get(step, cost).with_jobs / cost.with_jobs for shape in others),
                max(each.seconds for each in by_shape),
                round(max(each.web_megabytes for each in by_shape)),
                round(max(each.other_megabytes for each in by_shape)),
                max(each.longest_wait for each in by_shape),
            ]
        )
    ratios = [f"{shape} ÷ {first}" for shape in others]
    worst = ["Slowest reply, s", "Web, MB", "Job or command, MB", "A terminal's longest wait, s"]
    print_table(["Step", f"{first}, s", *ratios, *worst], sorted(rows, key=lambda row: -row[-1]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=load.ENGINES, default="SQLite")
    parser.add_argument("--rows", type=int, default=20_000, help="of the usual book")
    parser.add_argument("--columns", type=int, default=8, help="of the usual book")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--chapters", nargs="+", choices=CHAPTERS, default=CHAPTERS)
    given = parser.parse_args()

    costs = {}
    for name in given.shapes:
        longer, wider = SHAPES[name]
        size = (given.rows * longer, given.columns * wider)
        costs[name], untimed = measure(given.engine, *size, given.chapters)
    print_costs(costs)
    print(f"\nNot reached: {', '.join(untimed)}")


if __name__ == "__main__":
    main()
