"""A terminal's side of its contacts, without a browser."""

import json
from urllib.parse import unquote

from taskbook import clock
from taskbook.services.books import terminals


class Listener:
    """Keeps a copy of a terminal's past records by its contacts, as a phone does."""

    def __init__(self, api):
        self.api = api
        self.proof = None
        self.cursor = None
        self.records = {}

    def contact(self, **more):
        call = {"sent_at": clock.now().isoformat(), "waiting": 0, "proof": self.proof} | more
        news = self.api.call("POST", "/contact", call | {"cursor": self.cursor})
        history = news["history"] or {"cursor": None, "is_whole": True, "records": [], "gone": []}
        self.cursor = history["cursor"]
        if history["is_whole"]:
            self.records = {}
        for uuid in history["gone"]:
            self.records.pop(uuid, None)
        self.records |= {record["id"]: record for record in history["records"]}
        return news

    def reply(self, record):
        """Make contact, and return the reply on a record."""
        self.contact()
        return self.records[record["id"]]["reply"]

    def verdicts(self, record):
        return {key: verdict["value"] for key, verdict in self.reply(record)["verdicts"].items()}


def proof_of(visitor):
    """Return the proof that a signed-in visitor's browser would send with a contact."""
    return json.loads(unquote(visitor.cookies["taskbook_operator"]))["proof"]


def enrol(book, terminal_id=None, former=None):
    """Enrol a device, new or with a `former` client, as this terminal or a new one."""
    with book.site.db.write() as tx:
        if terminal_id:
            terminal = terminals.get(tx, book.row(), terminal_id)
        else:
            terminal = terminals.add(tx, None, book.row(), "Another")
        code = terminals.invite(tx, None, terminal)
    enrolment = {"code": code, "former_token": former and former.token}
    made = book.site.api(None, book.path).call("POST", "/enrolments", enrolment)
    client = book.site.api(made["token"], book.path)
    client.id = made["id"]
    return client
