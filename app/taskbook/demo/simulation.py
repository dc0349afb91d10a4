"""Simulated terminals and a simulated expert, who use the API as any client would."""

import random
from collections import deque
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

import httpx

from taskbook import clock
from taskbook.demo.books import Story

HISTORY_DAYS = 28
# The expert stays this many records behind, so that a visitor finds some to label.
BACKLOG = 12


class Simulation:
    def __init__(self, client: httpx.Client, story: Story, admin: str, expert: str) -> None:
        """`admin` and `expert` are API tokens."""
        self.client, self.story, self.admin, self.expert = client, story, admin, expert
        self.path = f"/books/{story.declaration['slug']}"
        self.random = random.Random(1)
        self.terminals: dict[str, str] = {}
        self.unlabelled: deque[tuple[str, dict[str, Any], datetime]] = deque()
        times = sorted(self._working_hours(story.history))
        self.past, self.played = list(zip(story.rows, times, strict=False)), 0
        self.upcoming = deque(story.rows[story.history :])

    def declare(self, members: dict[str, str]) -> None:
        self._send("/books", self.admin, self.story.declaration)
        self._send(f"{self.path}/policy", self.admin, self.story.policy, "PATCH")
        for name, role in members.items():
            self._send(f"{self.path}/members/{name}", self.admin, {"role": role}, "PUT")
        for name in sorted({row["terminal"] for row in self.story.rows}):
            new = {"name": name, "simulated": True}
            self.terminals[name] = self._send(f"{self.path}/terminals", self.admin, new)["token"]

    def play_history(self, rows: int) -> None:
        """Enter and label the past, up to this many rows in all."""
        self._enter(self.past[self.played : rows])
        self._label(delay_hours=40)
        self.played = rows

    def has_trained(self) -> bool:
        return bool(self._send(f"{self.path}/runs", self.admin, None, "GET")["serving"])

    def step(self) -> None:
        if self.upcoming:
            self._enter([(self.upcoming.popleft(), clock.now())])
            self._label(delay_hours=None)

    def _working_hours(self, count: int) -> Iterator[datetime]:
        """Yield past times by day, fewer of them at weekends."""
        now = clock.now()
        while count:
            time = now - timedelta(days=self.random.uniform(0, HISTORY_DAYS))
            if 7 <= time.hour < 18 and (time.weekday() < 5 or self.random.random() < 0.25):
                count -= 1
                yield time

    def _enter(self, rows: list[tuple[dict[str, Any], datetime]]) -> None:
        keys = [parameter["key"] for parameter in self.story.declaration["parameters"]]
        batches: dict[str, list[dict[str, Any]]] = {}
        for row, time in rows:
            record = {
                "id": str(uuid4()),
                "version": 1,
                "values": {key: row[key] for key in keys},
                "entered_at": time.isoformat(),
                "entry_seconds": len(keys) * self.random.lognormvariate(2.2, 0.3),
            }
            batches.setdefault(self.terminals[row["terminal"]], []).append(record)
            self.unlabelled.append((str(record["id"]), row, time))
        for token, records in batches.items():
            self._send(f"{self.path}/records", token, {"records": records})
            self._send(
                f"{self.path}/contact", token, {"sent_at": clock.now().isoformat(), "waiting": 0}
            )

    def _label(self, delay_hours: float | None) -> None:
        """Give the table's own value, as of up to `delay_hours` after entry, or else as of now."""
        target, labels = self.story.declaration["targets"][0]["key"], []
        while len(self.unlabelled) > BACKLOG:
            uuid, row, time = self.unlabelled.popleft()
            when = (
                time + timedelta(hours=self.random.uniform(1, delay_hours))
                if delay_hours
                else clock.now()
            )
            labels.append(
                {
                    "record": uuid,
                    "target": target,
                    "value": row[target],
                    "labelled_at": when.isoformat(),
                }
            )
        self._send(f"{self.path}/labels", self.expert, {"labels": labels})

    def _send(self, path: str, token: str, body: object, method: str = "POST") -> Any:
        headers = {"Authorization": f"Bearer {token}"}
        return (
            self.client.request(method, path, json=body, headers=headers).raise_for_status().json()
        )
