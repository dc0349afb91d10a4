import pytest

from tests.support.samples import soil_rows, train_here
from tests.support.site import GRADE, SOIL

PH, KIND = SOIL["parameters"]


def ask(client, **values):
    return client.call("POST", "/answers", {"values": values})


@pytest.fixture
def trained(site):
    book = site.create_book(parameters=[PH, KIND | {"levels": ["clay", "sand", "peat"]}])
    book.fill(soil_rows(200))
    train_here(book)
    return book


def test_a_book_with_no_model_says_so(terminal):
    assert terminal.post("/answers", json={"values": {"ph": 6}}).status_code == 409


def test_an_answer_has_an_interval_and_reasons_that_add_up(trained):
    answer = ask(trained.terminal(), ph=8, kind="clay")

    result = answer["targets"]["yield"]
    assert (answer["provisional"], answer["warnings"]) == (False, [])
    assert result["low"] < 58 < result["high"] < result["low"] + 6
    assert result["contributions"]["ph"] > 5
    assert result["typical"] + sum(result["contributions"].values()) == pytest.approx(
        result["value"]
    )


@pytest.mark.sqlite_only
def test_the_interval_widens_to_hold_the_truth_when_a_value_is_unknown(trained):
    rows = soil_rows(60, seed=1)

    for key in ("ph", "kind"):
        given = [ask(trained.admin, **case | {key: None})["targets"]["yield"] for case, _ in rows]

        truths = zip(given, (verdicts["yield"] for _, verdicts in rows), strict=True)
        assert sum(one["low"] <= truth <= one["high"] for one, truth in truths) >= 48
        assert all(one["high"] - one["low"] < 45 for one in given)


@pytest.mark.sqlite_only
def test_odd_cases_are_answered_with_a_warning_that_names_the_parameter(trained):
    odd = [
        ("ph", 13),
        ("ph", -1e308),
        ("ph", None),
        ("kind", "peat"),
        ("kind", "loam"),
        ("kind", None),
    ]

    for key, value in odd:
        answer = ask(trained.admin, **{"ph": 6, "kind": "clay", key: value})

        [warning] = answer["warnings"]
        assert f'"{key}"' in warning
        assert 0 <= answer["targets"]["yield"]["value"] <= 100


@pytest.mark.sqlite_only
def test_a_misspelt_or_missing_name_is_refused(trained):
    for values, key in (
        ({"ph": 6, "knid": "clay"}, "knid"),
        ({"kind": "clay"}, "ph"),
        ({"ph": "six"}, "ph"),
    ):
        response = trained.admin.post("/answers", json={"values": values})

        assert response.status_code == 422
        assert [error["key"] for error in response.json()["errors"]] == [key]


@pytest.mark.sqlite_only
def test_the_model_keeps_answering_when_the_book_changes(trained):
    before = ask(trained.admin, ph=6, kind="clay")["targets"]
    trained.publish(parameters=[PH, KIND, PH | {"key": "depth"}])

    after = ask(trained.admin, ph=6, kind="clay", depth=3)

    assert after["targets"] == before
    assert after["warnings"] == ['"depth" is newer than the model, which ignores it.']


@pytest.mark.sqlite_only
def test_one_provisional_model_answers_a_choice_and_a_yes_or_no(site):
    book = site.create_book(targets=[GRADE, {"key": "wet", "type": "boolean"}])
    book.fill(
        [
            (case, {"grade": "good" if case["ph"] > 6.5 else "poor", "wet": case["kind"] == "clay"})
            for case, _ in soil_rows(60)
        ]
    )
    train_here(book)

    answer = ask(book.admin, ph=8.5, kind="sand")

    grade, wet = answer["targets"].values()
    assert answer["provisional"] is True
    assert (grade["value"], wet["value"]) == ("good", False)
    assert list(grade["probabilities"]) == GRADE["levels"]
    assert sum(grade["probabilities"].values()) == pytest.approx(1)
