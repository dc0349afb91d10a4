"""What must be true after every step of a walk."""

from collections import Counter

from tests.labels.support import QUEUE, case_on
from tests.records.support import TABLE
from tests.transfer.collect.support import FLAGGED
from tests.walk.desks import conflicts_on, queue_length
from tests.walk.ledger import AFTER_ALL_DAYS, ANSWERS, FACT_TARGET


def nothing_is_lost(desks, ledger):
    """Read each record, compare it with the ledger, and note there how it stands."""
    for case in ledger.cases.values():
        stored = desks.book.admin.read(f"/records/{case.id}")
        verdicts = {target: verdict["value"] for target, verdict in stored["verdicts"].items()}
        assert (stored["status"] == "withdrawn") == case.is_withdrawn
        if stored["values"] != case.values:
            case.values = stored["values"]
            case.votes = {}
        if not case.is_withdrawn:
            assert (stored["status"] == "flagged") == bool(case.faults), f"it has {case.values}"
        _numbers_are_kept(desks, case)
        _labels_are_kept(ledger, case, stored["labels"])
        for target in ANSWERS:
            verdict = verdicts.get(target)
            allowed = ledger.allowed_verdicts(case, target)
            assert verdict in allowed, f"{case.id} has {verdict} for {target}, not in {allowed}"
            case.votes[target] = ledger.votes(case, target)
        case.verdicts = verdicts


def _numbers_are_kept(desks, case):
    """Each is in the record, or is offered to the admin as a conflict."""
    if missing := case.kept - set(case.values.values()):
        for _, _, offered in conflicts_on(desks.open("admin", f"{TABLE}/{case.id}")):
            missing -= offered
    assert not missing, f"{case.id} lost {missing}"


def _labels_are_kept(ledger, case, labels):
    """Each is stored once, and none that was taken back is."""
    stored = [
        (label["comment"] or "", label["target"], label["by"], label["value"]) for label in labels
    ]
    acknowledged = [
        ("" if save.batch else save.comment, target, save.author, value)
        for save in ledger.saves.values()
        for target, value in save.answers.items()
        if save.case is case
    ]
    if fact := case.fact_on(FACT_TARGET):
        acknowledged.append(("", FACT_TARGET, "an answer on the form", fact))
    assert Counter(stored) == Counter(acknowledged), f"{case.id} has {stored}, not {acknowledged}"


def nothing_is_out_of_sight(desks, ledger):
    """Find each open target on the phone, on the Disputes page or in a voter's queue.

    A queue shows one record and how many there are, so both must be as the ledger expects.
    A flagged record waits on the admin's page instead.
    """
    for case in ledger.flagged:
        assert case.id in desks.open("admin", FLAGGED).text
    unseen = [
        (case, target)
        for case in ledger.in_book
        for target in ANSWERS
        if target not in case.verdicts and not case.faults
    ]
    if not unseen:
        return
    on_phone = desks.phone.sent_back()
    disputed = desks.disputes("admin")
    for_queues = [
        (case, target)
        for case, target in unseen
        if case.id not in on_phone and (case.id, target) not in disputed
    ]
    # A dispute that is only short of votes is also in the queue of an admin who has not voted.
    short = [
        (case, target)
        for case, target in unseen
        if case.id not in on_phone and (case, target) not in for_queues
        if ledger.votes(case, target).total() < ledger.quorum
    ]
    unseen = for_queues
    for name in ledger.voters:
        waiting = for_queues + short if name == "admin" else for_queues
        owed = [place for place in waiting if not ledger.has_answered(name, *place)]
        owed = [place for place in owed if not ledger.is_kept_from(name, *place)]
        if any(place in unseen for place in owed):
            last_day = ledger.filters.get(name, AFTER_ALL_DAYS)
            expected = {case.id for case, _ in owed if case.day <= last_day}
            page = desks.open(name, QUEUE)
            if name in ledger.filters:
                in_all = len({case.id for case, _ in owed})
                assert f"Without the filter: {in_all} record" in page.text
            assert queue_length(page) == len(expected), f"{name}'s queue is not {expected}"
            assert case_on(page) in {*expected, None}
            unseen = [place for place in unseen if place not in owed]
    assert not unseen, f"nobody is shown {[(case.id, target) for case, target in unseen]}"


def the_phone_hears_every_verdict(phone, ledger):
    """What its contacts have added up to is just what the book holds now."""
    if phone.is_revoked:
        return
    phone.contact()
    heard = {
        uuid: {target: verdict["value"] for target, verdict in past["reply"]["verdicts"].items()}
        for uuid, past in phone.listener.records.items()
    }
    own = [case for case in ledger.in_book if case.is_from_phone and case.id not in phone.disowned]
    assert heard == {case.id: case.verdicts for case in own}
