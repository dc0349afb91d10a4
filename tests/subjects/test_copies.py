"""What terminals are told of the register."""

import pytest

from taskbook.services.subjects import register
from taskbook.spec import Spec
from tests.subjects.support import EVERYTHING, Copy
from tests.support import erasing
from tests.support.site import SOIL, new_record


@pytest.fixture
def copy(plots):
    plots.load()
    return Copy(plots.book.terminal())


@pytest.mark.sqlite_only
def test_a_terminal_holds_nothing_by_default_and_then_only_what_is_chosen(plots, copy):
    plots.visit("P-1")
    assert (copy.offer(), copy.synced()) == (None, {})

    plots.share(**EVERYTHING)
    wide = copy.offer()
    assert copy.synced()["P-1"].keys() == {"name", "display", "values", "visit"}

    plots.share()
    assert copy.offer()["scope"] != wide["scope"]
    assert copy.synced()["P-1"] == {"name": "P-1"}

    plots.do("phones", names="false", **EVERYTHING)
    assert (copy.offer(), copy.synced()) == (None, {})


def test_a_copy_comes_in_parts_and_then_by_only_what_has_changed(plots, copy):
    plots.share(**EVERYTHING)
    assert copy.ask(limit=2)["has_more"]
    assert len(copy.ask(limit=2)["subjects"]) == 1
    assert copy.ask()["subjects"] == {}

    plots.visit("P-1", 5)
    last = plots.visit("P-2", 6)
    plots.do("merge", name="P-2", into="P-1")
    assert len(copy.ask()["subjects"]) == 2
    assert copy.synced().keys() == {"P-1", "P-3"}
    assert copy.synced()["P-1"]["doubles"] == ["P-2"]
    assert copy.synced()["P-1"]["visit"]["values"] == {"ph": 6}

    plots.book.admin.correct(last, {"plot": "P-3", "ph": 7})
    assert copy.synced()["P-1"]["visit"]["values"] == {"ph": 5}
    assert copy.synced()["P-3"]["visit"]["values"] == {"ph": 7}

    plots.do("retire", name="P-3")
    erasing.erase(plots.book, "P-1")
    assert copy.synced() == {}


@pytest.mark.sqlite_only
def test_no_verdict_reaches_a_terminal_even_from_a_field_that_comes_to_state_one(plots, copy):
    plot, weighed = {"key": "plot", "type": "subject"}, SOIL["targets"][0] | {"key": "weighed"}
    plots.book.publish(context=[plot, weighed])
    plots.book.admin.submit(new_record({"plot": "P-1", "ph": 5, "weighed": 41.5}, version=2))
    plots.share(last_visit="on", visit_fields=["weighed"])
    assert copy.synced()["P-1"]["visit"]["values"] == {"weighed": 41.5}

    plots.book.publish(context=[plot, weighed | {"fact_for": "yield"}])

    assert copy.synced()["P-1"]["visit"]["values"] == {}
    assert copy.offer()["visit_fields"] == []
    for key in ("weighed", "yield"):
        assert plots.post("phones", names="true", last_visit="on", visit_fields=key).is_client_error


def test_files_repeats_and_calculations_are_never_offered_to_terminals():
    context = [
        {"key": "note", "type": "note"},
        {"key": "photo", "type": "photo"},
        {"key": "sound", "type": "file"},
        {"key": "twice", "type": "number", "calculation": "${ph} * 2"},
        {"key": "plants", "type": "repeat", "fields": [{"key": "height", "type": "number"}]},
    ]
    spec = Spec(parameters=SOIL["parameters"], targets=SOIL["targets"], context=context)

    assert [field.key for field in register.fixable_fields(spec)] == ["ph", "kind", "note"]
