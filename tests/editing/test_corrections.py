import re

import pytest

from tests.editing.support import view_of
from tests.labels.support import next_case, send_results, verdict_on
from tests.records.support import DEPTH, KIND, PH, PHOTO, Picture, path_of
from tests.support.site import new_record


def correct_on_page(admin, record, **typed):
    """Post the record's correction form as the page fills it in, with some boxes changed."""
    page = admin.get(path_of(record)).text
    boxes = dict(re.findall(r'name="(replaces|version|value:\w+)"\s+value="([^"]*)"', page))
    boxes |= {f"value:{key}": text for key, text in typed.items()}
    return admin.submit(path_of(record), boxes)


def test_a_correction_is_a_new_revision_and_safe_to_repeat(book, terminal):
    terminal.submit(record := new_record({"ph": 6.5}))

    statuses = [terminal.correct(record, {"ph": ph})["status"] for ph in (7, 7, 8)]

    stored = book.admin.record(record)
    assert statuses == ["stored", "repeated", "conflict"]
    assert stored["revision"] == 2
    assert stored["values"] == {"ph": 7}
    assert stored["conflicts"] == [{"ph": 8}]
    assert terminal.statuses(record) == ["repeated"]


def test_a_terminal_corrects_only_its_own_records(book, terminal):
    terminal.submit(record := new_record())
    correction = {"replaces": 1, "version": 1, "values": {"ph": 1}}

    reply = book.terminal("South").post(f"/records/{record['id']}/revisions", json=correction)

    assert reply.status_code == 403


@pytest.mark.parametrize(
    ("fault", "code"), [({"replaces": 2}, "no_revision"), ({"version": 2}, "no_version")]
)
def test_a_correction_of_what_does_not_exist_is_refused(terminal, fault, code):
    terminal.submit(record := new_record())

    receipt = terminal.correct(record, {"ph": 7}, **fault)

    assert [error["code"] for error in receipt["errors"]] == [code]


def test_the_form_keeps_a_photo_and_corrects_a_number_that_is_context(site, admin):
    book = site.create_book(parameters=[PH], context=[DEPTH, PHOTO])
    leaf = Picture(b"leaf")
    book.admin.submit(record := new_record({"ph": 6, "depth": 30, "photo": leaf.upload}))

    correct_on_page(admin, record, depth="12,5")

    assert book.admin.record(record)["values"] == {"ph": 6, "depth": 12.5, "photo": leaf.digest}


@pytest.mark.sqlite_only
def test_the_form_adds_replaces_and_removes_a_photo_and_refuses_a_damaged_one(site, admin):
    book = site.create_book(parameters=[PH], context=[PHOTO])
    book.admin.submit(record := new_record({"ph": 6}))
    first, second = Picture(b"first"), Picture(b"second")

    def photo_after(replaces, jpeg=None, **boxes):
        files = jpeg and {"photo:photo": ("leaf.jpg", jpeg)}
        admin.submit(path_of(record), boxes, files, replaces=replaces)
        return book.admin.record(record)["values"].get("photo")

    assert 'name="photo:photo"' in admin.get(path_of(record)).text
    assert photo_after(1, first.jpeg) == photo_after(1, first.jpeg) == first.digest
    assert photo_after(2, second.jpeg[:200]) == first.digest
    assert photo_after(2, second.jpeg, remove_photos="photo") == second.digest
    assert admin.get(f"{path_of(record)}/photos/{second.digest}").content == second.jpeg
    assert photo_after(3, remove_photos="photo") is None
    assert book.admin.record(record)["conflicts"] == []


@pytest.mark.sqlite_only
@pytest.mark.parametrize("typed", ["deep", "201"])
def test_a_bad_number_in_context_is_refused_and_stays_in_its_box(site, admin, typed):
    book = site.create_book(context=[DEPTH])
    book.admin.submit(record := new_record())

    page = correct_on_page(admin, record, depth=typed)

    assert page.status_code == 422
    assert re.search(rf'name="value:depth" aria-invalid="true"\s+value="{typed}"', page.text)
    assert book.admin.record(record)["revision"] == 1


@pytest.mark.sqlite_only
def test_the_form_has_its_boxes_in_the_declared_order(site, admin):
    book = site.create_book(parameters=[PH], context=[DEPTH, KIND], order=["depth", "ph", "kind"])
    book.admin.submit(record := new_record())

    page = admin.get(path_of(record))

    assert re.findall(r'name="value:(\w+)"', page.text) == ["depth", "ph", "kind"]


def test_a_record_from_before_a_change_of_role_keeps_that_value_when_corrected(site, admin):
    book = site.create_book(parameters=[PH, DEPTH])
    book.admin.submit(record := new_record({"ph": 6, "depth": 30}))
    book.publish(parameters=[PH], context=[DEPTH])

    correct_on_page(admin, record, ph="7")

    assert book.admin.record(record)["values"] == {"ph": 7, "depth": 30}


def test_a_form_opened_before_another_correction_makes_a_conflict(book, terminal, admin):
    terminal.submit(record := new_record({"ph": 6}))
    terminal.correct(record, {"ph": 7})

    admin.submit(path_of(record), {"value:ph": "8"}, replaces=1, version=1)

    stored = book.admin.record(record)
    assert stored["values"] == {"ph": 7}
    assert stored["conflicts"] == [{"ph": 8}]


def test_a_correction_that_changes_nothing_keeps_the_revision_and_the_verdict(book, terminal):
    terminal.submit(record := new_record({"ph": 6}))
    book.member("ann").label(record, 40)

    receipt = terminal.correct(record, {"ph": 6.0, "kind": None})

    assert receipt["status"] == "repeated"
    assert book.admin.record(record)["revision"] == 1
    assert verdict_on(book, record) == 40


def test_a_terminal_may_count_a_correction_that_changed_nothing(book, terminal):
    terminal.submit(record := new_record({"ph": 6}))
    outbox = [(1, 6), (2, 7), (2, 7), (3, 8), (1, 6)]

    receipts = [terminal.correct(record, {"ph": ph}, replaces) for replaces, ph in outbox]

    stored = book.admin.record(record)
    statuses = [receipt["status"] for receipt in receipts]
    assert statuses == ["repeated", "stored", "repeated", "stored", "repeated"]
    assert (stored["values"], stored["revision"], stored["conflicts"]) == ({"ph": 8}, 3, [])


def test_saving_a_record_unchanged_answers_a_request_to_check_it(book, terminal):
    terminal.submit(record := new_record({"ph": 6}))
    ann = book.visitor("ann")
    ann.submit(f"{path_of(record)}/send-back", comment="Really?")
    assert next_case(ann) is None

    terminal.correct(record, {"ph": 6})
    assert next_case(ann) == record["id"]

    ann.submit(f"{path_of(record)}/send-back", comment="Look again.")
    assert next_case(ann) is None


def test_the_form_sent_back_as_a_browser_does_changes_nothing(site, admin):
    context = [{"key": "day", "type": "date"}, {"key": "note", "type": "note"}]
    book = site.create_book(context=context)
    values = {"ph": 0.1 + 0.2, "day": "2024-05-06T07:08:09+02:00", "note": "\n one\ntwo "}
    book.admin.submit(record := new_record(values))
    book.member("ann").label(record, 40)

    correct_on_page(admin, record, note=" one\r\ntwo ").raise_for_status()

    assert book.admin.record(record)["revision"] == 1
    assert verdict_on(book, record) == 40


def test_the_form_has_the_books_present_limits_and_fields(site, admin):
    book = site.create_book(parameters=[PH | {"max": 8}])
    book.admin.submit(record := new_record({"ph": 6}))
    book.publish(parameters=[PH | {"min": 5}, DEPTH])

    assert correct_on_page(admin, record, ph="4").status_code == 422
    correct_on_page(admin, record, ph="9", depth="30")

    assert book.admin.record(record)["values"] == {"ph": 9, "depth": 30}


@pytest.mark.parametrize("on_page", [True, False])
def test_a_correction_keeps_what_the_present_version_would_refuse(site, admin, on_page):
    note = {"key": "note", "type": "note"}
    book = site.create_book(parameters=[PH, KIND, DEPTH], context=[note])
    book.admin.submit(record := new_record({"ph": 12, "kind": "clay", "depth": 30, "note": "dry"}))
    salt = {"key": "salt", "type": "number", "min": 0, "max": 1, "required": True}
    book.publish(parameters=[PH | {"max": 8}, KIND | {"levels": ["sand"]}, salt], context=[note])

    if on_page:
        assert re.search('<option value="clay" selected', admin.get(path_of(record)).text)
        correct_on_page(admin, record, note="wet", kind="clay")
    else:
        book.admin.correct(record, {"ph": 12, "kind": "clay", "note": "wet"}, version=2)

    expected = {"ph": 12, "kind": "clay", "depth": 30, "note": "wet"}
    assert book.admin.record(record)["values"] == expected


def test_the_form_corrects_a_reference_and_subject_that_came_beside_the_values(book, admin):
    book.admin.submit(record := new_record(reference="S-l", subject="North"))
    book.member("ann").label(record, 40, comment="Fine")
    send_results(book, {"S-1": 41})
    boxes = {"replaces": 1, "reference": "S-1", "subject": ""}

    admin.submit(path_of(record), boxes)
    admin.submit(path_of(record), boxes)

    stored = book.admin.record(record)
    assert (stored["reference"], stored["subject"]) == ("S-1", None)
    assert (stored["revision"], stored["conflicts"]) == (2, [])
    assert verdict_on(book, record) == 41
    assert view_of(book, record).revisions[1].renamed["reference"] == ["S-l", "S-1"]


def test_a_second_persons_other_reference_is_kept_as_a_conflict(book, admin):
    book.admin.submit(record := new_record(reference="S-l"))
    admin.submit(path_of(record), replaces=1, reference="S-1")

    admin.submit(path_of(record), replaces=1, reference="S-7")

    [conflict] = view_of(book, record).open_conflicts
    assert conflict.renamed == {"reference": ["S-1", "S-7"]}
