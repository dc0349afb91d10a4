"""What people do in a walk.

A step that has a `yield` opens its page there, and may send it only after other steps.
"""

from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import UUID

from tests.records.support import TABLE
from tests.support import photos
from tests.walk.desks import conflicts_on, forms_on
from tests.walk.ledger import DAYS, EXPERTS, FIELDS, Case

# Few, so that steps often meet on one record. Collect and the asker add one each.
MOST_RECORDS = 2
MORNING = datetime(2026, 5, 1, 8, tzinfo=UTC)


def enter(walk):
    entered = sum(case.is_from_phone for case in walk.ledger.cases.values())
    if entered == MOST_RECORDS or walk.phone.is_revoked:
        return
    numbers = {key: walk.new_number() for key in FIELDS}
    values = numbers | walk.fact_answer()
    uuid = str(UUID(int=entered + 1))
    record = {"id": uuid, "version": 1, "values": values | {"photo": photos.data_url("rust")}}
    record["entered_at"] = f"{DAYS[entered]}T08:00:00Z"
    walk.tell(f"the phone enters {uuid} as {values}")
    walk.send(partial(_from_phone, walk, "/records", {"records": [record]}), late_too=True)
    walk.ledger.cases[uuid] = Case(uuid, set(numbers.values()), DAYS[entered])
    walk.phone.records[uuid] = (
        values | {"photo": photos.digest("rust")},
        {"replaces": 1, "follows_own": False},
    )


def correct_on_phone(walk):
    """Save a correction in the outbox. One that changes nothing confirms the record."""
    uuid = walk.pick(sorted(walk.phone.records))
    _save_on_phone(walk, uuid, _typed(walk, walk.pick([0, 1, 1, 2, 2])))


def confirm_sent_back(walk):
    walk.phone.refresh()
    for uuid in sorted(walk.phone.sent_back()):
        _save_on_phone(walk, uuid, {})
    reconnect(walk)


def _save_on_phone(walk, uuid, typed):
    seen, base = walk.phone.records[uuid]
    saved_at = MORNING + timedelta(seconds=walk.new_number())
    body = base | {"version": 1, "values": seen | typed, "entered_at": saved_at.isoformat()}
    walk.tell(f"the phone saves {typed} over {seen} of {uuid}")
    walk.phone.outbox.append((uuid, body, seen, typed))
    walk.phone.records[uuid] = (
        seen | typed,
        base | {"replaces": base["replaces"] + 1, "follows_own": True},
    )


def reconnect(walk):
    """Send the outbox. The network may fail again before the phone has read its records."""
    phone = walk.phone
    if phone.is_revoked:
        return
    walk.tell(f"the phone sends {len(phone.outbox)} corrections")
    while phone.outbox:
        uuid, body, seen, typed = phone.outbox.popleft()
        walk.send(partial(_from_phone, walk, f"/records/{uuid}/revisions", body), late_too=True)
        walk.ledger.cases[uuid].note_correction(seen, typed)
    if walk.happens(0.7):
        walk.tell("the phone reads its records")
        phone.refresh()


def correct_as_admin(walk):
    """Correct a record on its page: one that the phone is correcting too, if there is one."""
    in_outbox = {uuid for uuid, *_ in walk.phone.outbox}
    cases = walk.ledger.in_book
    case = walk.pick([case for case in cases if case.id in in_outbox] or cases)
    yield from correct_on_page(walk, case, walk.random.sample(FIELDS, walk.pick([1, 1, 2])))


def correct_on_page(walk, case, keys):
    path, boxes = walk.desks.correction_form(case)
    seen = case.values
    yield
    typed = {key: walk.new_number() for key in keys}
    boxes |= {f"value:{key}": number for key, number in typed.items()}
    walk.tell(f"admin saves {typed} over {seen} of {case.id}")
    assert walk.post("admin", path, boxes, late_too=True)
    case.note_correction(seen, typed)


def review_conflict(walk):
    in_conflict = [case for case in walk.ledger.in_book if case.kept - set(case.values.values())]
    case = walk.pick(in_conflict)
    page = walk.desks.open("admin", f"{TABLE}/{case.id}")
    path, stored, offered = walk.pick(conflicts_on(page))
    choice = walk.pick(["keep", "replace"])
    walk.tell(f"admin chooses to {choice} {stored}, against {offered}, of {case.id}")
    assert walk.post("admin", path, {"choice": choice}, late_too=True)
    case.kept = case.kept - offered if choice == "keep" else (case.kept - stored) | offered


def send_back(walk):
    name = walk.pick_user()
    case = walk.pick(walk.ledger.in_book)
    path, boxes = walk.pick(forms_on(walk.desks.open(name, f"{TABLE}/{case.id}"), "/send-back"))
    yield
    comment = walk.new_comment()
    walk.tell(f"{name} sends back {case.id}")
    if walk.post(name, path, boxes | {"comment": comment}):
        assert walk.phone.sent_back().get(case.id) == comment, "it reached no phone"


def revoke(walk):
    if not walk.phone.is_revoked:
        walk.tell("admin revokes the phone")
        assert walk.post("admin", f"/books/soil/terminals/{walk.phone.terminal_id}/revoke", {})
        walk.phone.is_revoked = True


def enrol_again(walk):
    """Enrol the revoked phone as a new terminal. It may have lost its old token meanwhile."""
    phone = walk.phone
    if not phone.is_revoked:
        return
    former_token = phone.api.token if walk.happens(0.9) else None
    walk.tell(f"the phone enrols again, {'with' if former_token else 'without'} its old token")
    page = walk.desks.browsers["admin"].submit("/books/soil/terminals", name=walk.new_comment())
    enrolment = {"code": page.url.path.rpartition("/")[2], "former_token": former_token}
    enrolled = walk.desks.site.api(None, "/books/soil").call("POST", "/enrolments", enrolment)
    phone.api = walk.desks.site.api(enrolled["token"], "/books/soil")
    phone.terminal_id = enrolled["id"]
    phone.is_revoked = False
    if not former_token:
        phone.disowned |= walk.ledger.cases.keys()


def change_quorum(walk):
    """Set a quorum, which may be larger than the panel."""
    walk.ledger.quorum = walk.pick([1, 2, 2, 3, 3, 4])
    walk.tell(f"admin sets the quorum to {walk.ledger.quorum}")
    walk.send(partial(walk.desks.book.set_policy, quorum=walk.ledger.quorum))


def withdraw_or_restore(walk):
    cases = list(walk.ledger.cases.values())
    case = walk.pick([case for case in cases if case.is_withdrawn] or cases)
    case.is_withdrawn = not case.is_withdrawn
    case.is_restored = not case.is_withdrawn
    status = "withdrawn" if case.is_withdrawn else "active"
    walk.tell(f"admin makes {case.id} {status}")
    assert walk.post("admin", TABLE, {"status": status, "record": case.id, "from": "record"})


def leave_or_return(walk):
    experts = walk.ledger.experts
    absent = [name for name in EXPERTS if name not in experts]
    name = walk.pick([*EXPERTS, *absent, *absent])
    call = walk.desks.book.admin.call
    if name in experts:
        walk.tell(f"{name} leaves the book")
        walk.send(partial(call, "DELETE", f"/members/{name}"))
        experts.remove(name)
    else:
        walk.tell(f"{name} returns")
        walk.send(partial(call, "PUT", f"/members/{name}", {"role": "expert"}))
        experts.append(name)


def _typed(walk, count):
    return {key: walk.new_number() for key in walk.random.sample(FIELDS, count)}


def _from_phone(walk, path, body):
    if not walk.phone.is_revoked:
        [receipt] = walk.phone.api.call("POST", path, body)["receipts"]
        assert receipt["status"] != "refused", receipt
