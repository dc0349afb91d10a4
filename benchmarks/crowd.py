"""1,000 simulated terminals sync at the same moment, while a model trains."""

import numpy as np

from benchmarks import load
from benchmarks.common import peak_megabytes, print_table, synthetic_csv
from taskbook import clock
from taskbook.tables import Record, StoredDataset
from tests.support.files import load as load_file
from tests.support.site import eventually

TERMINALS, WAITING = 1000, 20
PATH = "/api/v1/books/soil"


def p99(replies):
    return float(np.quantile([seconds for _, _, seconds in replies], 0.99))


def measure(engine):
    """Each terminal sends its outbox and then makes contact, as the real page does."""
    with (
        load.empty_database(engine) as (settings, taskbook),
        load.serving(settings, taskbook) as site,
    ):
        book = site.create_book(**load.BOOK)
        tokens = [
            book.admin.call("POST", "/terminals", {"name": str(at)})["token"]
            for at in range(TERMINALS)
        ]
        load_file(site, synthetic_csv(50_000))
        eventually(lambda: site.rows(StoredDataset.run_id))

        outboxes = [load.records(WAITING) for _ in tokens]
        call = {"sent_at": clock.now().isoformat(), "waiting": 0, "known_versions": [1]}

        def sync(*paths):
            return load.send(
                site,
                [
                    [
                        load.post(paths[0], token, {"records": outbox}),
                        load.post(paths[1], token, call),
                    ]
                    for token, outbox in zip(tokens, outboxes, strict=True)
                ],
            )

        cpu_at_start = load.cpu_seconds(site)
        _, floor = sync("/api/empty", "/api/empty")
        floor_cpu = load.cpu_seconds(site) - cpu_at_start
        floor_megabytes = peak_megabytes(site.pid)
        took, replies = sync(f"{PATH}/records", f"{PATH}/contact")
        cpu = load.cpu_seconds(site) - cpu_at_start - floor_cpu
        assert book.runs()[0]["status"] == "running"
        load.sign_in(site).read("/books/soil")

        sent = {record["id"] for outbox in outboxes for record in outbox}
        lost = sent - set(map(str, site.rows(Record.uuid)))
        errors = sum(status != 200 or b"refused" in body for status, body, _ in replies)
        ratio = p99(replies) / p99(floor)
        return (
            engine,
            errors,
            len(lost),
            took,
            p99(replies),
            p99(floor),
            ratio,
            cpu,
            floor_cpu,
            peak_megabytes(site.pid),
            floor_megabytes,
        )


if __name__ == "__main__":
    header = [
        "Database",
        "Errors",
        "Lost",
        "All done, s",
        "p99, s",
        "Empty endpoint's p99, s",
        "Ratio",
        "Web and database CPU, s",
        "With the empty endpoint, s",
        "Web process, MB",
        "With the empty endpoint, MB",
    ]
    print_table(header, map(measure, load.ENGINES))
