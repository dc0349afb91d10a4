"""An answer leads with what to do, and says why when there is nothing to act on."""

import csv
import json

import pytest

from taskbook.messages import answers as messages
from taskbook.services.answers import linking
from taskbook.tables import LoggedAnswer
from tests.support.lab import FEVERISH, WELL, result_for
from tests.support.site import new_record, words

pytestmark = pytest.mark.sqlite_only

ASK = "/books/soil/ask"
ADVICE = [{"level": "negative", "advice": "Go home."}, {"level": "positive", "advice": "Isolate."}]
VOID_IS_RARE = messages.TooRareToJudge(levels=["void"])


def on_page(visitor, case):
    return visitor.submit(ASK, {f"value:{key}": value for key, value in case.items()})


def in_file(visitor, text):
    answered = visitor.submit(f"{ASK}/file", files={"file": ("a.csv", text.encode())})
    return list(csv.DictReader(answered.content.decode("utf-8-sig").splitlines()))


def test_advice_follows_the_decision_and_a_decision_by_costs_gives_its_reason(site, lab):
    lab.set_policy(bands={"result": ADVICE})
    viewer = lab.visitor("vi", "viewer")
    torn = messages.Torn(levels=["negative", "positive"])

    assert result_for(lab, WELL)["band"]["advice"] == "Go home."
    assert result_for(lab, FEVERISH)["band"] is None
    assert result_for(lab, FEVERISH)["note"] == f"{torn} {VOID_IS_RARE}"
    assert str(torn) in words(on_page(viewer, FEVERISH))
    assert f'formaction="{ASK}/questions"' in on_page(viewer, FEVERISH).text

    lab.set_policy(costs={"result": {"positive": 20}})

    chance = result_for(lab, FEVERISH)["probabilities"]["positive"]
    reason = messages.DecidedByCosts(
        decision="positive", likeliest="negative", chance=chance, times=20
    )
    assert f"result positive Isolate. {reason} {VOID_IS_RARE}" in words(on_page(viewer, FEVERISH))


def test_a_file_gains_its_decisions_after_the_columns_that_it_had(site, lab):
    well, feverish = in_file(site.visitor("admin"), "fever,smoker,packs\n36.2,no,\n39.8,no,")

    assert list(well)[-4:] == [
        "warnings",
        "result (decision)",
        "result (plausible)",
        "result (note)",
    ]
    assert [well["result (decision)"], feverish["result (decision)"]] == ["negative", ""]
    assert feverish["result (plausible)"] == "negative | positive"


def test_a_nearly_empty_case_gets_no_decision_or_advice_whatever_the_costs(site, lab):
    lab.set_policy(bands={"result": ADVICE}, costs={"result": {"positive": 20}})

    result = result_for(lab, {"fever": None, "smoker": False})

    assert (result["decision"], result["band"]) == (None, None)
    assert result["note"] == str(messages.TooLittleKnown(target="result"))


def test_a_number_of_which_too_little_is_known_gets_no_advice(site, trained):
    trained.set_policy(bands={"yield": [{"name": "Any", "advice": "Harvest."}]})
    admin = site.visitor("admin")
    note = str(messages.TooLittleKnown(target="yield"))

    page = words(on_page(admin, {"kind": "clay"}))
    [row] = in_file(admin, "ph,kind\n,clay")

    assert note in page
    assert "Harvest." not in page
    assert note in row["warnings"]
    assert row["yield (band)"] == ""


def test_a_value_that_does_not_apply_is_ignored_and_the_answer_finds_its_record(site, lab):
    assert result_for(lab, WELL | {"packs": 35}) == result_for(lab, WELL)
    [row] = in_file(site.visitor("admin"), "fever,smoker,packs\n37.5,no,35")
    assert row["warnings"] == str(messages.DoesNotApply(key="packs", name="packs"))

    lab.admin.submit(new_record({"fever": 37.5, "smoker": False}))
    linking.link(site.db, lab.row().id)

    logged = site.rows(LoggedAnswer.inputs, LoggedAnswer.record_id)
    assert [json.loads(case)["fever"] for case, record_id in logged if record_id] == [37.5]
    assert len(logged) == 3


def test_an_expert_is_shown_the_decision_or_what_the_model_is_torn_between(lab):
    lab.set_policy(show_model=True)
    lab.admin.submit(record := new_record(FEVERISH))
    expert = lab.visitor("ann")
    path = f"/books/soil/label/{record['id']}"

    assert str(messages.Torn(levels=["negative", "positive"])) in expert.read(path)

    lab.set_policy(costs={"result": {"positive": 20}})

    assert "says positive" in expert.read(path)
