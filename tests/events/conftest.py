import pytest

from taskbook.messages.alerts import RunFailed
from taskbook.messages.jobs import ProcessKilled
from taskbook.services.events import alerts
from taskbook.services.jobs import queue
from taskbook.services.jobs.registry import Lane
from taskbook.settings import Settings
from tests.support import jobs, mail
from tests.support.site import words


class Alerting:
    """The book's Alerts page as its admin uses it, and the worker's part in sending mail."""

    path = "/books/soil/progress/alerts"

    def __init__(self, site, book):
        self.site = site
        self.book_id = book.row().id
        self.admin = site.visitor("admin")

    def configure(self, settings, **changes):
        self.site.db.settings = Settings(**(dict(self.site.db.settings) | settings | changes))

    def press(self, action, **fields):
        return words(self.admin.submit(f"{self.path}/{action}", **fields))

    def set_webhook(self, url):
        return words(self.admin.submit("/books/soil/progress/webhook", url=url))

    def page(self):
        return self.admin.read(self.path)

    def fail_runs(self, *runs):
        with self.site.db.write() as tx:
            for run in runs:
                alerts.add(tx, self.book_id, RunFailed(run=run, cause=ProcessKilled()))

    def send_mail(self):
        jobs.skip_waits(self.site.db)
        queue.add_due(self.site.db)
        jobs.do_ready(self.site.db, Lane.EMAIL)


@pytest.fixture
def alerting(site, book):
    return Alerting(site, book)


@pytest.fixture
def mailbox(alerting, tmp_path):
    """The server's mail server. The book lists one address."""
    with mail.serving(tmp_path) as mailbox:
        alerting.configure(mailbox.settings)
        alerting.press("addresses", addresses="ann@lab.test")
        yield mailbox
