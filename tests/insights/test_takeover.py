"""How much the model can take over: the bar of sureness, and its page."""

import numpy as np
import pytest
from sqlalchemy import delete

from taskbook.model.held_answers import HeldAnswers
from taskbook.model.sureness import LevelsReading, NumberReading, Standard, risk_of
from taskbook.services.answers import monitor
from taskbook.services.insights.takeover import overview
from taskbook.services.insights.takeover.savings import Workload
from taskbook.services.records import photo_features
from taskbook.services.runs import serving, sureness
from taskbook.spec.targets import ChoiceTarget, NumberTarget
from taskbook.tables import StoredHeldAnswers
from tests.support import lab, photos
from tests.support.models import wavy_result
from tests.support.samples import serve_wavy_model, train_here, wavy_rows
from tests.support.series import series_book
from tests.support.site import words

pytestmark = pytest.mark.sqlite_only

PAGE = "/books/soil/progress/takeover"
USUAL = {"ph": 6.0, "kind": "clay"}
DEPTH = {"key": "depth", "type": "number", "min": 0, "max": 100}
YIELD = NumberTarget(key="yield", min=0, max=100)


@pytest.fixture
def wavy(book):
    serve_wavy_model(book)
    return book


def bar_of(book):
    with book.site.db.read() as tx:
        return sureness.bar(tx, book.row())


def are_sure(book, *cases, bar=None):
    with book.site.db.read() as tx:
        return (bar or bar_of(book)).is_sure(serving.find(tx, book.row()), cases)


def view_of(book):
    with book.site.db.read() as tx:
        return overview.view(tx, book.row())


def page_of(book):
    return book.site.visitor("admin").read(f"{book.path}/progress/takeover")


def test_the_rate_is_kept_on_new_records(wavy):
    wavy.set_policy(agree_within={"yield": 3}, accepted_error=0.15)
    bar = bar_of(wavy)
    cases, verdicts = zip(*wavy_rows(500, seed=7), strict=True)
    with wavy.site.db.read() as tx:
        answers = serving.find(tx, wavy.row()).answer(cases, explain=False)

    wrong = [
        bar.is_wrong({"yield": given.targets["yield"].value}, verdict)
        for given, verdict, sure in zip(answers, verdicts, are_sure(wavy, *cases), strict=True)
        if sure
    ]

    assert len(wrong) / len(cases) == pytest.approx(bar.share, abs=0.1)
    assert 0 < np.mean(wrong) <= 0.15


def test_a_case_with_a_warning_is_never_sure(wavy):
    cases = [USUAL, {"ph": 13.0, "kind": "clay"}, {"kind": "clay"}]

    assert are_sure(wavy, *cases) == [True, False, False]


def test_a_parameter_that_the_book_has_lately_gained_leaves_the_share_standing(wavy):
    earlier = bar_of(wavy)
    wavy.publish(parameters=[*wavy.admin.read("")["parameters"], DEPTH])
    wavy.admin.call("POST", f"/runs/{train_here(wavy)['id']}/serve")

    assert bar_of(wavy).share == pytest.approx(earlier.share, abs=0.1)
    assert are_sure(wavy, USUAL, USUAL | {"depth": 30}, {"kind": "clay"}) == [True, True, False]


def test_a_photo_that_is_unread_or_strange_is_never_sure(leaf_book):
    leaf_book.set_policy(accepted_error=0.2)
    book = leaf_book.row()
    kinds = [photos.kind_of(3), photos.STRANGE, photos.kind_of(3)]
    records = leaf_book.fill(
        [
            ({"leaf": photos.data_url(kind, number), "height": 3}, {"stress": kinds[0]})
            for kind, number in zip(kinds, (3, 101, 102), strict=True)
        ]
    )
    with leaf_book.site.db.write() as tx:
        photos.store_features(tx, book.id, photos.STRANGE, 101)
    values = [leaf_book.admin.record(record)["values"] for record in records]
    with leaf_book.site.db.read() as tx:
        cases = photo_features.attach(tx, book.id, book.spec, values)

    assert are_sure(leaf_book, *cases) == [True, False, False]


def test_a_decayed_model_is_sure_of_nothing(wavy):
    earlier = bar_of(wavy)
    wavy.fill([(case, {"yield": own["yield"] + 9}) for case, own in wavy_rows(40, seed=1)])
    monitor.refresh(wavy.site.db, wavy.row().id)

    assert bar_of(wavy) is None
    assert are_sure(wavy, USUAL, bar=earlier) == [False]
    assert "done worse than it promised" in page_of(wavy)


def test_a_bar_is_for_its_own_run_and_each_cycle_is_shown(wavy):
    earlier = bar_of(wavy)
    wavy.admin.call("POST", f"/runs/{train_here(wavy)['id']}/serve")

    assert are_sure(wavy, USUAL, bar=earlier) == [False]
    assert [cycle.at_rate.share for cycle in view_of(wavy).cycles] == [earlier.share] * 2
    assert "chart-growth" in wavy.site.visitor("admin").get(PAGE).text


def test_an_error_is_a_miss_beyond_the_goal_or_what_experts_agree_within(wavy):
    assert not bar_of(wavy).is_wrong({"yield": 50}, {"yield": 55})
    assert bar_of(wavy).is_wrong({"yield": 50}, {"yield": 55.1})

    wavy.set_policy(agree_within={"yield": 0.1})

    assert bar_of(wavy) is None
    assert "wrong too often to promise 5%" in page_of(wavy)

    wavy.set_policy(goal={"kind": "within", "target": "yield", "amount": 8})

    assert not bar_of(wavy).is_wrong({"yield": 50}, {"yield": 58})
    assert "off by more than 8" in page_of(wavy)


def test_a_narrower_interval_is_surer_and_targets_risks_add_up():
    values = np.full(2, 50.0)
    reaches = np.array([5, 1])
    reading = NumberReading(np.zeros(2, bool), values, values - reaches, values + reaches)
    second = Standard(YIELD.model_copy(update={"key": "second"}))

    risk = risk_of({"yield": reading, "second": reading}, [Standard(YIELD), second])

    assert risk == pytest.approx([0.2, 0], abs=1e-3)


def test_a_case_that_costs_decide_against_its_likeliest_level_is_not_sure():
    chances = np.array([[0.99, 0.01, 0], [0.9, 0.1, 0]])
    reading = LevelsReading(np.zeros(2, bool), chances, plausible=chances > 0.5)
    target = ChoiceTarget(**lab.RESULT)

    assert reading.risk(Standard(target)).tolist() == [0.01, 0.1]
    assert reading.risk(Standard(target, costs={"positive": 20})).tolist() == [0.01, np.inf]


def test_a_rare_level_that_is_never_found_is_told_of(site):
    book = lab.trained_lab(site)
    assert are_sure(book, lab.WELL, lab.FEVERISH) == [True, False]

    book.set_policy(costs={"result": {"positive": 1}}, accepted_error=0.2)

    [by_level] = view_of(book).measured.by_level
    _, positive, _ = by_level.levels
    assert positive.records == sum(own["result"] == "positive" for _, own in lab.lab_rows(500))
    assert positive.wrong == positive.sure > positive.records / 2
    assert "never finds “ positive ”" in page_of(book)


def test_stored_answers_come_back_whole_and_name_no_group():
    held = wavy_result().held_answers
    stored = HeldAnswers.from_bytes(held.to_bytes())

    before, after = (answers.cases([Standard(YIELD, 2)]) for answers in (held, stored))

    assert all(map(np.array_equal, vars(before).values(), vars(after).values()))
    assert stored.group.max() < len(stored.group)


def test_a_book_that_is_scored_on_its_newest_records_is_bounded_by_those_alone(wavy):
    assert view_of(wavy).measured.accepted.records == 200

    wavy.set_policy(forward_split=True)
    wavy.admin.call("POST", f"/runs/{train_here(wavy)['id']}/serve")

    assert view_of(wavy).measured.accepted.records == 40


def test_hours_are_net_of_the_audit():
    paced = Workload(90, is_measured=True, votes=2, audited=0.2, records_a_week=300)
    unpaced = Workload(90, is_measured=True, votes=2, audited=0.2, records_a_week=0)

    assert paced.hours_saved(0.5) == pytest.approx(6)
    assert unpaced.hours_saved(0.5) == pytest.approx(2)


def test_the_admin_sets_the_rate_and_is_told_how_many_records_it_takes(wavy):
    admin = wavy.site.visitor("admin")
    assert f"answer {bar_of(wavy).share:.0%} of cases alone" in admin.read(PAGE)

    admin.submit(f"{PAGE}/rate", accepted_percent="0.5")
    refused = admin.submit(f"{PAGE}/rate", accepted_percent="80")

    assert refused.status_code == 422
    assert "from 0.1 to 50 wrong answers in 100" in words(refused)
    assert wavy.row().policy.accepted_error == 0.005
    assert "takes at least 736 clear answers" in words(refused)
    assert 736 <= view_of(wavy).measured.records_needed <= 1500


def test_a_run_from_an_earlier_release_must_be_repeated(wavy):
    with wavy.site.db.write() as tx:
        tx.execute(delete(StoredHeldAnswers))

    assert bar_of(wavy) is None
    assert "trained before this was measured" in page_of(wavy)


def test_every_target_that_experts_judge_must_be_learnt(wavy):
    wavy.publish(targets=[*wavy.admin.read("")["targets"], lab.RESULT])

    assert bar_of(wavy) is None
    assert "has not learnt “ result ”" in page_of(wavy).lower()

    wavy.set_policy(fact_targets=["result"])

    assert bar_of(wavy).share > 0.9


def test_it_does_not_apply_where_no_expert_judges(book):
    assert "has no model" in page_of(book)

    book.set_policy(fact_targets=["yield"])

    assert "does not apply" in page_of(book)
    assert "does not apply" in page_of(series_book(book.site, range(30), slug="ward"))
