"""Simulated terminals that keep sending, and retry as the real ones do."""

import time
from collections import Counter
from threading import Event, Thread
from uuid import UUID

import httpx
from sqlalchemy import func, select

from taskbook.tables import Record, Revision
from tests.support.site import eventually, new_record


class Crowd:
    def __init__(self, clients, pause=0.02):
        self.receipted, self.replies = [], Counter()
        self._pause, self._leaving = pause, Event()
        self._threads = [Thread(target=self._work, args=(one,), daemon=True) for one in clients]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._leaving.set()
        for thread in self._threads:
            thread.join()

    def gets_through(self):
        count = len(self.receipted)
        eventually(lambda: len(self.receipted) > count + 20)

    def meets(self, reply):
        count = self.replies[reply]
        eventually(lambda: self.replies[reply] > count)

    def assert_nothing_lost_or_doubled(self, db):
        receipted = list(map(UUID, self.receipted))
        with db.read() as tx:
            copies = select(Record.uuid, func.count()).join(Revision).group_by(Record.uuid)
            held = dict(tx.execute(copies.where(Record.terminal_id.is_not(None))).all())
        assert {held.get(uuid) for uuid in receipted} == {1}
        assert set(self.replies) <= {"stored", "repeated", 502, 503, "no reply"}

    def _work(self, client):
        record = new_record()
        while not self._leaving.is_set():
            self.replies[reply := self._send(client, record)] += 1
            if reply in ("stored", "repeated"):
                self.receipted.append(record["id"])
                record = new_record()
            time.sleep(self._pause)

    def _send(self, client, record):
        try:
            response = client.post("/records", json={"records": [record]})
        except httpx.TransportError:
            return "no reply"
        return (
            response.json()["receipts"][0]["status"]
            if response.is_success
            else response.status_code
        )
