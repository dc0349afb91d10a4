"""What the chapters of the rich story share."""

import random

from tests.formats.making import internals
from tests.formats.owner import Owner
from tests.support.site import new_record


class Story(Owner):
    """The admin of a server whose history is being made."""

    def __init__(self, site, calendar):
        super().__init__(site, site.admin_token)
        self.db = site.db
        self.calendar = calendar
        self.random = random.Random(0)
        self.records = {}  # By book: the records whose API reads are kept.
        self.histories = []  # The records of the orchard whose pages are kept too.
        self.imports = {}  # Each import's number, by its file's name.
        self.photos = []  # The addresses of photos, media and sent forms.

    def keep(self, book, *records):
        self.records.setdefault(book.slug, []).extend(record["id"] for record in records)

    def enter(self, client, values, **more):
        record = new_record(values, **more)
        assert client.statuses(record) == ["stored"]
        return record

    def tick(self):
        """Let the worker catch up. An analysis rests a while before it is renewed."""
        self.calendar.skip(minutes=15)
        internals.tick(self.db)

    def train(self, book, **recipe):
        book.admin.call("POST", "/runs", recipe)
        return internals.train(self.db)

    def train_when_due(self):
        internals.queue_due_runs(self.db)
        return internals.train(self.db)

    def upload(self, slug, name, rows):
        """Upload a CSV file, to a new book if `slug` is None, and return the import's number."""
        text = "".join(",".join(map(str, row)) + "\n" for row in rows)
        path = f"/books/{slug}/records/imports" if slug else "/imports"
        response = self.post(path, files={"file": (name, text.encode())})
        self.imports[name] = int(response.url.path.rpartition("/")[2])
        return self.imports[name]

    def preview(self, slug, name, rows):
        number = self.upload(slug, name, rows)
        internals.do_jobs(self.db)
        return number

    def load(self, slug, name, rows, choices=None):
        number = self.preview(slug, name, rows)
        self.post(f"/imports/{number}", {"load": ""} | (choices or {}))
        internals.do_jobs(self.db)
        assert f"{name} is imported" in (page := self.browser.read(f"/imports/{number}")), page
        return number
