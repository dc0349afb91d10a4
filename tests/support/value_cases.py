"""The one table of cases that both the server's and the browser's checks must pass."""

import json
from pathlib import Path

from taskbook.spec import Spec
from tests.support.site import SOIL

_TABLE = json.loads((Path(__file__).parents[1] / "value_cases.json").read_text(encoding="utf-8"))
CASES = _TABLE["cases"]


def spec_for(case):
    fields = [{"key": key, **_TABLE["fields"][key]} for key in case["typed"]]
    parameters = [one for one in fields if one["type"] in ("number", "choice", "boolean")]
    return Spec(
        parameters=[*parameters, {"key": "spare", "type": "boolean", "required": False}],
        context=[one for one in fields if one not in parameters],
        targets=SOIL["targets"],
    )


def expected(case):
    return {key: case[key] for key in ("values", "problems") if key in case}
