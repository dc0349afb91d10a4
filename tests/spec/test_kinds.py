"""The server's half of the shared cases. The browser's is in `tests/browser/test_kinds.py`."""

import math

import pytest

from taskbook.errors import InvalidValues
from taskbook.spec.values import parse_typed
from taskbook.web import assets
from tests.support import value_cases
from tests.support.value_cases import CASES, COLUMN_CASES, VALUE_CASES, name_of


def read(spec, typed):
    try:
        return {"values": spec.check(parse_typed(spec.entered.values(), typed))}
    except InvalidValues as error:
        return {"problems": {problem.key: problem.code for problem in error.problems}}


def test_every_kind_has_its_twin_in_js():
    assert set(assets.kind_names()) == set(value_cases.KINDS_BY_TYPE)


@pytest.mark.parametrize("outcome", ["values", "problems"])
def test_every_kind_has_shared_cases(outcome):
    kinds = value_cases.KINDS_BY_TYPE.items()
    possible = {name for name, kind in kinds if kind.holds_a_value or outcome == "problems"}

    assert value_cases.types_in(CASES, outcome) == possible


def test_every_kind_that_a_terminal_codes_has_shared_cases_of_its_columns():
    files = {name for name, kind in value_cases.KINDS_BY_TYPE.items() if kind.names_a_file}

    assert value_cases.types_in(CASES, "columns") == value_cases.ENCODABLE_TYPES - files


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_the_server_reads_typed_values_as_the_shared_table_says(case):
    assert read(value_cases.spec_for(case), case["typed"]) == value_cases.expected(case)


@pytest.mark.parametrize("case", VALUE_CASES, ids=name_of)
def test_the_server_reads_back_the_text_that_it_gives_for_a_value(case):
    spec = value_cases.spec_for(case)

    typed = {key: spec.entered[key].as_typed(value) for key, value in case["values"].items()}

    assert read(spec, typed) == {"values": case["values"]}


@pytest.mark.parametrize("case", COLUMN_CASES, ids=name_of)
def test_the_server_codes_values_as_the_shared_table_says(case):
    spec = value_cases.spec_for(case)

    for key, expected in case["columns"].items():
        [codes] = spec.entered[key].to_columns([case["values"].get(key)])
        assert [None if math.isnan(code) else code for code in codes] == expected
