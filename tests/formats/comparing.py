"""Compares what a later version shows with what a fixture's own version showed."""

import csv
import re

import pytest

# What a page of the release said, with the text that now stands for it.
REWORDED = {
    r"(.+ log loss); right \d+% (.+)": r"\1 \2",
    r"(Yield \S+ t/ha panel) (grade not settled .+)": r"\1 Relabel \2",
    r".+ Import Reference Leave out (.+)": r"Leave out \1",
    r"(\d+) of the file's \1 rows were added\.": r"\1 rows: \1 added.",
    r"\S+ E\*: where it levels off": "No level is shown.",
    r"Chance: (\d+%)\. Plausible: (\w+)\.": r"Plausible: \2 (\1).",
    r"Less sure, as these are .+ model(:.+)": r"Unknown, so the answer is less sure\1",
    r"(East rows) (never .+) Revoke": r"\1 1 record sent back to it \2 Code for Collect Revoke",
    r"(.+ New link) Revoke": r"\1 Code for Collect Revoke",
    r"(\S+) one fixed answer's": r"\1 the last season's, repeated",
    r"(.+ Linear model) Fixed answer (.+)": r"\1 Last season \2",
    r"(\S+) their error": r"\1 their typical error",
    r"(ph .+ place \S+ \S+) photo (drain open)": r"\1 \2",
}


def assert_same(found, expected, tolerance=1e-9, where=""):
    """Compare JSON data. Numbers may differ by `tolerance`, and objects may have gained keys."""
    if isinstance(expected, dict) and expected:
        assert isinstance(found, dict), where
        assert expected.keys() - found.keys() == set(), where
        for key, value in expected.items():
            assert_same(found[key], value, tolerance, f"{where} {key}")
    elif isinstance(expected, list) and expected:
        assert isinstance(found, list), where
        assert len(found) == len(expected), where
        for position, value in enumerate(expected):
            assert_same(found[position], value, tolerance, f"{where}[{position}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=tolerance, abs=tolerance), where
    else:
        assert found == expected, where


def assert_same_answer(found, expected):
    """A network's arithmetic differs a little from one processor to another."""
    assert_same(found, _as_now_given(expected, found), tolerance=1e-4)


def _as_now_given(expected, found):
    """Return a stored answer with the changes that were made to it on purpose."""
    if not isinstance(expected, dict) or not isinstance(found, dict):
        return expected
    now = {key: _as_now_given(value, found.get(key)) for key, value in expected.items()}
    # Advice needs something to act on.
    if found.get("too_little_known") or found.get("decision", "") is None:
        now["band"] = None
    if found.get("too_little_known") and "plausible" in now:
        now["plausible"] = list(now["probabilities"])
    # In the orchard, water applies only if irrigated, which otherwise takes its share.
    if found.get("water") == 0 and "irrigated" in now:
        now |= {"irrigated": now["irrigated"] + now["water"], "water": 0.0}
    return now


def assert_same_rows(found, expected, where=""):
    """Compare the lines of two CSV files. The later one may have gained columns."""
    assert_same(list(csv.DictReader(found)), list(csv.DictReader(expected)), where=where)


def wordings(text):
    for pattern, template in REWORDED.items():
        if match := re.fullmatch(pattern, text):
            return [text, match.expand(template)]
    return [text]


def missing_texts(browser, pages):
    """Return, by page, the texts that it does not show. A text listed twice must show twice.

    Their order is free, as PostgreSQL does not keep the order of a stored report's targets.
    """
    missing = {}
    for path, texts in pages.items():
        rest = browser.read(path)
        for text in sorted(texts, key=len, reverse=True):
            if shown := [wording for wording in wordings(text) if wording in rest]:
                rest = rest.replace(shown[0], "\n", 1)
            else:
                missing.setdefault(path, []).append(text)
    return missing
