"""The steps of a walk that vote, rule, and take either back."""

import html
import re
from functools import partial

from tests.labels.support import QUEUE, case_on
from tests.records.support import TABLE
from tests.walk import gallery_steps
from tests.walk.desks import forms_on
from tests.walk.ledger import ANSWERS, Save


def label_next(walk, name=None):
    """Judge what the queue offers."""
    name = name or walk.pick(walk.ledger.voters)
    yield from _judge(walk, name, walk.desks.open(name, QUEUE))


def label_any(walk):
    """Judge a record from its own page, even a settled one or for a second time."""
    name = walk.pick_user()
    case = walk.pick(walk.ledger.in_book)
    only = walk.pick(["", *(f"?target={target}" for target in ANSWERS)])
    yield from _judge(walk, name, walk.desks.open(name, f"{QUEUE}/{case.id}{only}"))


def label_by_api(walk):
    name = walk.pick_user()
    case = walk.pick(walk.ledger.in_book)
    save = Save(
        walk.new_comment(), name, case, case.values, walk.answers(_to_vote_on(name, case, ANSWERS))
    )
    labels = [
        {"record": case.id, "target": target, "value": value, "comment": save.comment}
        for target, value in save.answers.items()
    ]
    walk.tell(f"{name} posts {save.answers} on {case.id} as {save.comment}")
    walk.send(partial(walk.desks.apis[name].call, "POST", "/labels", {"labels": labels}))
    walk.ledger.saves[save.comment] = save


def undo(walk):
    name = walk.pick_user()
    forms = forms_on(walk.desks.open(name, QUEUE), "/undo")
    save = walk.ledger.last_save(name)
    assert bool(forms) == bool(save)
    if save and "/gallery/" in forms[0][0]:
        yield from gallery_steps.take_back_batch(walk, name, *forms[0])
    elif save:
        yield from _take_back(walk, save, *forms[0])


def take_back_any(walk):
    """Take back a label or a ruling from My labels."""
    name = walk.pick_user()
    page = walk.desks.open(name, f"{QUEUE}/mine")
    row = r'(note-\d+)(?:(?!<tr>).)*?action="([^"]+/undo)".*?name="label" value="(\d+)"'
    comment, path, label = walk.pick(re.findall(row, page.text, re.S))
    yield from _take_back(walk, walk.ledger.saves[comment], path, {"label": label})


def rule(walk, name=None):
    name = name or walk.pick_user()
    yield from _rule(walk, name, *walk.pick(list(walk.desks.disputes(name).values())))


def change_ruling(walk):
    saves = walk.ledger.saves.values()
    ruled = [save for save in saves if save.is_ruling and save.stands]
    case = walk.pick([save.case for save in ruled if not save.case.is_withdrawn])
    name = walk.pick_user()
    page = walk.desks.open(name, f"{TABLE}/{case.id}")
    link = walk.pick(re.findall(r'href="([^"]+/ruling\?[^"]+)"', page.text))
    [form] = forms_on(walk.desks.open(name, html.unescape(link)), "/ruling")
    yield from _rule(walk, name, *form)


def _to_vote_on(name, case, targets):
    """Leave out a target with a fact for the admin, whose label would replace it."""
    return [target for target in targets if name != "admin" or not case.fact_on(target)]


def _answers(walk, case, targets):
    """Until a ruling has been made, contradict a lone vote, so that a dispute comes soon."""
    answers = walk.answers(targets)
    for target in targets:
        votes = walk.ledger.votes(case, target)
        if votes and votes.total() == 1 and not walk.has_taken(rule):
            [answers[target]] = set(ANSWERS[target]) - set(votes)
    return answers


def _judge(walk, name, page):
    if case_on(page) is None:
        return
    case = walk.ledger.cases[case_on(page)]
    [(path, boxes)] = forms_on(page, f"/label/{case.id}")
    boxes["target"] = _to_vote_on(name, case, boxes["target"])
    if not boxes["target"]:
        return
    save = Save(walk.new_comment(), name, case, case.values, _answers(walk, case, boxes["target"]))
    yield
    given = {f"value:{key}": value for key, value in save.answers.items() if value is not None}
    walk.tell(f"{name} saves {save.answers} on {save.judged} of {case.id} as {save.comment}")
    boxes |= (given or {"cannot_tell": "true"}) | {"comment": save.comment}
    if (case.is_withdrawn and not case.asker_withdrew) or not walk.is_member(name):
        walk.post(name, path, boxes)
    else:
        assert walk.post(name, path, boxes, late_too=True)
        walk.ledger.saves[save.comment] = save


def _rule(walk, name, path, boxes):
    case = walk.ledger.cases[boxes["record"][0]]
    [target] = boxes["target"]
    value = walk.pick(ANSWERS[target])
    save = Save(walk.new_comment(), name, case, case.values, {target: value}, is_ruling=True)
    opened_at = len(walk.story)
    yield
    is_fresh = len(walk.story) == opened_at
    walk.tell(f"{name} rules {save.answers} on {case.id} as {save.comment}")
    boxes |= {f"ruling:{target}": value, "comment": save.comment}
    if walk.post(name, path, boxes, late_too=True):
        walk.ledger.saves[save.comment] = save
    else:
        assert not is_fresh, "a ruling that the page offered was refused"


def _take_back(walk, save, path, boxes):
    opened_at = len(walk.story)
    yield
    is_fresh = len(walk.story) == opened_at
    walk.tell(f"{save.author} takes back {save.comment}")
    if walk.post(save.author, path, boxes, late_too=True):
        walk.ledger.saves.pop(save.comment, None)
    else:
        assert not is_fresh, "an Undo that the page offered was refused"
