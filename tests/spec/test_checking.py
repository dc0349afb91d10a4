"""A record is checked by its form's logic, and a correction only as far as it reaches."""

from datetime import UTC, datetime

import numpy as np
import pytest
from pydantic import ValidationError

from taskbook.errors import Invalid, InvalidValues
from taskbook.model.encoding import MOST_TICKS, Encoder
from taskbook.spec import Spec, changes
from taskbook.spec.calculating import missing_inputs
from taskbook.spec.for_models import for_models
from taskbook.spec.rules import Procedure, Rule
from tests.support.plots import PESTS, PLOTS, SENT, STORED

SPEC = Spec(**PLOTS)
YIELD = SPEC.targets[0]


def problems(values, stored=None, spec=SPEC):
    with pytest.raises(InvalidValues) as refusal:
        spec.check(values, stored)
    return {problem.key: problem.code for problem in refusal.value.problems}


def with_context(*fields, **more):
    return Spec(parameters=[], context=list(fields), targets=PLOTS["targets"], **more)


def test_calculations_are_worked_out_again_but_one_on_the_clock_is_believed():
    dated = {"sown": "2020-01-01", "age": 3}

    assert SPEC.check(SENT | dated | {"total": 99}) == STORED | dated


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"sick": 11, "why": "hail"}, {"sick": "constraint"}),
        ({"sick": 6}, {"why": "required"}),
        ({"sick": None}, {"sick": "required"}),
        ({"seen": 0}, {"sick": "not_applicable"}),
        ({"zone": "north", "farm": "bay"}, {"farm": "not_offered"}),
        ({"plants": [{"height": 10}]}, {"height": "out_of_range"}),
        ({"plants": [{}]}, {"height": "required"}),
        ({"plants": [{"height": 1, "girth": 2}]}, {"girth": "unknown"}),
        ({"plants": "two"}, {"plants": "not_rows"}),
        ({"sound": {"name": "a.ogg", "data": "!"}}, {"sound": "not_text"}),
    ],
)
def test_a_record_that_breaks_the_form_is_refused(change, expected):
    assert problems(SENT | change) == expected


def test_a_constraint_speaks_in_the_forms_own_words():
    [problem] = SPEC.read_leniently(SENT | {"seen": 1}).problems

    assert problem.message == "At most 1."


def test_a_counted_repeat_must_have_its_rows():
    rows = {"key": "rows", "type": "repeat", "count": "2", "fields": [{"key": "a", "type": "note"}]}

    assert problems({"rows": [{"a": "x"}]}, spec=with_context(rows)) == {"rows": "row_count"}


def test_a_lenient_reading_keeps_every_value_of_its_kind_and_quotes_the_rest():
    kept = {"seen": 0, "sick": 2, "total": 99, "pests": ["slug"], "plants": [{"height": 10}]}

    values, found = SPEC.read_leniently(kept | {"sown": "in May"})

    assert values == kept
    assert {problem.key for problem in found} == {"pests", "sick", "sown", "height"}
    assert any("in May" in problem.message for problem in found)


def test_a_correction_leaves_alone_the_faults_and_calculations_that_it_does_not_reach():
    stored = STORED | {"both": 99, "zone": "east", "retired": 1}

    assert SPEC.check(stored | {"sick": 3}, stored) == stored | {"sick": 3}


def test_a_correction_recalculates_and_rechecks_what_depends_on_it():
    assert SPEC.check(STORED | {"seen": 20}, STORED)["both"] == 24
    assert problems(STORED | {"seen": 1}, STORED) == {"sick": "constraint"}


def test_a_corrected_date_moves_an_age_as_of_the_day_of_entry():
    stored = STORED | {"sown": "2020-01-01", "age": 9}
    entered_at = datetime(2020, 1, 10, 12, tzinfo=UTC)

    assert SPEC.check(stored | {"sown": "2020-01-05"}, stored, made_at=entered_at)["age"] == 5


def test_a_calculated_input_is_worked_out_only_if_a_source_is_given():
    assert missing_inputs(SPEC, SENT, {}) == {"total": 4}
    assert missing_inputs(SPEC, {"seen": 3}, {}) == {}
    assert missing_inputs(SPEC, {"plants": [{}, {}]}, {}) == {}
    assert missing_inputs(SPEC, {"plants": []}, {}) == {"total": 0}


def test_a_model_carries_no_lists_or_context_and_needs_no_parameter_that_may_be_skipped():
    carried = for_models(SPEC)

    assert (carried.lists, carried.context, carried.groups) == ({}, [], [])
    assert [field.key for field in carried.parameters if field.required] == ["total"]


@pytest.mark.parametrize(
    ("relevant", "levels"),
    [("selected(${crop}, 'oat') or ${crop} = 'rye'", ["oat", "rye"]), ("${crop} != 'oat'", None)],
)
def test_a_model_is_told_which_levels_of_another_input_a_question_needs(relevant, levels):
    crop = {"key": "crop", "type": "choice", "levels": ["oat", "rye", "pea"]}
    ears = {"key": "ears", "type": "number", "group": "grain"}
    groups = [{"key": "grain", "relevant": relevant}]
    spec = Spec(parameters=[crop, ears], groups=groups, targets=PLOTS["targets"])

    condition = for_models(spec).entered["ears"].shown_if

    assert (condition and condition.levels) == levels


def test_a_date_of_birth_does_not_date_the_record():
    born = {"key": "born", "type": "date"}
    today = {"key": "today", "type": "date", "automatic": "today"}
    visit = {"key": "visit", "type": "date", "default": "today()"}

    assert with_context(born, today).date_field.key == "today"
    assert with_context(born, today, visit).date_field.key == "visit"


def test_a_date_from_which_days_are_counted_does_not_date_the_record():
    sown, seen = ({"key": key, "type": "date"} for key in ("sown", "seen"))

    def age(until):
        return {"key": "age", "type": "number", "calculation": f"int({until} - ${{sown}})"}

    assert with_context(sown, age("today()")).date_field is None
    assert with_context(sown, seen, age("${seen}")).date_field.key == "seen"


def test_a_sum_is_shown_without_a_floats_noise():
    spec = with_context({"key": "total", "type": "number", "calculation": "1.1 + 2.2"})

    assert spec.entered["total"].show(spec.check({})["total"]) == "3.3"


def test_a_field_cannot_leave_its_repeat_or_share_a_key_with_one_inside():
    height = {"key": "height", "type": "number"}

    assert list(changes.forbidden(changes.merged([SPEC]), with_context(height)))
    with pytest.raises(ValidationError):
        with_context(*PLOTS["context"], height)


def test_a_number_with_no_range_never_shows_one_and_is_scaled_by_its_values():
    [column] = YIELD.columns

    assert (YIELD.describe(), YIELD.control.placeholder) == ("number", "")
    assert column.scaled(np.array([10.0, 20, 30])).tolist() == [-1, 0, 1]
    assert YIELD.default_tolerance([49, 51]) == 5


def test_a_rule_asks_whether_a_level_is_ticked():
    rules = Procedure(SPEC, YIELD, [Rule(when='"mite" in pests', then="1")])

    assert [rules.apply({"pests": ticks}) for ticks in (["mite"], [])] == [(0, 1), None]
    with pytest.raises(Invalid):
        Procedure(SPEC, YIELD, [Rule(when='"slug" in pests', then="1")])


def test_hundreds_of_levels_make_a_bounded_number_of_features():
    levels = list(map(str, range(500)))
    [wide] = Spec(parameters=[PESTS | {"levels": levels}], targets=PLOTS["targets"]).parameters

    x = wide.to_columns([[level] for level in levels])

    assert Encoder.fit(wide.columns, x).feature_count == MOST_TICKS
