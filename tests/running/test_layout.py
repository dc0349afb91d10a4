"""The layout of `docker-compose.yml`, as plain processes. One test, as it is slow to start."""

import json
import sys
from contextlib import ExitStack, closing

import distributed
import httpx
import pytest

from taskbook.db import Database
from taskbook.services.admin.backups import copying
from taskbook.settings import Settings
from taskbook.tables import Run, SignIn, StoredDataset
from tests.support import proxy
from tests.support.commands import Command
from tests.support.crowd import Crowd
from tests.support.kept import NEWEST, assert_answers, expected_of
from tests.support.samples import soil_rows
from tests.support.site import PASSWORD, Api, Remote, eventually, free_port

DASK = [sys.executable, "-m", "dask"]
KEPT = expected_of(NEWEST)


class Layout:
    """A proxy, two web processes, two workers and a Dask cluster, on one PostgreSQL."""

    def __init__(self, stack, postgres, folder):
        self.postgres = postgres
        self.folder = folder
        self.stack = stack
        *ports, self.proxy_port, dask_port = (free_port() for _ in range(4))
        self.urls = [f"http://127.0.0.1:{port}" for port in ports]
        self.url = f"https://localhost:{self.proxy_port}"
        self.dask = f"tcp://127.0.0.1:{dask_port}"
        settings = Settings(data=folder / "data", database_url=postgres.new_database())
        self.taskbook = Command(settings, folder)
        self.taskbook.environment |= {
            "TASKBOOK_DASK_ADDRESS": self.dask,
            "TASKBOOK_PUBLIC_URL": self.url,
            "TASKBOOK_BACKUP_HOURS": "0",
            "DASK_TEMPORARY_DIRECTORY": str(folder),
        }

        # All at once, on a database with no tables.
        self.webs = [self.start("serve", "--no-worker", "--port", port) for port in ports]
        self.workers = [self.start("worker") for _ in range(2)]
        local = ("--host", "127.0.0.1", "--no-dashboard")
        http = ("--dashboard-address", "127.0.0.1:0")
        self.start("scheduler", "--port", dask_port, *local, *http, program=DASK)
        self.trainers = [
            self.start(
                "worker", self.dask, "--nthreads", 1, "--no-nanny", *local, *http, program=DASK
            )
            for _ in range(2)
        ]
        self.tls = stack.enter_context(
            proxy.running(self.taskbook, "localhost", self.proxy_port, self.urls)
        )
        for process in (*self.webs, *self.workers):
            process.printed("(is at|is running)")
        self.db = stack.enter_context(closing(Database(settings)))
        copying.restore(settings, NEWEST / "backup.zip")
        self.site = stack.enter_context(closing(Remote(self.db, self.urls[0])))

    def start(self, *arguments, **options):
        return self.stack.enter_context(self.taskbook.running(*arguments, **options))

    def terminal(self):
        return self.stack.enter_context(Api(self.url, KEPT["terminal"], "/books/soil", self.tls))

    def logged(self, event):
        lines = [line for worker in self.workers for line in worker.log.read_text().splitlines()]
        entries = [json.loads(line) for line in lines if line.startswith("{")]
        return [entry for entry in entries if entry["event"] == event]

    def all_runs_end(self):
        eventually(lambda: set(self.site.rows(Run.status)) == {"finished"})


@pytest.mark.long
def test_an_organisations_layout_shares_its_work_and_survives_each_loss(own_postgres, tmp_path):
    with ExitStack() as stack:
        layout = Layout(stack, own_postgres, tmp_path)

        the_proxy_passes_on_only_what_is_true(layout)
        runs_start_once_each_and_spread_over_the_cluster(layout)
        with Crowd([layout.terminal() for _ in range(4)], pause=0.1) as crowd:
            a_run_outlives_its_dask_worker_and_then_postgresql(layout, crowd)
            the_rest_carry_on_without_a_web_process_and_a_worker(layout, crowd)

        crowd.assert_nothing_lost_or_doubled(layout.db)
        assert_answers(layout.site.api(KEPT["terminal"], "/books/soil"), KEPT)


def the_proxy_passes_on_only_what_is_true(layout):
    with httpx.Client(base_url=layout.url, verify=layout.tls, timeout=60) as browser:
        form = browser.get("/sign-in")
        csrf = form.text.split('name="csrf" value="')[1][:64]
        fields = {"csrf": csrf, "name": "admin", "password": PASSWORD}
        browser.post("/sign-in", data=fields, headers={"X-Forwarded-For": "203.0.113.9"})

        assert "Secure" in form.headers["set-cookie"]
        assert "max-age" in form.headers["strict-transport-security"]
        assert set(layout.site.rows(SignIn.address)) == {"127.0.0.1"}
        assert browser.get("/readyz").json() == {"status": "ready"}
        eventually(lambda: "<b>2</b><span>workers alive" in browser.get("/status").text)


def runs_start_once_each_and_spread_over_the_cluster(layout):
    with distributed.Client(layout.dask, set_as_default=False) as cluster:
        cluster.wait_for_workers(2)
        for slug in ("north", "south"):
            layout.site.create_book(slug=slug).fill(soil_rows(25))
        eventually(lambda: len(layout.site.rows(Run.id)) == 3)
        layout.all_runs_end()

        def tasks_done():
            return list(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values())

        eventually(lambda: tasks_done() == [1, 1])
    started = [entry for entry in layout.logged("Job started") if entry["job"] == "run"]
    assert sorted(entry["item"] for entry in started) == [2, 3]


def a_run_outlives_its_dask_worker_and_then_postgresql(layout, crowd):
    north = layout.site.api(layout.site.admin_token, "/books/north")
    run = north.call("POST", "/runs", {"recipe": "thorough", "budget": 5})["id"]
    eventually(lambda: run in layout.site.rows(StoredDataset.run_id))
    with distributed.Client(layout.dask, set_as_default=False) as cluster:
        [busy] = [address for address, tasks in cluster.processing().items() if tasks]
    [trainer] = [process for process in layout.trainers if busy in process.log.read_text()]
    trainer.kill()
    eventually(lambda: (run, 2) in layout.site.rows(Run.id, Run.attempt))

    layout.postgres.stop()
    crowd.meets(503)
    assert httpx.get(f"{layout.urls[0]}/readyz").status_code == 503
    layout.postgres.start()
    crowd.gets_through()
    layout.all_runs_end()


def the_rest_carry_on_without_a_web_process_and_a_worker(layout, crowd):
    layout.webs[1].kill()
    layout.workers[1].kill()
    south = layout.site.api(layout.site.admin_token, "/books/south")
    run = south.call("POST", "/runs", {})["id"]
    before = crowd.replies.copy()
    crowd.gets_through()
    since = crowd.replies - before
    assert since["stored"] > since.total() / 2
    layout.all_runs_end()
    assert south.read("/runs")["runs"][0]["id"] == run
