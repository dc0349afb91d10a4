"""Simulated terminals and a simulated expert, who use the API as any client would."""

import random
from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

import httpx

from taskbook import clock
from taskbook.demo.books import Story

PAST_DAYS = 28
WORKING_HOURS = range(7, 18)
SATURDAY = 5
WEEKEND_SHARE = 0.25  # Of a weekday's records.
# The mean and spread of the logarithm of the seconds that one parameter takes to enter.
LOG_ENTRY_SECONDS = (2.2, 0.3)
# The expert stays this many records behind, so that a visitor finds some to label.
BACKLOG = 12
MOST_HOURS_TO_A_LABEL = 40


@dataclass(frozen=True)
class ApiTokens:
    admin: str
    expert: str


@dataclass(frozen=True)
class SimulatedRecord:
    row: dict[str, Any]
    entered_at: datetime
    uuid: str = field(default_factory=lambda: str(uuid4()))


class Simulation:
    """Plays one story: declares its book, and then enters and labels its rows."""

    def __init__(self, client: httpx.Client, story: Story, tokens: ApiTokens) -> None:
        self.story = story
        # The pace of its past, so that the forecast on its page holds.
        self.seconds_between_rows = int(timedelta(days=PAST_DAYS).total_seconds() / story.past_rows)
        self._client = client
        self._tokens = tokens
        self._path = f"/books/{story.declaration['slug']}"
        self._random = random.Random(1)
        self._terminal_tokens: dict[str, str] = {}
        self._past = list(map(SimulatedRecord, story.rows, self._past_times(story.past_rows)))
        self._past_played = 0
        self._upcoming = deque(story.rows[story.past_rows :])
        self._unlabelled: deque[SimulatedRecord] = deque()

    def declare(self, members: dict[str, str]) -> None:
        """Make the book, with its policy, its terminals, and these members in their roles."""
        admin = self._tokens.admin
        self._send("POST", "/books", admin, self.story.declaration)
        self._send("PATCH", f"{self._path}/policy", admin, self.story.policy)
        for name, role in members.items():
            self._send("PUT", f"{self._path}/members/{name}", admin, {"role": role})
        for name in sorted({row["terminal"] for row in self.story.rows}):
            terminal = {"name": name, "simulated": True}
            reply = self._send("POST", f"{self._path}/terminals", admin, terminal)
            self._terminal_tokens[name] = reply["token"]

    def play_past(self, up_to: int | None = None) -> None:
        """Enter and label the rest of the past, or only `up_to` so many rows in all."""
        records = self._past[self._past_played : up_to]
        self._past_played += len(records)
        self._enter(records)
        self._label_all_but_the_backlog(backdated=True)

    def play_next_row(self) -> None:
        """Enter one more row now, if any is left, and label the oldest that waits."""
        if self._upcoming:
            self._enter([SimulatedRecord(self._upcoming.popleft(), clock.now())])
            self._label_all_but_the_backlog(backdated=False)

    def has_trained(self) -> bool:
        return bool(self._send("GET", f"{self._path}/runs", self._tokens.admin)["serving"])

    def _past_times(self, count: int) -> list[datetime]:
        """Return random times in working hours, in order, with fewer at weekends."""
        now = clock.now()
        times: list[datetime] = []
        while len(times) < count:
            time = now - timedelta(days=self._random.uniform(0, PAST_DAYS))
            if time.hour not in WORKING_HOURS:
                continue
            if time.weekday() < SATURDAY or self._random.random() < WEEKEND_SHARE:
                times.append(time)
        return sorted(times)

    def _enter(self, records: list[SimulatedRecord]) -> None:
        """Send the records as one batch from each terminal, which then reports an empty outbox."""
        batches = defaultdict(list)
        for record in records:
            batches[record.row["terminal"]].append(self._as_sent(record))
        self._unlabelled.extend(records)
        for terminal, batch in batches.items():
            token = self._terminal_tokens[terminal]
            self._send("POST", f"{self._path}/records", token, {"records": batch})
            contact = {"sent_at": clock.now().isoformat(), "waiting": 0}
            self._send("POST", f"{self._path}/contact", token, contact)

    def _as_sent(self, record: SimulatedRecord) -> dict[str, Any]:
        keys = [parameter["key"] for parameter in self.story.declaration["parameters"]]
        return {
            "id": record.uuid,
            "version": 1,
            "values": {key: record.row[key] for key in keys},
            "entered_at": record.entered_at.isoformat(),
            "entry_seconds": len(keys) * self._random.lognormvariate(*LOG_ENTRY_SECONDS),
        }

    def _label_all_but_the_backlog(self, backdated: bool) -> None:
        """Label records with their rows' true values: now, or `backdated` to soon after entry."""
        target = self.story.declaration["targets"][0]["key"]
        labels = []
        while len(self._unlabelled) > BACKLOG:
            record = self._unlabelled.popleft()
            labelled_at = self._hours_after(record.entered_at) if backdated else clock.now()
            labels.append(
                {
                    "record": record.uuid,
                    "target": target,
                    "value": record.row[target],
                    "labelled_at": labelled_at.isoformat(),
                }
            )
        self._send("POST", f"{self._path}/labels", self._tokens.expert, {"labels": labels})

    def _hours_after(self, time: datetime) -> datetime:
        return time + timedelta(hours=self._random.uniform(1, MOST_HOURS_TO_A_LABEL))

    def _send(self, method: str, path: str, token: str, body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {token}"}
        response = self._client.request(method, path, json=body, headers=headers)
        return response.raise_for_status().json()
