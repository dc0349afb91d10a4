import base64
import random

import pytest

from taskbook.services.admin.erasure import erasing, scrubbing
from taskbook.services.datasets import datasets, stored
from taskbook.services.labels import agreement
from taskbook.tables import Erasure, ExpertWeights, LoggedAnswer, Question, WaitingFact
from tests.admin.erasure.support import (
    PH,
    SUBJECT,
    YIELD,
    do_training,
    enter,
    enter_others,
    patients_book,
    upload,
)
from tests.support.erasing import confirmation, erase, found_in, preview
from tests.support.files import exported_rows, load
from tests.support.photos import jpeg
from tests.support.samples import train_here
from tests.support.site import GRADE, SOIL, new_record, words

JPEG = jpeg("rust")
PHOTO = f"data:image/jpeg;base64,{base64.b64encode(JPEG).decode()}"
PATIENTS = f"patient,ph,yield\nP1,6.1,40\nP2,6.2,41\nP3,6.3,42\n{SUBJECT},{PH},{YIELD}\n"


def findings(book, subject=SUBJECT):
    with book.site.db.read() as tx:
        return erasing.preview(tx, book.row(), subject).findings


def ask(book, reference=None, **values):
    book.admin.call("POST", "/answers", {"values": values, "reference": reference})


def test_nothing_of_an_erased_subject_is_left_in_the_database(site, book):
    enter_others(book)
    load(site, f"patient,ph,yield\n{SUBJECT},{PH},{YIELD}\n")
    record = enter(book, " zebedee  QUILL", 12.718281, sample="ZEB-0001", photo=PHOTO)
    book.admin.label(record, 91.414213, comment="He limps")
    train_here(book)
    ask(book, "zeb-0001", ph=3.141592)
    ask(book, ph=PH)
    ask(book, ph=1.618033, patient=SUBJECT.upper())
    site.visitor("admin").submit("/books/soil/ask/questions", {"value:ph": PH}).raise_for_status()
    load(site, "sample,yield\nZEB-0001,92.236067\n")
    upload(site, "Zebedee_Quill.csv", "ph,yield\n2.302585,1\n", "/imports")
    upload(site, "more.csv", f"patient,ph\n{SUBJECT},1.732051\n")
    cases = {"file": ("cases.csv", f"patient,ph\n{SUBJECT},2.645751\n")}
    site.visitor("admin").submit("/books/soil/ask/file", files=cases).raise_for_status()
    asked = (3.141592, 1.618033, 2.645751)
    numbers = (PH, YIELD, 12.718281, 91.414213, 92.236067, 2.302585, 1.732051, *asked)
    traces = {"zebedee", "quill", "ZEB-0001", "He limps", JPEG, *numbers}
    assert found_in(site.db, *traces) == traces

    erase(book, SUBJECT)
    held_by_the_model = found_in(site.db, *traces)
    do_training(site)
    scrubbing.scrub(site.db)

    assert PH in held_by_the_model
    assert held_by_the_model <= {PH, YIELD, 12.718281, 91.414213}
    assert found_in(site.db, *traces) == set()


def test_asking_shows_each_spelling_with_its_count_and_erases_nothing(book):
    for patient in ("Ærø 1", "Ærø 1", " ærø  1", "Ærø 10"):
        enter(book, patient)

    shown = preview(book, "ÆRØ 1")

    assert shown.status_code == 200
    assert findings(book, "ÆRØ 1").traces.spellings == {"Ærø 1": 2, " ærø  1": 1}
    assert book.counts()[0] == 4


def test_a_record_that_arrives_after_the_preview_makes_it_ask_again(site, book):
    enter(book)
    fields = confirmation(preview(book, SUBJECT), SUBJECT)
    enter(book, SUBJECT.lower())

    again = site.visitor("admin").submit("/books/soil/erase", fields)

    assert again.status_code == 409
    assert confirmation(again, SUBJECT) != fields
    assert book.counts()[0] == 2


def test_confirming_twice_erases_once(site, book):
    enter(book)
    fields = confirmation(preview(book, SUBJECT), SUBJECT)

    statuses = [site.visitor("admin").submit("/books/soil/erase", fields) for _ in range(2)]

    assert [response.status_code for response in statuses] == [200, 404]
    assert site.rows(Erasure.records) == [1]


def test_neither_a_late_retry_nor_the_same_file_brings_the_subject_back(site, book, terminal):
    load(site, PATIENTS)
    terminal.submit(record := new_record({"ph": PH, "patient": SUBJECT}))

    erase(book, SUBJECT)

    assert terminal.statuses(record) == ["repeated"]
    assert terminal.correct(record, {"ph": 8, "patient": SUBJECT})["status"] == "repeated"
    assert load(site, PATIENTS).counts() == (3, 3)
    assert not found_in(site.db, SUBJECT)


def test_the_records_of_an_undone_import_are_erased_and_stay_so(site, book):
    import_id = load(site, PATIENTS).import_id
    site.visitor("admin").submit(f"/imports/{import_id}/undo").raise_for_status()

    erase(book, SUBJECT)

    assert load(site, PATIENTS).counts() == (3, 3)
    assert not found_in(site.db, SUBJECT, PH, YIELD)


def test_the_same_subject_in_another_book_is_left_alone(site, book):
    load(site, PATIENTS)
    other = load(site, PATIENTS, slug="other")

    erase(book, SUBJECT)

    assert book.counts() == (3, 3)
    assert exported_rows(other, plain=False)[-1]["patient"] == SUBJECT


def test_a_record_corrected_to_another_subject_stays_without_its_earlier_values(site, book):
    record = enter(book, photo=PHOTO, note="Seen on Monday")
    book.admin.correct(record, {"ph": 6.5, "patient": "Ann", "note": "Seen on Monday"})

    erase(book, SUBJECT)

    assert not found_in(site.db, SUBJECT, PH, JPEG)
    assert book.admin.record(record)["values"]["patient"] == "Ann"
    assert "Seen on Monday" in site.visitor("admin").read(f"/books/soil/records/{record['id']}")


def test_a_subject_and_reference_that_came_beside_the_values_leave_the_history(site, book):
    book.admin.submit(record := new_record({"ph": PH}, subject=SUBJECT, reference="ZEB-1"))
    book.admin.correct(record, {"ph": 6.5}, subject="Ann", reference="ANN-1")

    erase(book, SUBJECT)

    assert not found_in(site.db, SUBJECT, "ZEB-1", PH)
    assert site.visitor("admin").get(f"/books/soil/records/{record['id']}").status_code == 200


def test_a_result_that_strayed_to_another_record_by_a_mistyped_reference_goes(site, book):
    ann = enter(book, "Ann", 6.5, sample="ZEB-1")
    load(site, f"sample,yield\nZEB-1,{YIELD}\n")
    book.admin.correct(ann, {"ph": 6.5, "patient": "Ann", "sample": "ANN-1"})
    enter(book, sample="ZEB-1")

    erase(book, SUBJECT)

    assert not found_in(site.db, "ZEB-1", YIELD)


def test_a_conflict_that_gave_another_record_to_the_subject_goes(site, book):
    record = enter(book, "Ann", 6.5)
    rival = record | {"values": {"ph": PH, "patient": SUBJECT, "photo": PHOTO}}
    assert book.admin.statuses(rival) == ["conflict"]

    erase(book, SUBJECT)

    assert not found_in(site.db, SUBJECT, PH, JPEG)
    assert book.counts()[0] == 1


def test_results_waiting_under_an_earlier_reference_go_and_others_stay(site, book):
    record = enter(book, sample="ZEB-OLD")
    book.admin.correct(record, {"ph": PH, "patient": SUBJECT, "sample": "ZEB-NEW"})
    load(site, f"sample,yield\nzeb-old,{YIELD}\nANN-1,40\n")

    erase(book, SUBJECT)

    assert site.rows(WaitingFact.reference) == ["ANN-1"]
    assert not found_in(site.db, "zeb-", YIELD)


def test_answers_and_questions_about_others_stay(site, book):
    enter_others(book)
    enter(book, verdict=YIELD)
    train_here(book)
    ask(book, ph=5.5)
    ask(book, ph=PH, patient="Ann")
    site.visitor("admin").submit("/books/soil/ask/questions", {"value:ph": 5.5})

    erase(book, SUBJECT)

    assert len(site.rows(LoggedAnswer.id)) == 2
    assert len(site.rows(Question.record_id)) == 1


def test_the_name_is_taken_out_of_what_was_written_about_others(site, book):
    enter(book)
    sister = enter(book, "Ann", 6.5, note="Sister of ZEBEDEE QUILL, twin")
    book.admin.label(sister, 40, comment="Like zebedee quill")
    question = {"value:ph": 5.5, "comment": "Next to Zebedee Quill"}
    site.visitor("admin").submit("/books/soil/ask/questions", question).raise_for_status()

    erase(book, SUBJECT)

    assert not found_in(site.db, SUBJECT)
    assert book.admin.record(sister)["values"]["note"] == "Sister of [erased], twin"


def test_a_name_that_text_may_hold_by_chance_is_left_in_notes_unless_ticked(book):
    enter(book, "7")
    other = enter(book, "8", note="Rained for 7 days")

    erase(book, "7")

    assert book.admin.record(other)["values"]["note"] == "Rained for 7 days"


def test_a_level_that_only_the_subject_had_is_renamed_in_every_version(site):
    owner = {"key": "owner", "type": "choice", "levels": [SUBJECT, "Ann"], "required": False}
    book = patients_book(site, parameters=[SOIL["parameters"][0], owner])
    enter_others(book)
    enter(book, verdict=YIELD, owner=SUBJECT)
    ann = enter(book, "Ann", 6.5, 40, owner="Ann")
    book.set_policy(rules={"yield": [{"when": f"owner == '{SUBJECT}'", "then": "1"}]})
    book.publish(parameters=[SOIL["parameters"][0], owner | {"help": "Who farms it"}])
    theirs = {"level": f'["owner", "{SUBJECT}"]', "expert": "admin"}
    for action in ("filter", "parts"):
        site.visitor("admin").submit(f"/books/soil/label/{action}", theirs).raise_for_status()
    train_here(book)

    erase(book, SUBJECT)
    do_training(site)
    scrubbing.scrub(site.db)

    assert not found_in(site.db, SUBJECT)
    assert book.admin.record(ann)["values"]["owner"] == "Ann"


@pytest.fixture
def yields_in(site, book, monkeypatch):
    """Train on the yields 0 to 59, of which half are sampled. Return a reader of what is frozen."""
    monkeypatch.setattr(stored, "SAMPLED_VALUES", 30)
    lines = "".join(f"P{number % 4},{number / 10},{number}\n" for number in range(60))
    run = train_here(load(site, f"patient,ph,yield\n{lines}"))

    def read_yields(read_dataset):
        with site.db.read() as tx:
            return read_dataset(tx, run["id"]).y[:, 0].tolist()

    return read_yields


def test_similar_cases_come_from_a_large_datasets_sample(site, yields_in):
    sampled = set(yields_in(datasets.sample))
    left_out = min(set(range(60)) - sampled)

    page = words(site.visitor("admin").submit("/books/soil/ask", {"value:ph": left_out / 10}))

    shown = {int(word) for word in page.partition("similar settled cases")[2].split()[2:12:2]}
    assert len(shown) == 5
    assert shown <= sampled


def test_a_frozen_dataset_and_its_sample_keep_only_the_other_subjects(book, yields_in):
    of_others = [number for number in range(60) if number % 4 != 0]
    assert set(yields_in(datasets.sample)) - set(of_others)

    erase(book, "P0")

    assert yields_in(datasets.frozen) == of_others
    assert len(yields_in(datasets.sample)) == 30
    assert set(yields_in(datasets.sample)) <= set(of_others)


def test_the_experts_weights_survive_an_erasure_and_still_settle_a_tie(site):
    book = site.create_book(targets=[GRADE], quorum=2)
    records = book.fill([({"ph": 5}, {})] * 90)
    draw = random.Random(0)
    truth = draw.choices(GRADE["levels"], k=len(records))
    guesses = draw.choices(GRADE["levels"], k=len(records))
    for name, grades in {"careful": truth, "exact": truth, "careless": guesses}.items():
        labels = [
            {"record": record["id"], "target": "grade", "value": grade}
            for record, grade in zip(records, grades, strict=True)
        ]
        book.member(name).call("POST", "/labels", {"labels": labels})
    agreement.refresh(site.db, book.row().id)
    weights = site.rows(ExpertWeights.reliability)
    book.admin.submit(new_record(subject=SUBJECT))

    erase(book, SUBJECT)

    assert site.rows(ExpertWeights.reliability) == weights
    [tie] = book.fill([({"ph": 5}, {})])
    book.member("careless").label(tie, "poor", "grade")
    book.member("careful").label(tie, "good", "grade")
    assert book.admin.record(tie)["verdicts"]["grade"]["value"] == "good"
