"""A whole `taskbook train` beside AutoGluon's fit, in processor seconds, on the first seed's rows.

The command's time includes starting, its child process and storing the model. It needs AutoGluon.
"""

import json
import os
import resource
import sqlite3
import subprocess
import sys
import warnings
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import tables, trainer
from benchmarks.common import print_table
from taskbook.db import SQLITE_FILE
from taskbook.training import pipeline

HEADER = ["Table", "AutoGluon's fit, s", "Our fit ÷ that", "`taskbook train` ÷ that"]


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def command_seconds(folder, *arguments):
    """Run a command on the database in this folder, and return its time with its children's."""
    environment = os.environ | {"TASKBOOK_DATA": folder, "TASKBOOK_DATABASE_URL": ""}
    # With -E, Python's variables can neither add libraries nor turn off its cache of bytecode.
    command = [sys.executable, "-E", "-m", "taskbook", *arguments]
    started = children_seconds()
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return children_seconds() - started


def train_seconds(source):
    """Return the time of the fit on all the rows, and that of the whole command."""
    rows, _ = tables.split_rows(source, 0)
    kind = "choice" if source.classes else "number"
    with TemporaryDirectory() as folder:
        file = Path(folder) / "table.csv"
        tables.frame_of(source).iloc[rows].to_csv(file, index=False)
        target = ["--target", source.target, "--column", f"{source.target}={kind}"]
        command_seconds(folder, "import", "bench", file, *target)
        whole = command_seconds(folder, "train", "bench")
        with closing(sqlite3.connect(Path(folder) / SQLITE_FILE)) as connection:
            [[report]] = connection.execute("SELECT report FROM runs")
    return json.loads(report)["fit_seconds"], whole


def row(source):
    fit, whole = train_seconds(source)
    with pipeline.on_one_thread():
        _, theirs = trainer.of_peer("AutoGluon", source, 0)
    return [source.item, theirs, fit / theirs, whole / theirs]


def main(sources=(*tables.TUNED, *tables.MORE_TUNED)):
    warnings.simplefilter("ignore")
    rows = list(map(row, sources))
    _, *columns = zip(*rows, strict=True)
    print_table(HEADER, [*rows, ["geometric mean", *map(tables.geometric_mean, columns)]])


if __name__ == "__main__":
    main()
