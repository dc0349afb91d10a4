"""The steps of a walk that filter the queue and share it out."""

from taskbook.worker import checks
from tests.labels.support import QUEUE
from tests.records.support import TABLE
from tests.walk.desks import forms_on
from tests.walk.ledger import DAYS


def filter_queue(walk):
    name = walk.pick_user()
    if name in walk.ledger.filters:
        clear_filter(walk, name)
        return
    day = walk.pick(DAYS)
    walk.tell(f"{name} filters the queue up to {day}")
    assert walk.post(name, f"{QUEUE}/filter", {"until": day})
    walk.ledger.filters[name] = day


def clear_filter(walk, name):
    walk.tell(f"{name} clears the filter")
    assert walk.post(name, f"{QUEUE}/filter", {})
    del walk.ledger.filters[name]


def give_part(walk):
    name = walk.pick_user()
    day = walk.pick(DAYS)
    walk.tell(f"admin gives {name} the records up to {day}")
    assert walk.post("admin", f"{QUEUE}/parts", {"expert": name, "until": day})
    if (name, day) not in walk.ledger.parts:
        walk.ledger.parts.append((name, day))


def take_back_part(walk):
    forms = forms_on(walk.desks.open("admin", f"{QUEUE}/parts"), "/take-back")
    part, form = walk.pick(list(zip(walk.ledger.parts, forms, strict=True)))
    walk.tell(f"admin takes back the part {part}")
    assert walk.post("admin", *form, late_too=True)
    walk.ledger.parts.remove(part)


def switch_takeover(walk):
    """The book has no model, so whichever way the switch is, no record may leave a queue."""
    book = walk.desks.book
    is_on = not book.row().policy.take_over
    walk.tell(f"admin turns the model's takeover {'on' if is_on else 'off'}")
    walk.send(lambda: book.set_policy(take_over=is_on))
    if walk.happens(0.7):
        walk.tell("the worker has its turn")
        checks.route_records(book.site.db, book.row())


def send_to_experts(walk):
    name = walk.pick_user()
    case = walk.pick(walk.ledger.in_book)
    walk.tell(f"{name} sends to the experts {case.id}, which no model keeps")
    assert not walk.post(name, f"{TABLE}/{case.id}/to-experts", {})
