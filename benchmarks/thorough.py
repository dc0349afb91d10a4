"""The thorough recipe's error as a ratio to the default's, on the tables that tuned neither."""

import warnings

from benchmarks import tables
from benchmarks.common import print_table
from benchmarks.trainer import our_error
from taskbook.model.recipe import Recipe
from taskbook.training import pipeline


def row(source):
    train, test = tables.split(source, 0)
    result = pipeline.train(train, pipeline.TrainingConfig(Recipe(recipe="thorough")))
    error = tables.error(test, result.bundle.model.predict(test.x))
    return [source.item, error / our_error(source, 0), result.report.seconds]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with pipeline.on_one_thread():
        rows = list(map(row, tables.UNSEEN))
    _, *columns = zip(*rows, strict=True)
    rows.append(["geometric mean", *map(tables.geometric_mean, columns)])
    print_table(["Table", "Thorough ÷ default", "Seconds"], rows)
