"""What a proxy, an orchestrator and Prometheus ask of the server."""

import hmac
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector
from sqlalchemy import select

from taskbook.db import Database
from taskbook.errors import NotFound, NotSignedIn, Unavailable
from taskbook.services.admin import status
from taskbook.services.admin.status import ServerStatus
from taskbook.services.runs import runs
from taskbook.web.api.callers import Bearer, secret_of
from taskbook.web.context import Db

router = APIRouter()


@router.get("/healthz", summary="Say whether the server is up")
def health(db: Db) -> dict[str, str]:
    with db.read() as tx:
        tx.execute(select(1))
    return {"status": "ok"}


@router.get("/readyz", summary="Say whether this process should be sent requests")
def readiness(db: Db) -> dict[str, str]:
    if not db.is_current():
        raise Unavailable("Another version of Taskbook has migrated the database.")
    return {"status": "ready"}


@router.get("/metrics", include_in_schema=False)
def metrics(request: Request, db: Db, bearer: Bearer) -> Response:
    if not db.settings.metrics_token:
        raise NotFound("Metrics are off. Set TASKBOOK_METRICS_TOKEN to turn them on.")
    if not hmac.compare_digest(secret_of(bearer).encode(), db.settings.metrics_token.encode()):
        raise NotSignedIn('Send the metrics token as "Authorization: Bearer TOKEN".')
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)


def registry(db: Database) -> CollectorRegistry:
    """Return the collectors that /metrics reports: of this process, and of the database."""
    collectors = CollectorRegistry()
    ProcessCollector(registry=collectors)
    collectors.register(_FromDatabase(db))
    return collectors


@dataclass(frozen=True)
class _FromDatabase(Collector):
    """Figures of the whole installation, which every web process reports alike."""

    db: Database

    def collect(self) -> Iterator[Gauge]:
        try:
            with self.db.read() as tx:
                server = status.of_server(tx, self.db.settings)
                tallies = status.tally_books(tx)
        except Unavailable:
            yield _database_up(0)
            return
        yield _database_up(1)
        yield from _server_gauges(server)
        records = {slug: tally.records for slug, tally in tallies.items()}
        yield _labelled_gauge("records", "Records.", "book", records)
        usable = {slug: tally.usable for slug, tally in tallies.items()}
        yield _labelled_gauge("usable_records", "Usable records.", "book", usable)


def _database_up(value: int) -> Gauge:
    return Gauge("taskbook_database_up", "Whether the database answers.", value)


def _server_gauges(server: ServerStatus) -> Iterator[Gauge]:
    """Yield a gauge for each figure that is known. Users' dashboards rely on these names."""
    last_backup_at = server.last_backup.created_at.timestamp() if server.last_backup else None
    copy = server.off_machine.last_copy
    last_copy_at = copy.made_at.timestamp() if copy else None
    for name, meaning, value in (
        ("problems", "Problems on the status page.", len(server.problems)),
        ("workers", "Workers that are alive.", len(server.workers)),
        ("chores", "Imports, analyses and backups under way.", server.other_jobs.total()),
        ("database_bytes", "The database's size.", server.database_bytes),
        ("database_free_bytes", "Room on SQLite's disk.", server.bytes_free),
        ("backups_free_bytes", "Room for backups.", server.backup_bytes_free),
        ("backup_timestamp_seconds", "The last backup.", last_backup_at),
        ("backup_copy_timestamp_seconds", "The last copy off the machine.", last_copy_at),
    ):
        if value is not None:
            yield Gauge(f"taskbook_{name}", meaning, value)

    run_counts = Counter(run.status for run, _ in server.runs)
    by_status = {str(run_status): run_counts[run_status] for run_status in runs.UNDER_WAY}
    yield _labelled_gauge("runs", "Runs under way.", "status", by_status)


def _labelled_gauge(name: str, meaning: str, label: str, counts: Mapping[str, int]) -> Gauge:
    gauge = Gauge(f"taskbook_{name}", meaning, labels=[label])
    for label_value, count in counts.items():
        gauge.add_metric([label_value], count)
    return gauge
