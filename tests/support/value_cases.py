"""The one table of cases that both the server's and the browser's fields must pass.

A case has `typed` text by key, and either the `values` read from it or the `problems`' codes.
One with `columns` also gives the codes of those values in the model's columns, a gap as null.

`terms` gives the terms of a note, in order, as they are spelt to be hashed.

`numbers` gives every reading of a typed number. `whole_numbers` gives the one that a box for a
whole number takes, or the code of its problem.
"""

import json
import zlib
from pathlib import Path

from taskbook.spec import EncodableField, Spec
from taskbook.spec.fields.base import KINDS
from tests.support.site import SOIL

_TABLE = json.loads((Path(__file__).parents[1] / "value_cases.json").read_text(encoding="utf-8"))
FIELDS = _TABLE["fields"]
NUMBERS = _TABLE["numbers"]
WHOLE_NUMBERS = _TABLE["whole_numbers"]
KINDS_BY_TYPE = {kind.model_fields["type"].default: kind for kind in KINDS}
ENCODABLE_TYPES = {name for name, kind in KINDS_BY_TYPE.items() if issubclass(kind, EncodableField)}


def _length_cases():
    """Yield a case on each side of a text's limit. An emoji is one character, but two in JS."""
    for key, longest in _TABLE["longest"].items():
        yield {"typed": {key: "🌱" * longest}, "values": {key: "🌱" * longest}}
        yield {"typed": {key: "a" * (longest + 1)}, "problems": {key: "too_long"}}


def _term_cases():
    too_many = [f"w{number}" for number in range(130)]
    for note, terms in (_TABLE["terms"] | {" ".join(too_many): too_many[:128]}).items():
        codes = [zlib.crc32(term.encode()) % 2**24 for term in terms]
        columns = {"note": codes + [None] * (128 - len(codes))}
        yield {"typed": {"note": note}, "values": {"note": note}, "columns": columns}


CASES = [*_TABLE["cases"], *_length_cases(), *_term_cases()]
VALUE_CASES = [case for case in CASES if "values" in case]
COLUMN_CASES = [case for case in CASES if "columns" in case]


def name_of(case):
    """Return a short name for a test's id."""
    return ascii(case["typed"])[:60]


def types_in(cases, outcome):
    """Return the kinds of the fields that these cases name under "values", "problems" or so."""
    return {FIELDS[key]["type"] for case in cases for key in case.get(outcome, ())}


def spec_for(case):
    """Return a spec with the case's fields: as parameters if they can be, or else as context."""
    fields = [{"key": key, **FIELDS[key]} for key in case["typed"]]
    parameters = [field for field in fields if field["type"] in ENCODABLE_TYPES]
    # A spec needs at least one parameter.
    spare = {"key": "spare", "type": "boolean", "required": False}
    return Spec(
        parameters=[*parameters, spare],
        context=[field for field in fields if field not in parameters],
        targets=SOIL["targets"],
    )


def expected(case):
    """Return the case's values or problems, under that name."""
    return {key: case[key] for key in ("values", "problems") if key in case}
