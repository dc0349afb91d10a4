"""Bundles and datasets as they are stored, in today's format and in older ones."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load, save

from taskbook.errors import WrongState
from taskbook.messages import Verbatim
from taskbook.messages.training import WeakModel
from taskbook.model import archive
from taskbook.model.answer import answer
from taskbook.model.bundle import Bundle
from taskbook.model.dataset import Dataset, SplitRule
from taskbook.model.grouping import Grouping
from taskbook.spec.series import Series
from tests.support.models import dataset, wavy_result
from tests.support.samples import wavy_rows

FORMATS = Path(__file__).parents[1] / "formats"
FORMAT_1_BUNDLE = (FORMATS / "0002" / "bundle.safetensors").read_bytes()
SERIES = Series(parameter="ph", step="day", ahead=3)


def header_of(data):
    return json.loads(load(data)["header"].tobytes())


def rewritten(data, header, stored_format=1):
    header_bytes = np.frombuffer(json.dumps(header).encode(), np.uint8)
    return save(load(data) | {"header": header_bytes, "format": np.array([stored_format])})


def format_1_bundle(without=(), **notes):
    header = header_of(FORMAT_1_BUNDLE)
    header["notes"] |= notes
    for name in without:
        del header["notes"][name]
    return Bundle.from_bytes(rewritten(FORMAT_1_BUNDLE, header))


def test_a_stored_bundle_gives_the_same_answers():
    bundle = replace(wavy_result().bundle, warnings=[WeakModel(target="yield")])
    cases = [{"ph": 5.5, "kind": "clay"}, {"ph": 13}]

    stored = Bundle.from_bytes(bundle.to_bytes())

    assert list(answer(1, stored, cases, True)) == list(answer(1, bundle, cases, True))


def test_a_bundle_stores_its_warnings_as_codes():
    bundle = replace(wavy_result().bundle, warnings=[WeakModel(target="yield")])

    assert header_of(bundle.to_bytes())["warnings"] == [{"code": "weak_model", "target": "yield"}]


def test_a_bundle_of_a_newer_format_is_refused():
    data = wavy_result().bundle.to_bytes()

    with pytest.raises(WrongState):
        Bundle.from_bytes(rewritten(data, header_of(data), archive.FORMAT + 1))


def test_a_format_1_bundle_keeps_the_words_of_its_warnings():
    assert format_1_bundle(warnings=["It is weak."]).warnings == [Verbatim(text="It is weak.")]


def test_a_format_1_bundle_still_warns_a_tenth_beyond_what_it_saw():
    # It saw pH from 4.202 to 8.936.
    cases = [{"ph": ph, "kind": "clay"} for ph in (3.7, 3.8, 9.4, 9.5)]

    answers = answer(1, format_1_bundle(), cases, explain=False)

    assert [given.unsure for given in answers] == [True, False, False, True]


def test_a_format_1_bundle_without_gap_costs_has_costs_of_zero():
    [interval] = format_1_bundle(without=["gap_costs"]).calibration

    assert interval.unknowns.costs == [0, 0]


def test_a_format_1_bundle_of_a_series_keeps_its_settings():
    settings = SERIES.model_dump_json()

    bundle = format_1_bundle(split=f"forward by values despite subjects{settings}", series=settings)

    grouping = Grouping.VALUES_DESPITE_SUBJECTS
    assert bundle.split_rule == SplitRule(grouping=grouping, forward=True, series=SERIES)


def test_a_format_1_dataset_opens_as_todays_would():
    data = dataset(wavy_rows(20), tolerances={"yield": 2}, forward=True, series=SERIES)
    header = {
        "spec": data.spec.model_dump(),
        "grouped_by": "values",
        "tolerances": {"yield": 2},
        "forward": True,
        "gap": 3,
        "series": SERIES.model_dump_json(),
    }

    upgraded = Dataset.from_bytes(rewritten(data.to_bytes(), header))

    assert upgraded.to_bytes() == data.to_bytes()
