"""The steps of a walk that grade several photos with one press, and take that back."""

import html

from tests.labels.support import GALLERY, shown
from tests.walk.desks import forms_on
from tests.walk.ledger import Save


def grade_in_gallery(walk):
    name = walk.pick(walk.ledger.voters)
    page = walk.desks.open(name, GALLERY)
    path, boxes = walk.pick(forms_on(page, r'/gallery\?[^"]*'))
    [target], [submission] = boxes["target"], boxes["submission"]
    answers = walk.answers([target])
    revisions = shown(page)
    cases = [walk.ledger.cases[uuid] for uuid in sorted(revisions)]
    saves = [
        Save(walk.new_comment(), name, case, case.values, answers, batch=submission)
        for case in cases
    ]
    yield
    ticked = [save for save in saves if not _may_repeat(walk, save) and walk.happens(0.9)]
    if not ticked or not walk.is_member(name):
        return
    walk.tell(f"{name} grades {[save.case.id for save in ticked]} as {answers}")
    boxes |= {f"ticked:{save.case.id}": revisions[save.case.id] for save in ticked}
    value = answers[target]
    boxes |= {"cannot_tell": "true"} if value is None else {f"value:{target}": value}
    stored = [save for save in ticked if not save.case.is_withdrawn]
    assert walk.post(name, html.unescape(path), boxes, late_too=stored == ticked)
    walk.ledger.saves |= {save.comment: save for save in stored}


def take_back_batch(walk, name, path, boxes):
    [submission] = boxes["submission"]
    opened_at = len(walk.story)
    yield
    is_fresh = len(walk.story) == opened_at
    walk.tell(f"{name} takes back a batch")
    if not walk.post(name, path, boxes):
        assert not is_fresh, "an Undo that the page offered was refused"
        return
    for save in list(walk.ledger.saves.values()):
        if save.batch == submission and save.stands and not save.case.is_withdrawn:
            del walk.ledger.saves[save.comment]


def _may_repeat(walk, save):
    """Return True if the ledger could not tell this vote from an earlier one with no comment."""
    return any(
        other.batch
        and (other.author, other.case, other.answers) == (save.author, save.case, save.answers)
        for other in walk.ledger.saves.values()
    )
