"""A terminal's JavaScript computes and rounds as the server does."""

import base64
import json

import pytest

from taskbook.model.coding import level_name
from tests.support import generated, rounding, vectors

pytestmark = pytest.mark.sqlite_only

# Data goes both ways as JSON, which alone keeps a key such as "__proto__".
ANSWER = """async ([base64, json]) => {
  await import("/static/fields/index.js");
  const { load } = await import("/static/terminal/bundle.js");
  const { answer } = await import("/static/terminal/model.js");
  const bundle = load(Uint8Array.from(atob(base64), (char) => char.charCodeAt(0)).buffer);
  const { cases, costs } = JSON.parse(json);
  return JSON.stringify(cases.map((values) => answer(bundle, values, costs)));
}"""
ROUND = """async ({ given: [value, low, high], edges = [] }) => {
  const { roundedInterval } = await import("/static/terminal/rounding.js");
  const { formatNumber } = await import("/static/terminal/text.js");
  return Object.values(roundedInterval({ value, low, high }, edges)).map(formatNumber);
}"""


@pytest.fixture
def page(book, browsers):
    return browsers.phone(book).page


def names(levels):
    return list(map(level_name, levels))


def read_result(result):
    given = {"too_little_known": result["tooLittleKnown"]}
    if result["widget"] == "interval":
        return given | {end: result[end] for end in vectors.ENDS}
    return given | {
        "value": level_name(result["value"]),
        "probabilities": result["chances"],
        "plausible": names(result["plausible"]),
        "decision": level_name(result["decision"]),
    }


def assert_same_cautions(given, expected):
    by_code = {warning.code: warning for warning in expected.warnings}
    unknown = by_code["values_unknown"].names if "values_unknown" in by_code else []
    assert [field["key"] for field in given["unknown"]] == list(unknown)
    unlike = [
        warning.key
        for warning in expected.warnings
        if hasattr(warning, "key") and warning.code != "does_not_apply"
    ]
    assert [field["key"] for field in given["unlike"]] == unlike
    for result, target in zip(given["results"], expected.targets.values(), strict=True):
        assert names(result.get("tooRare", [])) == getattr(target, "too_rare", [])


def assert_terminal_agrees(page, trial):
    asked = json.dumps({"cases": trial.cases, "costs": trial.costs})
    answers = json.loads(page.evaluate(ANSWER, [base64.b64encode(trial.stored).decode(), asked]))
    trial.assert_matched_by(
        {result["target"]["key"]: read_result(result) for result in given["results"]}
        for given in answers
    )
    for given, expected in zip(answers, trial.answers, strict=True):
        assert_same_cautions(given, expected)


def test_a_terminal_answers_as_the_server_does_for_learnt_and_released_bundles(page):
    for trial in (*map(vectors.learnt, vectors.LEARNERS), *map(vectors.released, vectors.RELEASED)):
        assert_terminal_agrees(page, trial)


def test_a_terminal_answers_as_the_server_does_for_generated_books(page):
    for trial in generated.trials():
        assert_terminal_agrees(page, trial)


def test_a_terminal_shows_the_digits_that_a_page_does(page):
    for case in rounding.CASES:
        shown = list(map(rounding.as_on_a_terminal, case["shown"]))
        assert page.evaluate(ROUND, case) == shown, case["name"]
