"""A book's own texts in several languages."""

import pytest
from pydantic import ValidationError

from taskbook.model import coding
from taskbook.spec import Spec
from taskbook.spec.bands import Band
from tests.support.site import SOIL

PH, KIND = SOIL["parameters"]


def spec_with(**texts):
    return Spec(parameters=[PH | texts, KIND], targets=SOIL["targets"])


def test_what_has_no_translations_is_written_as_it_was_before_they_could_be_given():
    [field, _] = spec_with(helps={"es": " "}).model_dump()["parameters"]

    assert not {"helps", "sections", "warning", "warnings"} & set(field)
    assert set(Band(name="Low").model_dump()) == {"name", "up_to", "level", "advice", "media"}


def test_a_regional_code_is_spelt_as_browsers_spell_it():
    spec = spec_with(helps={"es_mx": "a", "FR-ca": "b", "es-419": "c", "zh-hant": "d"})

    assert list(spec.parameters[0].helps) == ["es-MX", "fr-CA", "es-419", "zh-Hant"]


def test_a_languages_name_is_not_taken_for_its_code():
    with pytest.raises(ValidationError):
        spec_with(sections={"Spanish": "Suelo"})


def test_a_translation_changes_nothing_that_a_model_reads():
    texts = {name: {"es": "x"} for name in ("titles", "helps", "sections", "warnings")}

    assert coding.layout(spec_with(**texts)) == coding.layout(spec_with())
