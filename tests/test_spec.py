import pytest
from pydantic import ValidationError

from taskbook.errors import InvalidValues
from taskbook.spec import Spec
from taskbook.spec.book import parse_typed
from tests.support import value_cases
from tests.support.site import SOIL

PH, KIND = SOIL["parameters"]


@pytest.mark.parametrize("case", value_cases.CASES, ids=lambda case: ascii(case["typed"]))
def test_the_server_reads_typed_values_as_the_shared_table_says(case):
    spec = value_cases.spec_for(case)
    try:
        outcome = {"values": spec.check(parse_typed(spec.entered.values(), case["typed"]))}
    except InvalidValues as error:
        outcome = {"problems": {problem.key: problem.code for problem in error.problems}}

    assert outcome == value_cases.expected(case)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ([PH, PH], "Two fields have the key"),
        ([PH | {"min": 14}], "must be below the highest"),
        ([PH | {"usual_max": 15}], "within its limits"),
        ([KIND | {"levels": ["a", "a"]}], "same level twice"),
        ([PH | {"shown_if": {"key": "kind", "levels": ["clay"]}}, KIND], "above it"),
        ([KIND, PH | {"shown_if": {"key": "kind", "levels": ["loam"]}}], "must depend on levels"),
        ([PH | {"mxa": 3}], "Extra inputs"),
        ([PH | {"key": f"p{n}"} for n in range(201)], "at most 200"),
    ],
)
def test_an_unsound_spec_is_refused_with_its_cause(parameters, cause):
    with pytest.raises(ValidationError, match=cause):
        Spec(parameters=parameters, targets=SOIL["targets"])
