"""The steps of a walk that come with ODK's forms: Collect, flags, and answers that are facts."""

from functools import partial
from uuid import UUID

from tests.records.support import TABLE
from tests.walk import steps
from tests.walk.desks import forms_on
from tests.walk.ledger import AFTER_ALL_DAYS, FACT_FIELD, FIELDS, LARGEST, Case


def send_from_collect(walk):
    """Send the walk's one new form. An answer may be out of range."""
    if walk.desks.last_sent:
        return
    values = _typed(walk, len(FIELDS), chance_of_fault=0.8)
    uuid = str(UUID(int=steps.MOST_RECORDS + 1))
    case = Case(uuid, set(values.values()), AFTER_ALL_DAYS, is_from_collect=True)
    status = _send(walk, values | walk.fact_answer(), instance=uuid)
    assert status == (202 if max(values.values()) > LARGEST else 201)
    walk.ledger.cases[uuid] = case


def edit_in_collect(walk):
    """Edit the form as it was last sent. Collect never hears of an admin's corrections."""
    form, seen = walk.pick(walk.desks.last_sent and [walk.desks.last_sent])
    flags_are_tried = walk.has_taken(accept_flag) and walk.has_taken(mend_flag)
    typed = _typed(walk, walk.pick([1, 1, 2]), chance_of_fault=0.5 if flags_are_tried else 1)
    instance = str(UUID(int=2**64 + walk.new_number()))
    _send(walk, seen | typed | walk.fact_answer(), edits=form, instance=instance)
    walk.ledger.cases[form["id"]].note_correction(seen, typed)


def accept_flag(walk):
    case = walk.pick(walk.ledger.flagged)
    [(path, boxes)] = forms_on(walk.desks.open("admin", f"{TABLE}/{case.id}"), "/accept")
    shown = set(case.faults.values())
    opened_at = len(walk.story)
    yield
    is_fresh = len(walk.story) == opened_at
    walk.tell(f"admin accepts {shown} in {case.id}")
    if walk.post("admin", path, boxes, late_too=True):
        case.accepted |= shown
    else:
        assert not is_fresh, "the flags that the page showed could not be accepted"


def mend_flag(walk):
    """Type over one value that is out of range."""
    case = walk.pick(walk.ledger.flagged)
    yield from steps.correct_on_page(walk, case, [walk.pick(sorted(case.faults))])


def change_fact_answer(walk):
    """Give, change or clear the answer that is a fact, on the record's page."""
    case = walk.pick([case for case in walk.ledger.in_book if not case.is_question])
    answer = walk.fact_answer(chance=0.3 if FACT_FIELD in case.values else 1).get(FACT_FIELD)
    path, boxes = walk.desks.correction_form(case)
    walk.tell(f"admin makes {FACT_FIELD} {answer} in {case.id}")
    assert walk.post("admin", path, boxes | {f"value:{FACT_FIELD}": answer or ""}, late_too=True)
    assert walk.desks.book.admin.record({"id": case.id})["values"].get(FACT_FIELD) == answer


def _typed(walk, count, chance_of_fault):
    keys = walk.random.sample(FIELDS, count)
    faulty = [key for key in keys if walk.happens(chance_of_fault)]
    return {key: walk.new_number() + (LARGEST if key in faulty else 0) for key in keys}


def _send(walk, values, **names):
    """Send a form, perhaps again at once or much later, and return the first reply's status."""
    collect = walk.desks.collect
    answers = "".join(f"<{key}>{value}</{key}>" for key, value in values.items())
    form = collect.fill(answers, **names)
    walk.tell(f"Collect sends {values} for {form['id']}")
    walk.desks.last_sent = form, values
    return walk.send(partial(_post, collect, form), late_too=True)


def _post(collect, form):
    reply = collect.post(form.xml)
    assert reply.status_code in (201, 202), reply.text
    return reply.status_code
