"""Runs the `taskbook` command in a process that is forked from one that has only imported it.

The imports are nine tenths of a short command's time. All that follows them is as a user has it.
"""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

from taskbook import cli

STREAMS = {"stdin": os.O_RDONLY, "stdout": os.O_WRONLY, "stderr": os.O_WRONLY}


def run(arguments, environment, folder, stdin):
    """Return what `subprocess.run` would."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["taskbook.cli.commands"])
    with tempfile.TemporaryDirectory() as temporary:
        streams = Path(temporary)
        for name in STREAMS:
            (streams / name).write_text(stdin if name == "stdin" else "", encoding="utf-8")
        process = context.Process(target=_main, args=(arguments, environment, folder, streams))
        process.start()
        process.join()
        printed = [(streams / name).read_text(encoding="utf-8") for name in ("stdout", "stderr")]
    return CompletedProcess(arguments, process.exitcode, *printed)


def _main(arguments, environment, folder, streams):
    for descriptor, (name, flags) in enumerate(STREAMS.items()):
        os.dup2(os.open(streams / name, flags), descriptor)
    # Multiprocessing gives its children no standard input.
    sys.stdin = sys.__stdin__ = os.fdopen(0, encoding="utf-8", newline="\n")
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    sys.argv = ["taskbook", *arguments]
    cli.main()
