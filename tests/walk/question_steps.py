"""The steps of a walk in which someone asks the experts."""

from uuid import UUID

from tests.walk.desks import forms_on
from tests.walk.ledger import AFTER_ALL_DAYS, FIELDS, Case

QUESTIONS = "/books/soil/ask/questions"


def ask(walk):
    if any(case.is_question for case in walk.ledger.cases.values()):
        return
    values = {key: walk.new_number() for key in FIELDS}
    boxes = {f"value:{key}": value for key, value in values.items()}
    boxes["submission"] = str(UUID(int=walk.new_number()))
    walk.tell(f"the asker asks about {values}")
    assert walk.post("asker", QUESTIONS, boxes, late_too=True)
    [(path, _)] = _forms(walk, "withdraw")
    uuid = path.split("/")[-2]
    walk.ledger.cases[uuid] = Case(uuid, set(values.values()), AFTER_ALL_DAYS, is_question=True)


def answer_experts(walk):
    """Write to the experts. The message is shown once, and each who has replied is told of it."""
    path, boxes = walk.pick(_forms(walk, "remarks"))
    message = f"message-{walk.new_number()}."
    walk.tell(f"the asker writes {message}")
    assert walk.post("asker", path, boxes | {"comment": message}, late_too=True)
    assert walk.desks.open("asker", QUESTIONS).text.count(message) == 1
    repliers = {save.author for save in walk.ledger.saves.values() if save.case.is_question}
    for name in filter(walk.is_member, sorted(repliers)):
        assert message in walk.desks.open(name, "/books/soil/label/questions?new=true").text


def withdraw_question(walk):
    path, boxes = walk.pick(_forms(walk, "withdraw"))
    if not walk.has_taken(answer_experts):
        return
    case = walk.ledger.cases[path.split("/")[-2]]
    yield
    walk.tell(f"the asker withdraws {case.id}")
    assert walk.post("asker", path, boxes, late_too=True)
    case.asker_withdrew = True
    if not case.is_restored:
        case.is_withdrawn = True


def _forms(walk, action):
    return forms_on(walk.desks.open("asker", QUESTIONS), rf"/{action}\?page=1")
