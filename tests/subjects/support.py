"""A book of plots with a register, as its admin and a terminal use it."""

import re

from taskbook import clock
from taskbook.services.subjects import register
from tests.support.site import SOIL, new_record

SUBJECTS = "/books/soil/records/subjects"
LIST = "plot,label,kind,area\nP-1,Mill field,clay,2.5\nP-2,Long acre,sand,\nP-3,,,7\n"
EVERYTHING = {"display_names": "on", "fixed_values": "on", "last_visit": "on", "visit_fields": "ph"}
FIELDS = {
    "parameters": SOIL["parameters"],
    "context": [{"key": "plot", "type": "subject"}, {"key": "area", "type": "number"}],
}


def plot_book(site):
    return Plots(site.create_book(**FIELDS))


class Plots:
    def __init__(self, book):
        self.book = book
        self.admin = book.site.visitor("admin")

    def post(self, action, **boxes):
        return self.admin.submit(f"{SUBJECTS}/{action}", boxes)

    def do(self, action, **boxes):
        return self.post(action, **boxes).raise_for_status()

    def upload(self, text):
        return self.admin.submit(f"{SUBJECTS}/upload", files={"file": ("list.csv", text.encode())})

    def confirm(self, preview, **boxes):
        digest = re.search(r'name="confirmed" value="(\w+)"', preview.text)[1]
        return self.post("import", confirmed=digest, **boxes)

    def load(self, text=LIST, **boxes):
        return self.confirm(self.upload(text).raise_for_status(), **boxes).raise_for_status()

    def share(self, **ticks):
        self.do("phones", names="true", **ticks)

    def visit(self, plot, ph=6.5, **more):
        record = new_record({"plot": plot, "ph": ph}, **more)
        assert self.book.admin.statuses(record) == ["stored"]
        return record

    def counted(self):
        with self.book.site.db.read() as tx:
            return register.with_record_counts(tx, self.book.row())

    def counts(self):
        return {subject.name: count for subject, count in self.counted()}

    def subject(self, name):
        with self.book.site.db.read() as tx:
            return register.named(tx, self.book.row(), name)


class Copy:
    """A terminal's copy of the register, kept as a phone keeps it."""

    def __init__(self, api):
        self.api = api
        self.cursor = None
        self.by_id = {}

    def offer(self):
        call = {"sent_at": clock.now().isoformat(), "waiting": 0}
        return self.api.call("POST", "/contact", call)["subjects"]

    def ask(self, **more):
        news = self.api.call("POST", "/contact/subjects", {"cursor": self.cursor} | more)
        self.cursor = news["cursor"]
        merged = ({} if news["is_fresh"] else self.by_id) | news["subjects"]
        self.by_id = {key: entry for key, entry in merged.items() if entry}
        return news

    def synced(self):
        while self.ask()["has_more"]:
            pass
        return {entry["name"]: entry for entry in self.by_id.values()}
