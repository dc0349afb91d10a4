"""The order in which SQLite's writers get their turns, across threads and processes.

SQLite's own waiting is not fair: a waiter sleeps and tries again, so a writer that comes straight
back can keep it out for as long as it has work. Here a process's threads stand in a line, and
processes go through a turnstile. One that waits for the turn holds the turnstile, so the writer
whose turn has just ended cannot overtake it.

Both are the system's locks on empty files, and end with a process that is killed.
"""

import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Lock

from filelock import lock_descriptor, unlock_descriptor

from taskbook.db import engines
from taskbook.errors import Unavailable

POLL_SECONDS = 0.001
# Whoever gives way looks less often than those who wait, who thus reach the turnstile first.
GIVING_WAY_POLL_SECONDS = 0.01
LONGEST_GIVEN_WAY_SECONDS = 0.1


class Turns:
    """Lets one writer at a time at a database's file, in about the order in which they asked."""

    def __init__(self, database: Path) -> None:
        self._turn = _LockFile(database.with_name(f"{database.name}-turn"))
        self._turnstile = _LockFile(database.with_name(f"{database.name}-turnstile"))
        self._mutex = Lock()
        self._line: deque[Event] = deque()  # The first is writing, or waits for another process.
        # Those who stood in line when this process got the turn. It keeps the turn for them all, or
        # the last would wait for another process's write between each two.
        self._admitted: set[Event] = set()

    @contextmanager
    def take(self) -> Iterator[None]:
        """Wait for the turn, and hold it for as long as the block lasts."""
        deadline = time.monotonic() + engines.WAIT_SECONDS
        is_first = Event()
        try:
            with self._mutex:
                self._line.append(is_first)
                self._line[0].set()
            if not is_first.wait(engines.WAIT_SECONDS):
                raise Unavailable(engines.BUSY)
            if not self._admitted:
                self._admit_line(deadline)
            yield
        finally:
            self._leave(is_first)

    def give_way(self) -> None:
        """Wait until no other writer does, but not for so long that a crowd could stop all work."""
        deadline = time.monotonic() + LONGEST_GIVEN_WAY_SECONDS
        while self.is_wanted() and time.monotonic() < deadline:
            time.sleep(GIVING_WAY_POLL_SECONDS)

    def is_wanted(self) -> bool:
        """Return True if a thread is in line, or another process waits at the turnstile."""
        with self._mutex:
            if self._line or not self._turnstile.try_to_lock():
                return True
            self._turnstile.unlock()
            return False

    def close(self) -> None:
        with self._mutex:
            if not self._line:
                self._turn.close()
                self._turnstile.close()

    def _admit_line(self, deadline: float) -> None:
        self._turnstile.lock(deadline)
        try:
            self._turn.lock(deadline)
            with self._mutex:
                self._admitted = set(self._line)
        finally:
            self._turnstile.unlock()

    def _leave(self, place: Event) -> None:
        with self._mutex:
            self._line.remove(place)
            if self._admitted == {place}:
                self._turn.unlock()
            self._admitted.discard(place)
            if self._line:
                self._line[0].set()


class _LockFile:
    """A lock between processes. Its file stays open, so that taking it is one system call."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None

    def try_to_lock(self) -> bool:
        try:
            if self._descriptor is None:
                # Reading is enough, so a file that root's command made stops no other user.
                self._descriptor = os.open(self._path, os.O_RDONLY | os.O_CREAT, 0o644)
            return lock_descriptor(self._descriptor, blocking=False)
        except OSError as error:
            raise Unavailable(f"{self._path.name} cannot be locked: {error.strerror}.") from error

    def lock(self, deadline: float) -> None:
        while not self.try_to_lock():
            if time.monotonic() > deadline:
                raise Unavailable(engines.BUSY)
            time.sleep(POLL_SECONDS)

    def unlock(self) -> None:
        assert self._descriptor is not None
        unlock_descriptor(self._descriptor)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
