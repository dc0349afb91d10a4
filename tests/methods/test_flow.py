import math

import pytest

from taskbook.methods.flow import Entry, Expert, FlowModel, Hours, Labelling
from taskbook.methods.rhythm import DAY, HOUR


def experts(*rates, quorum=1, **more):
    return Labelling(tuple(map(Expert, rates)), **{"quorum": quorum, "fewest_votes": quorum} | more)


@pytest.mark.parametrize(
    ("rates", "quorum", "verdicts"),
    [((9, 9), 1, 18), ((10, 10, 10), 2, 15), ((100, 10), 2, 10), ((90, 90, 4, 6), 3, 10)],
)
def test_an_expert_votes_once_on_a_record(rates, quorum, verdicts):
    assert experts(*rates, quorum=quorum).verdicts_a_day == pytest.approx(verdicts)


@pytest.mark.parametrize(
    ("rates", "verdicts"), [((22, 22, 22), 30), ((100, 100, 5), 85), ((10, 10), 8)]
)
def test_a_third_expert_is_needed_only_where_the_first_two_disagree(rates, verdicts):
    labelling = experts(*rates, quorum=3, fewest_votes=2, disagreement=0.2)

    assert labelling.verdicts_a_day == pytest.approx(verdicts)


def test_too_few_experts_never_finish_however_fast():
    model = FlowModel(Entry((10,)), experts(0, 0, quorum=3, has_limit=False), backlog=100)

    assert model.seconds_until(1) == math.inf


def test_votes_already_given_are_not_needed_again():
    labelling = Labelling((Expert(1, votes_given=90), Expert(10)), quorum=2, fewest_votes=2)

    assert FlowModel(Entry(), labelling, 500).seconds_until(100) / DAY == pytest.approx(10)


def test_once_the_backlog_is_cleared_entry_sets_the_pace():
    model = FlowModel(Entry((10,)), experts(50), backlog=200)

    assert model.seconds_until(200) / DAY == pytest.approx(4)
    assert model.seconds_until(500) / DAY == pytest.approx(30)


def test_no_work_is_done_outside_working_hours():
    nine_to_five = Hours(now=0, pace=tuple(([0.0] * 9 + [3.0] * 8 + [0.0] * 7) * 7))
    model = FlowModel(Entry(), experts(8, hours=nine_to_five), backlog=100)

    assert model.seconds_until(10) / HOUR == pytest.approx(24 + 11)


@pytest.mark.parametrize(("change", "records"), [(1, 40), (-1, 25), (-2, 1), (-5, 0)])
def test_a_new_terminal_has_the_mean_pace_and_a_lost_one_is_the_middle_one(change, records):
    assert Entry((24, 1, 5)).changed(change, parameters=0).records_a_day == records
