from taskbook.messages.alerts import RunFailed
from taskbook.messages.jobs import ProcessKilled
from taskbook.services.events import alerts

ALERTS = "/books/soil/progress/alerts"


def inbox_of(book):
    with book.site.db.read() as tx:
        return alerts.inbox(tx, book.site.db.settings, book.row())


def test_unread_alerts_are_all_counted_though_only_the_newest_are_listed(site, book, monkeypatch):
    monkeypatch.setattr(alerts, "LISTED", 2)
    book_id = book.row().id
    with site.db.write() as tx:
        for run in (1, 2, 3, 3):
            alerts.add(tx, book_id, RunFailed(run=run, cause=ProcessKilled()))

    assert inbox_of(book).unread == 3
    assert [alert.message.run for alert in inbox_of(book).alerts] == [3, 2]

    site.visitor("admin").submit(ALERTS)

    assert inbox_of(book).unread == 0
