"""The `taskbook` command, run as a user would run it."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

from tests.support import forked
from tests.support.site import eventually

PROGRAM = [sys.executable, "-m", "taskbook"]


class Command:
    def __init__(self, settings, folder):
        self.folder, self.program = folder, PROGRAM
        self.environment = os.environ | {
            "TASKBOOK_DATA": str(settings.data),
            "TASKBOOK_DATABASE_URL": settings.database_url or "",
        }

    def attempt(self, *arguments, stdin=""):
        arguments = list(map(str, arguments))
        if self._runs_this_checkout():
            return forked.run(arguments, self.environment, self.folder, stdin)
        command = [*self.program, *arguments]
        options = {"env": self.environment, "cwd": self.folder, "encoding": "utf-8"}
        return subprocess.run(command, input=stdin, capture_output=True, check=False, **options)

    def _runs_this_checkout(self):
        has_same_path = self.environment.get("PYTHONPATH") == os.environ.get("PYTHONPATH")
        return self.program == PROGRAM and has_same_path

    def __call__(self, *arguments, stdin=""):
        done = self.attempt(*arguments, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done

    def refusal(self, *arguments, stdin=""):
        done = self.attempt(*arguments, stdin=stdin)
        assert done.returncode != 0
        assert "Traceback" not in done.stderr
        return done.stderr

    def running(self, *arguments, program=None):
        """Start a process from nothing, and give it with `printed(pattern)` to await a message."""
        log = self._new_log()
        with log.open("w") as file:
            command = [*(program or self.program), *map(str, arguments)]
            process = subprocess.Popen(command, env=self.environment, cwd=self.folder, stderr=file)
        return _watching(process, log)

    def running_forked(self, *arguments):
        """Like `running`, but neither the process nor its children spend time on imports."""
        log, arguments = self._new_log(), list(map(str, arguments))
        return _watching(forked.Process(arguments, self.environment, self.folder, {2: log}), log)

    def _new_log(self):
        log = self.folder / f"process-{len(list(self.folder.glob('process-*')))}.log"
        log.touch()
        return log


@contextmanager
def _watching(process, log):
    def printed(pattern):
        assert process.poll() is None, log.read_text()
        return re.search(pattern, log.read_text())

    process.log = log
    process.printed = lambda pattern: eventually(lambda: printed(pattern))[1]
    try:
        yield process
    finally:
        process.terminate()
        process.wait(30)
