import re

import pytest

from taskbook.services.accounts import users
from taskbook.services.insights import todo
from taskbook.services.insights.todo import Task, TaskKind
from taskbook.services.labels import queue
from tests.support.site import new_record, words


def tasks_of(site, name):
    with site.db.read() as tx:
        [card] = todo.shelf(tx, users.find(tx, name)).cards
    return card.tasks


def test_each_user_is_given_only_the_tasks_of_their_role(site, book, terminal):
    book.member("ann", "expert")
    book.member("vic", "viewer")
    record = new_record()
    terminal.submit(record, new_record())
    terminal.submit(record | {"values": {"ph": 3}})

    assert tasks_of(site, "vic") == []
    assert tasks_of(site, "ann") == [Task(TaskKind.LABEL, 2)]
    assert tasks_of(site, "admin") == [Task(TaskKind.LABEL, 2), Task(TaskKind.REVIEW_CONFLICTS, 1)]


@pytest.mark.sqlite_only
def test_a_long_queue_is_not_counted_to_its_end(site, book, terminal, monkeypatch):
    monkeypatch.setattr(queue, "MOST_COUNTED", 2)
    terminal.submit(new_record(), new_record(), new_record())

    assert tasks_of(site, "admin") == [Task(TaskKind.LABEL_MANY, 2)]


@pytest.mark.sqlite_only
def test_every_kind_of_task_shows_its_count_and_leads_to_a_page(site, book, monkeypatch):
    counts = range(701, 701 + len(TaskKind))
    monkeypatch.setattr(todo, "_possible_tasks", lambda *_: map(Task, TaskKind, counts))
    admin = site.visitor("admin")

    page = admin.get("/")

    assert re.findall(r"\b7\d\d\b", words(page)) == list(map(str, counts))
    links = re.findall(r'href="([^"]*)">[^<]*\b7\d\d\b', page.text)
    assert [admin.get(link).status_code for link in links] == [200] * len(TaskKind)
