"""The people and the phone of a walk, and what their screens show."""

import html
import re
from collections import deque

from tests.labels.support import QUEUE
from tests.records.support import TABLE
from tests.support.contacts import Listener
from tests.support.site import GRADE, SOIL
from tests.transfer.collect import support as collect
from tests.walk.ledger import EXPERTS, FACT_FIELD, FACT_TARGET, FIELDS, LARGEST


def forms_on(page, action):
    """Return the address and hidden boxes of each form whose address ends in `action`."""
    forms = re.findall(rf'action="([^"]*{action})"(.*?)</form>', page.text, re.S)
    hidden = r'type="hidden" name="([^"]+)" value="([^"]*)"'
    found = []
    for path, body in forms:
        boxes = {}
        for name, value in re.findall(hidden, body):
            boxes.setdefault(name, []).append(html.unescape(value))
        found.append((path, boxes))
    return found


def conflicts_on(page):
    """Return each conflict on a record's page: its address, and its stored and offered numbers."""
    found = []
    for notice in re.findall(r'<section class="notice warning">(.*?)</section>', page.text, re.S):
        action = re.search(r'action="([^"]+/conflicts/\d+)"', notice)
        if action is None:  # It lists the record's flags.
            continue
        changes = re.findall(r"(\d+)\s+→\s+(\d+)", re.sub(r"<[^>]*>", " ", notice))
        found.append(
            (action[1], {int(old) for old, _ in changes}, {int(new) for _, new in changes})
        )
    return found


def queue_length(page):
    """Return how many records the queue's page says there are, even if others hold them all."""
    told = re.search(r"(\d+) records? (to label|open\.)", page.text)
    return int(told[1]) if told else 0


class Phone:
    """A terminal, which knows its records only as of its last contact and its own corrections."""

    def __init__(self, book):
        self.api = book.terminal()
        self.terminal_id = self.api.id
        self.is_revoked = False
        self.outbox = deque()
        # By id: the values that it shows, and how a correction would name them.
        self.records = {}
        self.disowned = set()  # The ids of records from before it lost its token.
        self.listener = Listener(self.api)

    def contact(self):
        """Return the records that the server lists for it, by id."""
        if self.is_revoked:
            return {}
        self.listener.api = self.api
        news = self.listener.contact(waiting=len(self.outbox), known_versions=[1])
        return {record["id"]: record for record in news["records"]}

    def refresh(self):
        self.records = {
            uuid: (
                record["values"],
                {
                    "replaces": record["revision"],
                    "follows_own": False,
                    "answers": record["request"] or "",
                },
            )
            for uuid, record in self.contact().items()
        }

    def sent_back(self):
        """Return the comment on each record that it is asked to check, by id."""
        listed = self.contact().values()
        return {record["id"]: record["comment"] for record in listed if record["comment"]}


class Desks:
    """A book with two targets, its admin, three experts, an asker, a phone and Collect."""

    def __init__(self, site, quorum):
        self.site = site
        self.book = site.create_book(
            parameters=[{"key": key, "type": "number", "min": 0, "max": LARGEST} for key in FIELDS],
            targets=[*SOIL["targets"], GRADE],
            context=[
                {"key": "photo", "type": "photo", "required": False},
                GRADE | {"key": FACT_FIELD, "fact_for": FACT_TARGET},
            ],
            quorum=quorum,
            replies=True,
        )
        self.apis = {name: self.book.member(name) for name in EXPERTS} | {"admin": self.book.admin}
        self.browsers = {name: site.visitor(name) for name in self.apis}
        self.browsers["asker"] = self.book.visitor("asker", "viewer")
        self.csrf = {name: browser.csrf() for name, browser in self.browsers.items()}
        self.phone = Phone(self.book)
        self.collect = collect.Phone(self.book, "Collect")
        self.last_sent = None  # Collect's last form, and its values.

    def open(self, name, path):
        return self.browsers[name].get(path).raise_for_status()

    def post(self, name, path, boxes):
        """Send a form, and return True if it was taken. It may be refused, but never crash."""
        page = self.browsers[name].post(path, data=boxes | {"csrf": self.csrf[name]})
        assert page.status_code in (200, 403, 404, 409), f"{page.status_code} from {page.url}"
        return bool(page.history)

    def correction_form(self, case):
        """Return the address of the admin's form for a record, and its boxes as they are shown."""
        [(path, boxes)] = forms_on(self.open("admin", f"{TABLE}/{case.id}"), case.id)
        boxes |= {f"value:{key}": f"{case.values[key]:g}" for key in FIELDS}
        return path, boxes | {f"value:{FACT_FIELD}": case.values.get(FACT_FIELD, "")}

    def disputes(self, name):
        """Return the form of each dispute that the user is shown, by record and target."""
        forms = forms_on(self.open(name, f"{QUEUE}/disputes"), "/disputes")
        return {(boxes["record"][0], boxes["target"][0]): (path, boxes) for path, boxes in forms}
