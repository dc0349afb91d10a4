"""A whole `taskbook train` beside AutoGluon's fit, in processor seconds, on the first seed's rows.

The command's time includes starting, its child process and storing the model. It needs AutoGluon.
"""

import os
import resource
import subprocess
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import tables, trainer
from benchmarks.common import print_table
from taskbook.training import pipeline

HEADER = ["Table", "`taskbook train`, s", "AutoGluon's fit, s", "Ratio"]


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
    rows, _ = tables.split_rows(source, 0)
    kind = "choice" if source.classes else "number"
    with TemporaryDirectory() as folder:
        file = Path(folder) / "table.csv"
        tables.frame_of(source).iloc[rows].to_csv(file, index=False)
        target = ["--target", source.target, "--column", f"{source.target}={kind}"]
        command_seconds(folder, "import", "bench", file, *target)
        return command_seconds(folder, "train", "bench")


def row(source):
    ours = train_seconds(source)
    with pipeline.on_one_thread():
        _, theirs = trainer.of_peer("AutoGluon", source, 0)
    return [source.item, ours, theirs, ours / theirs]


def main(sources=(*tables.TUNED, *tables.MORE_TUNED)):
    warnings.simplefilter("ignore")
    rows = list(map(row, sources))
    _, *columns = zip(*rows, strict=True)
    print_table(HEADER, [*rows, ["geometric mean", *map(tables.geometric_mean, columns)]])


if __name__ == "__main__":
    main()
