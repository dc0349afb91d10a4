"""Times one step after another, while another process plays a terminal and watches memory."""

import multiprocessing
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Thread

import psutil
from sqlalchemy import select

from taskbook.tables import Book, Job, Run, RunStatus
from tests.support.site import Api, eventually, new_record

PAUSE = 0.05
WAIT, WEB, OTHER = range(3)


@dataclass(frozen=True)
class Cost:
    seconds: float  # Until the person has an answer.
    with_jobs: float  # Until the jobs that it started have ended too.
    longest_wait: float
    web_megabytes: float
    other_megabytes: float  # Of the largest job or command.


class Meter:
    def __init__(self, site):
        self.site = site
        self.costs = {}
        self._admin = site.api(site.admin_token)
        self._context = multiprocessing.get_context("spawn")
        self._peaks = self._context.Array("d", 3)
        self._posts = self._context.Value("i", 0)

    @contextmanager
    def watching(self, terminal, values):
        """Have this terminal post a record twenty times a second for as long as the block lasts."""
        address = (self.site.url, terminal.token, "/books/door")
        arguments = (address, values, self.site.pid, self._peaks, self._posts)
        watcher = self._context.Process(target=_watch, args=arguments, daemon=True)
        watcher.start()
        self._watcher = watcher
        try:
            yield
        finally:
            watcher.kill()

    @contextmanager
    def step(self, name):
        """Measure the block, and the jobs that follow. A name that comes again keeps its worst."""
        self._await_a_post()
        self._peaks[:] = [0, 0, 0]
        started = time.perf_counter()
        yield
        seconds = time.perf_counter() - started
        self.await_jobs()
        with_jobs = time.perf_counter() - started
        self._await_a_post()
        cost = Cost(seconds, with_jobs, *self._peaks[:])
        print(f"{name}: {cost}", file=sys.stderr, flush=True)
        if name not in self.costs or cost.with_jobs > self.costs[name].with_jobs:
            self.costs[name] = cost

    def await_jobs(self):
        eventually(self._is_idle, seconds=3600)

    def _is_idle(self):
        """Runs that start by themselves are cancelled, as training has steps of its own."""
        with self.site.db.read() as tx:
            under_way = Run.status.in_((RunStatus.QUEUED, RunStatus.RUNNING))
            runs = tx.execute(
                select(Book.slug, Run.id).join(Book, Run.book_id == Book.id).where(under_way)
            ).all()
        for slug, run in runs:
            self._admin.post(f"/books/{slug}/runs/{run}/cancel")
        return not self.site.rows(Job.kind)

    def _await_a_post(self):
        """A post that was held up counts toward the step that held it up."""
        before = self._posts.value
        while self._posts.value == before:
            assert self._watcher.is_alive(), "the terminal was refused"
            time.sleep(0.005)


def _watch(address, values, web_pid, peaks, posts):
    Thread(target=_watch_memory, args=(web_pid, peaks), daemon=True).start()
    terminal = Api(*address)
    terminal.timeout = 600
    while True:
        started = time.perf_counter()
        assert terminal.statuses(new_record(values)) == ["stored"]
        _raise(peaks, WAIT, time.perf_counter() - started)
        posts.value += 1
        time.sleep(PAUSE)


def _watch_memory(web_pid, peaks):
    me = psutil.Process()
    while True:
        for process in me.parent().children(recursive=True):
            with suppress(psutil.Error):
                if process != me and process.name().startswith("python"):
                    which = WEB if process.pid == web_pid else OTHER
                    _raise(peaks, which, process.memory_info().rss / 1e6)
        time.sleep(PAUSE)


def _raise(peaks, which, value):
    with peaks.get_lock():
        peaks[which] = max(peaks[which], value)
