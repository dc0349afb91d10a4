"""Commands and workers' children, forked from a process that has only imported the product.

The imports are nine tenths of a short process's time. All that follows them is as a user has it.
"""

import multiprocessing
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import forkserver
from pathlib import Path
from subprocess import CompletedProcess, TimeoutExpired

from taskbook import cli
from taskbook.worker import child
from tests.support import sharing

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["pytest", "tests.support.preloaded"])
STREAMS = ("stdin", "stdout", "stderr")
_really_new_pool = child.new_pool


@dataclass(frozen=True)
class Inheritance:
    """What a spawned process would have from its parent, and which trainings it shares."""

    environment: dict = field(default_factory=lambda: dict(os.environ))
    folder: Path = field(default_factory=Path.cwd)
    streams: dict = field(default_factory=dict)  # A file's path for each descriptor to replace.
    shared_folder: Path | None = field(default_factory=lambda: sharing.folder_of_children)

    def take(self):
        for descriptor, path in self.streams.items():
            flags = os.O_WRONLY | os.O_APPEND if descriptor else os.O_RDONLY
            os.dup2(os.open(path, flags), descriptor)
        os.environ.clear()
        os.environ.update(self.environment)
        os.chdir(self.folder)
        if self.shared_folder:
            sharing.share_every_training(self.shared_folder)


class Process:
    """A `taskbook` command that has started, with the methods of `subprocess.Popen`."""

    def __init__(self, arguments, environment, folder, streams):
        self.args = arguments
        forkserver.ensure_running()
        inheritance = Inheritance(environment, folder, streams)
        self._process = CONTEXT.Process(target=_main, args=(arguments, inheritance, _server()))
        self._process.start()
        self.pid = self._process.pid
        self.terminate = self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            self._process.kill()  # Or else the tests' process would wait for it as it exits.
            raise TimeoutExpired(self.args, timeout)
        return self.poll()


def run(arguments, environment, folder, stdin):
    """Return what `subprocess.run` would."""
    with tempfile.TemporaryDirectory() as temporary:
        paths = [Path(temporary, name) for name in STREAMS]
        for path, text in zip(paths, (stdin, "", ""), strict=True):
            path.write_text(text, encoding="utf-8")
        code = Process(arguments, environment, folder, dict(enumerate(paths))).wait()
        printed = [path.read_text(encoding="utf-8") for path in paths[1:]]
    return CompletedProcess(arguments, code, *printed)


def fork_children(streams=None):
    """Have this process's workers fork the children that they would spawn."""

    def new_pool(settings, start_method="spawn", niceness=child.NICENESS):
        if start_method != "spawn":
            return _really_new_pool(settings, start_method, niceness)
        inheritance = Inheritance(streams=streams or {})
        return ProcessPoolExecutor(1, CONTEXT, _prepare, (inheritance, settings))

    child.new_pool = new_pool


def _prepare(inheritance, settings):
    inheritance.take()
    # A nicer child would yield to all the other tests, while its own test polled for it.
    child._prepare(settings, niceness=0)


def _server():
    """Return how to reach the fork server, which multiprocessing does not tell its children."""
    state = vars(forkserver._forkserver)
    return {name: state.get(name) for name in ("_forkserver_address", "_forkserver_authkey")}


def _main(arguments, inheritance, server):
    inheritance.take()
    vars(forkserver._forkserver).update(server, ensure_running=lambda: None)
    fork_children(inheritance.streams)
    if 0 in inheritance.streams:
        # Multiprocessing gives its children no standard input.
        sys.stdin = sys.__stdin__ = os.fdopen(0, encoding="utf-8", newline="\n")
    sys.argv = ["taskbook", *arguments]
    cli.main()
