"""A real server on a real database, and the clients that tests use it through."""

import asyncio
import html
import re
import socket
import ssl
import time
from functools import cache
from threading import Event, Thread
from uuid import uuid4

import httpx
import uvicorn
from pwdlib.hashers.argon2 import Argon2Hasher
from sqlalchemy import select

from taskbook.services.accounts import users
from taskbook.services.books import books
from taskbook.tables import Role
from taskbook.web.app import create_app

PASSWORD = "correct horse"
SOIL = {
    "slug": "soil",
    "title": "Soil",
    "parameters": [
        {"key": "ph", "type": "number", "min": 0, "max": 14},
        {"key": "kind", "type": "choice", "levels": ["clay", "sand"], "required": False},
    ],
    "targets": [{"key": "yield", "type": "number", "min": 0, "max": 100}],
}
GRADE = {"key": "grade", "type": "choice", "levels": ["poor", "fair", "good"]}
LONGEST_PAUSE = 0.5

# Loading the system's certificates anew would be the slowest part of making a client.
TLS = ssl.create_default_context()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=240):
    """Return the condition's first true value. One that is slow to check is checked less often."""
    deadline = time.monotonic() + seconds
    while True:
        asked_at = time.monotonic()
        if result := condition():
            return result
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(min(0.05 + 4 * (time.monotonic() - asked_at), LONGEST_PAUSE))


def new_record(values=None, **more):
    return {"id": str(uuid4()), "version": 1, "values": values or {"ph": 6.5}} | more


@cache
def password_hash():
    """A hash states its own cost, so this one is quick to check."""
    return Argon2Hasher(time_cost=1, memory_cost=64).hash(PASSWORD)


class Api(httpx.Client):
    def __init__(self, url, token, path="", tls=TLS):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=f"{url}/api/v1{path}", headers=headers, verify=tls, timeout=60)
        self.token = token

    def read(self, path):
        return self.call("GET", path)

    def call(self, method, path, body=None):
        response = self.request(method, str(self.base_url).rstrip("/") + path, json=body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def submit(self, *records, **more):
        return self.call("POST", "/records", {"records": records} | more)["receipts"]

    def statuses(self, *records):
        return [receipt["status"] for receipt in self.submit(*records)]

    def correct(self, record, values, replaces=1, **more):
        body = {"replaces": replaces, "version": 1, "values": values} | more
        return self.call("POST", f"/records/{record['id']}/revisions", body)["receipts"][0]

    def label(self, record, value, target="yield", **more):
        label = {"record": record["id"], "target": target, "value": value} | more
        self.call("POST", "/labels", {"labels": [label]})

    def record(self, record):
        return self.read(f"/records/{record['id']}")


class Visitor(httpx.Client):
    """A browser without JavaScript."""

    def __init__(self, url, **more):
        super().__init__(base_url=url, follow_redirects=True, verify=TLS, timeout=60, **more)

    def csrf(self):
        return re.search(r'name="csrf" value="(\w+)"', self.get("/sign-in").text)[1]

    def submit(self, path, fields=None, files=None, **more):
        return self.post(path, data={"csrf": self.csrf(), **(fields or {}), **more}, files=files)

    def sign_in(self, name, password=PASSWORD):
        return self.submit("/sign-in", name=name, password=password)

    def read(self, path):
        return words(self.get(path).raise_for_status())


def words(response):
    """Return the text that a page shows."""
    body = re.sub(r"data-figure='[^']*'", "", response.text.partition("<main")[2])
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


class Book:
    def __init__(self, site, slug):
        self.site, self.slug, self.path = site, slug, f"/books/{slug}"
        self.admin = site.api(site.admin_token, self.path)

    def terminal(self, name="North field"):
        made = self.admin.call("POST", "/terminals", {"name": name})
        client = self.site.api(made["token"], self.path)
        client.id = made["id"]
        return client

    def member(self, name, role="expert"):
        token = self.site.add_user(name, role)
        self.admin.call("PUT", f"/members/{name}", {"role": role})
        return self.site.api(token, self.path)

    def visitor(self, name, role="expert"):
        self.member(name, role)
        return self.site.visitor(name)

    def fill(self, rows, **more):
        """Enter and label (values, verdicts) pairs, and return the records."""
        records = [new_record(values) for values, _ in rows]
        assert set(self.admin.statuses(*records)) == {"stored"}
        labels = [
            {"record": record["id"], "target": key, "value": value} | more
            for record, (_, verdicts) in zip(records, rows, strict=True)
            for key, value in verdicts.items()
        ]
        self.admin.call("POST", "/labels", {"labels": labels})
        return records

    def publish(self, **groups):
        current = self.admin.read("")
        spec = {group: current[group] for group in ("parameters", "targets", "context")}
        return self.admin.call("POST", "/versions", spec | groups)

    def set_policy(self, **changes):
        self.admin.call("PATCH", "/policy", changes)

    def counts(self):
        found = self.admin.read("/accumulation")
        return found["records"], found["usable"]

    def runs(self):
        return self.admin.read("/runs")["runs"]

    def row(self):
        with self.site.db.read() as tx:
            return books.named(tx, self.slug)


class Remote:
    """The clients of a server at this address, and a view into its database."""

    def __init__(self, db, url):
        self.db, self.url, self.clients, self._admin_token = db, url, [], None

    def close(self):
        for client in self.clients:
            client.close()

    @property
    def admin_token(self):
        self._admin_token = self._admin_token or self.add_user("admin", "admin")
        return self._admin_token

    def add_user(self, name, role):
        with self.db.write() as tx:
            user = users.find(tx, name) or users.add(tx, None, name, Role(role), password_hash())
            return users.new_api_token(tx, None, user)

    def api(self, token, path=""):
        self.clients.append(Api(self.url, token, path))
        return self.clients[-1]

    def visitor(self, name=None):
        self.clients.append(visitor := Visitor(self.url))
        if name:
            assert self.admin_token
            visitor.sign_in(name).raise_for_status()
        return visitor

    def create_book(self, **changes):
        return Book(self, self.api(self.admin_token).call("POST", "/books", SOIL | changes)["slug"])

    def rows(self, *columns):
        with self.db.read() as tx:
            rows = tx.execute(select(*columns)).all()
        return [row[0] for row in rows] if len(columns) == 1 else rows


class PromptServer(uvicorn.Server):
    """Stops when it is told to. Uvicorn's own looks only every tenth of a second."""

    def __init__(self, config):
        super().__init__(config)
        self._is_serving = Event()

    async def main_loop(self):
        self._ticking = asyncio.create_task(super().main_loop())
        self._is_serving.set()
        await asyncio.wait([self._ticking])

    def stop(self):
        assert self._is_serving.wait(60), "it never started"
        if not self._ticking.done():
            self._ticking.get_loop().call_soon_threadsafe(self._ticking.cancel)


class Site(Remote):
    """A server on a thread of this process."""

    # FastAPI builds a route's validators at its first use. Routes hold no state, so all share them.
    shared_routes = None

    def __init__(self, db, certificate=None):
        super().__init__(db, "")
        self.certificate, self.port = certificate, 0
        self.app = create_app(db, certificate and certificate.authority)
        Site.shared_routes = Site.shared_routes or self.app.router.routes
        self.app.router.routes = Site.shared_routes
        self.start()

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        tls = {"ssl_certfile": self.certificate.chain} if self.certificate else {}
        config = uvicorn.Config(self.app, log_level="error", timeout_graceful_shutdown=2, **tls)
        self.server = PromptServer(config)
        self.thread = Thread(target=self.server.run, args=([listener],), daemon=True)
        self.thread.start()

    def stop(self):
        self.server.stop()
        self.thread.join()

    def close(self):
        super().close()
        self.stop()
