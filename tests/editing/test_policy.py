import re

import pytest

from taskbook.services.datasets import datasets
from taskbook.spec.policy import Policy
from taskbook.web.pages.editing.policy import PolicyForm
from tests.support.samples import soil_rows
from tests.support.site import GRADE, SOIL, new_record

SETTINGS = "/books/soil/settings"
DEFAULTS = Policy().model_dump(mode="json")


def changed_settings(book):
    policy = book.admin.read("/policy")
    return {name: value for name, value in policy.items() if value != DEFAULTS[name]}


@pytest.mark.sqlite_only
def test_dates_that_mean_nothing_do_not_reach_training(site, book):
    book.fill(soil_rows(3))

    def times():
        with site.db.read() as tx:
            return set(datasets.freeze(tx, book.row()).time)

    assert times() != {0}
    site.visitor("admin").submit(SETTINGS, ignore_dates="True")
    assert times() == {0}


def test_every_box_on_the_page_that_is_named_for_a_setting_is_read(book, terminal, admin):
    boxes = set(re.findall(r'name="(\w+)"', admin.get(SETTINGS).text))

    unread = (boxes & set(DEFAULTS)) - set(PolicyForm.model_fields)

    assert unread == {"agree_within", "tolerances"}  # These have a form model of their own.


def test_a_form_changes_only_the_settings_that_it_sends(book, admin):
    admin.submit(SETTINGS, {"tolerances:yield": "0,5"}, tolerances="", forward_split="True")
    admin.submit(SETTINGS, quorum="3", guide=" Look twice. ", fact_targets=["", "yield"])
    admin.submit(SETTINGS, title="Loam")

    assert book.row().title == "Loam"
    assert changed_settings(book) == {
        "tolerances": {"yield": 0.5},
        "forward_split": True,
        "quorum": 3,
        "guide": "Look twice.",
        "fact_targets": ["yield"],
    }


def test_an_empty_box_brings_back_the_default(book, admin):
    settings = {
        "fact_days": 5,
        "since": "2025-01-01",
        "guide": "Look twice.",
        "fact_targets": ["yield"],
        "agree_within": {"yield": 2},
    }
    book.set_policy(**settings)

    admin.submit(SETTINGS, dict.fromkeys([*settings, "agree_within:yield"], ""))

    assert changed_settings(book) == {}


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "boxes",
    [
        {"quorum": "0"},
        {"quorum": "many"},
        {"order": "newest"},
        {"without_terminals": "north"},
        {"since": "2025-02-01", "until": "2025-01-01"},
        {"tolerances": "", "tolerances:yield": "small"},
    ],
)
def test_a_bad_setting_is_refused_with_all_of_its_form(book, admin, boxes):
    assert admin.submit(SETTINGS, boxes, fact_days="5").status_code == 422
    assert changed_settings(book) == {}


def test_a_lower_quorum_settles_the_records_that_have_enough_votes(book, admin):
    book.set_policy(quorum=2)
    book.admin.submit(record := new_record())
    book.admin.label(record, 40)
    assert book.counts() == (1, 0)

    admin.submit(SETTINGS, quorum="1")

    assert book.counts() == (1, 1)


def test_a_patch_with_a_series_publishes_its_target(book):
    book.set_policy(series={"parameter": "ph", "step": "day", "period": 7, "window": 8, "ahead": 3})

    row = book.row()
    assert row.spec.targets[0].key == row.series.target
    assert row.policy.fact_targets == [row.series.target]


def test_a_patch_with_a_bad_rule_changes_nothing(book):
    rules = {"yield": [{"when": "depth > 5", "then": "40"}]}

    reply = book.admin.patch("/policy", json={"quorum": 3, "rules": rules})

    assert reply.status_code == 422
    assert "depth" in reply.json()["detail"]
    assert changed_settings(book) == {}


def test_a_verdict_outlasts_a_higher_quorum_and_votes_on_the_records_other_target(site):
    book = site.create_book(targets=[*SOIL["targets"], GRADE])
    [record] = book.fill([({"ph": 6}, {"yield": 40})])

    book.set_policy(quorum=3)
    assert book.counts() == (1, 1)

    book.member("ann").label(record, "good", target="grade")
    site.visitor("ann").submit(f"/books/soil/label/{record['id']}/undo").raise_for_status()
    assert book.admin.record(record)["verdicts"] == {"yield": {"value": 40, "source": "expert"}}
