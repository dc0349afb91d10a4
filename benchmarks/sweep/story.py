"""A book's life, in steps that each touch as much of it as they can."""

import sys

from sqlalchemy import select

from benchmarks import load
from benchmarks.sweep import crawl, errands
from benchmarks.sweep.markup import Markup
from benchmarks.sweep.meter import Meter
from benchmarks.sweep.routes import Routes
from taskbook import clock
from taskbook.db import slices
from taskbook.tables import Import, Record, Verdict
from tests.support.site import PASSWORD, Book, new_record, words
from tests.transfer.collect.support import Phone

BOOK = "/books/soil"
API = "/api/v1/books/{slug}"
DESIGN = ("parameters", "context", "targets")


class Story:
    def __init__(self, site, taskbook, shape):
        self.site, self.taskbook, self.shape = site, taskbook, shape
        self.meter = Meter(site)
        self.routes = Routes(site.db)
        self.book = Book(site, "soil")
        self.api = self.routes.follow(self.book.admin)
        self.admin = self.routes.follow(load.sign_in(site))
        # From here on, a command starts from nothing, as a user's does.
        taskbook.program = [sys.executable, "-c", "from taskbook import cli; cli.main()"]

    def tell(self, chapters):
        # In a book of its own, so that the measured one keeps its size. All share one database.
        door = self.site.create_book(slug="door")
        with self.meter.watching(door.terminal(), {"ph": 6.5}):
            self.move_in()
            for chapter in chapters:
                getattr(self, chapter)()

    def command(self, name, *arguments, title="", stdin=""):
        with self.meter.step(f"taskbook {name} {title}".strip()):
            self.taskbook(*name.split(), *arguments, stdin=stdin)

    def call(self, method, path, body=None, title="", client=None):
        route = self.routes.name_of(method, f"/api/v1{BOOK}{path.partition('?')[0]}")
        with self.meter.step(f"{route} {title}".strip()):
            return (client or self.api).call(method, path, body)

    def post(self, path, fields=None, file=None, title=""):
        data = {"csrf": self.admin.csrf()} | (fields or {})
        files = {"file": (file.name, file.read_bytes())} if file else None
        with self.meter.step(
            f"{self.routes.name_of('POST', path.partition('?')[0])} {title}".strip()
        ):
            response = self.admin.post(path, data=data, files=files)
        assert response.is_success, words(response)
        return response

    def uuids(self, *conditions):
        with self.site.db.read() as tx:
            its_own = select(Record.uuid).filter_by(book_id=self.book.row().id).where(*conditions)
            return list(map(str, tx.scalars(its_own.order_by(Record.id))))

    def move_in(self):
        kinds = ("--column", "sample=reference", "--column", "plot=subject")
        targets = ("--target", "y", "--target", "grade")
        self.command("import", "soil", self.shape.records(), *kinds, *targets)
        index = {"marks": {key: {"group": "quantitative"} for key in self.shape.keys}}
        self.book.set_policy(quorum=3, offline_answers=True, replies=True, index=index)
        self.command("subjects", "soil", self.shape.plots())
        spec = self.api.read("")
        design = {"slug": "twin", "title": "Twin"} | {key: spec[key] for key in DESIGN}
        with self.meter.step("POST /api/v1/books"):
            self.routes.follow(self.site.api(self.site.admin_token)).call("POST", "/books", design)

    def label(self):
        """Rules come and go. Two simulated experts then agree, and two become enough."""
        for title, limit in (("first rules", 50), ("edited rules", 0), ("no rules", None)):
            rules = [] if limit is None else [{"when": f"p0 < {limit}", "then": "p1"}]
            self.call("PATCH", "/policy", {"rules": {"y": rules}}, title)
        open_records = self.uuids(~select(Verdict).filter_by(record_id=Record.id).exists())
        for name in ("first expert", "second expert"):
            expert = self.routes.follow(self.book.member(name))
            votes = [
                {"record": uuid, "target": target, "value": value}
                for at, uuid in enumerate(open_records[10:])
                for target, value in (("y", at % 9), ("grade", "good" if at % 9 > 5 else "poor"))
            ]
            for part in slices(votes, 5000):
                self.call("POST", "/labels", {"labels": part}, client=expert)
        self.call("PATCH", "/policy", {"quorum": 2}, "quorum")

    def train(self):
        self.command("train", "soil")
        self.call("POST", "/answers", {"values": self.shape.case})
        run = self.call("GET", "/runs")["serving"]
        self.call("POST", f"/runs/{run}/serve")
        self.command("ask", "soil", self.shape.cases())
        self.post(f"{BOOK}/ask/file", file=self.shape.cases())
        self.post(f"{BOOK}/ask", {f"value:{key}": "1.5" for key in self.shape.keys})

    def enter(self):
        made = self.call("POST", "/terminals", {"name": "North field"})
        terminal = self.routes.follow(self.site.api(made["token"], BOOK))
        records = [new_record(self.shape.case, subject="Plot 2") for _ in range(1000)]
        self.call("POST", "/records", {"records": records}, client=terminal)
        correction = {"replaces": 1, "version": 1, "values": self.shape.case | {"p0": 2}}
        self.call("POST", f"/records/{records[0]['id']}/revisions", correction, client=terminal)
        contact = {"sent_at": clock.now().isoformat(), "waiting": 0, "known_versions": []}
        self.call("POST", "/contact", contact, client=terminal)
        self.call("POST", "/contact/subjects", {}, client=terminal)
        with self.meter.step("GET /odk/{token}/formList"):
            phone = Phone(self.book, "Collect")
        self.routes.follow(phone.http)
        phone.refresh()
        with self.meter.step("POST /odk/{token}/submission"):
            phone.enter("".join(f"<{key}>1</{key}>" for key in self.shape.keys))
        self.call("DELETE", f"/terminals/{phone.id}")

    def read(self):
        [uuid, *_] = self.uuids()
        for path in ("", "/accumulation", "/policy", "/disputes", f"/records/{uuid}"):
            self.call("GET", path)
        for title, query in {
            "sorted": "sort=value:p0",
            "searched": "search=nothing",
            "filtered": "column=p0&test=at least&value=0",
        }.items():
            with self.meter.step(f"GET /books/{{slug}}/records {title}"):
                self.admin.get(f"{BOOK}/records?{query}").raise_for_status()
        for path in ("model", "learnt", "xlsform", "export", "export?format=xlsx"):
            with self.meter.step(f"GET {API}/{path}"):
                self.api.get(f"/{path}")
        unlinked = ("/healthz", "/readyz", "/reference", "/api/v1/openapi.json", "/sign-in")
        crawl.explore(self, "/", BOOK, *unlinked)

    def run_commands(self):
        folder = self.shape.folder
        self.command("export", "soil", "--output", folder / "all.csv")
        self.command("export", "soil", "--output", folder / "all.xlsx", title="XLSX")
        self.command("import", "soil", folder / "all.csv", title="of its export")
        self.command("rank", "soil", "--output", folder / "ranked.csv")
        self.command("fuzzy", "soil")
        self.command("forecast", self.shape.log(), "--need", 500, "--now", "2021-01-01T00:00Z")
        self.command("user add", "ann", "--role", "expert", "--password-stdin", stdin=PASSWORD)
        self.command("user reset", "ann", "--password-stdin", stdin=PASSWORD)
        self.command("token", "ann")
        self.command("migrate")
        with self.meter.step("taskbook status"):
            self.taskbook.attempt("status")
        (folder / "form.xlsx").write_bytes(self.api.get("/xlsform").content)
        self.command("form", "copy", folder / "form.xlsx", "--target", "verdict=low,high")

    def import_again(self):
        """Each file goes through the browser, and the first two are then undone."""
        files = {
            "new rows": lambda: self.shape.records(prefix="T"),
            "every row edited": lambda: self.shape.records(raised_by=1),
            "late results": self.shape.results,
        }
        for title, write in files.items():
            self.post(f"{BOOK}/records/imports", file=write(), title=title)
            page = f"/imports/{max(self.site.rows(Import.id))}"
            self.post(page, {"load": ""}, title=title)
            if title != "late results":
                self.post(f"{page}/undo", title=title)

    def run_errands(self):
        errands.run(self)

    def redesign(self):
        spec = self.api.read("")
        context = [*spec["context"], {"key": "remark", "type": "note"}]
        targets = [*spec["targets"], {"key": "sold", "type": "choice", "levels": ["no", "yes"]}]
        design = {"parameters": spec["parameters"], "context": context, "targets": targets}
        self.call("POST", "/versions", design, "with a new target")
        self.book.set_policy(rules={})  # One that a pressed button has saved may use the field.
        self.post(f"{BOOK}/design/kind?field=p1&kind=note")

    def forecast_a_series(self):
        kinds = ("--series", "level", "--column", "well=subject")
        self.command("import", "wells", self.shape.readings(), *kinds, title="of a series")
        self.command("train", "wells", title="of a series")
        self.command("series", "wells")
        wells = self.routes.follow(Book(self.site, "wells").admin)
        with self.meter.step(f"GET {API}/series"):
            wells.read("/series")

    def erase(self):
        preview = self.post(f"{BOOK}/erase", {"subject": "Plot 1"}, title="preview")
        [form] = (form for form in Markup(preview).forms if "confirmed" in form.fields)
        self.post(f"{BOOK}/erase", form.fields)
        if not self.site.db.settings.database_url:
            self.command("compact")

    def delete(self):
        self.post(f"{BOOK}/settings/book/archive", {"archived": "true"})
        self.post(f"{BOOK}/settings/book/delete", {"short_name": "soil"})

    def back_up(self):
        backup = self.shape.folder / "all.zip"
        self.command("backup", backup)
        engine = "PostgreSQL" if self.site.db.settings.database_url else "SQLite"
        with load.empty_database(engine) as (_, other), self.meter.step("taskbook restore"):
            other.program = self.taskbook.program
            other("restore", backup)


CHAPTERS = (
    "label",
    "train",
    "enter",
    "read",
    "run_commands",
    "back_up",
    "import_again",
    "run_errands",
    "redesign",
    "erase",
    "forecast_a_series",
    "delete",
)
