"""Each language's catalogue covers the terminal and the cards that enrol it."""

import re

import pytest
from babel.messages.extract import extract_from_dir

from taskbook.web import catalogues
from taskbook.web.assets import STATIC
from taskbook.web.pages.books.enrolment_sheets import EXPIRY, STEPS, TRUST_STEP

each_language = pytest.mark.parametrize("code", sorted(set(catalogues.by_language()) - {"en"}))


def placeholders(text):
    return sorted(re.findall(r"\{[^}]*\}", text))


@pytest.fixture(scope="module")
def terminal_messages():
    options = {"**.js": {"parse_template_string": True}}
    calls = extract_from_dir(STATIC, [("**.js", "javascript")], options)
    return {message for _file, _line, message, _comments, _context in calls}


@each_language
def test_a_catalogue_translates_exactly_the_messages_in_use(code, terminal_messages):
    catalogue = catalogues.by_language()[code]

    assert set(catalogue.terminal) == terminal_messages
    assert set(catalogue.card) == {TRUST_STEP, *STEPS, EXPIRY}


@each_language
def test_a_translation_keeps_its_placeholders(code):
    catalogue = catalogues.by_language()[code]

    for english, translation in (catalogue.terminal | catalogue.card).items():
        assert placeholders(translation) == placeholders(english), english
