import shutil
import subprocess
from pathlib import Path

import pytest
import pyxform

from taskbook.tables import Record, Revision
from tests.transfer.collect.support import Phone

FIELDS = {
    "parameters": [
        {"key": "Dose (g/l)", "type": "number", "min": 0, "max": 1},
        {"key": "wet", "type": "boolean"},
        {"key": "pests", "type": "multi", "levels": ["aphid", "mite", "slug"]},
    ],
    "context": [
        {"key": "why dry", "type": "note", "relevant": "${wet} = 'no'"},
        {"key": "sown", "type": "date", "group": "site"},
        {"key": "place", "type": "point", "group": "site"},
        {
            "key": "plants",
            "type": "repeat",
            "fields": [{"key": "height", "type": "number", "whole": True}],
        },
        {"key": "total", "type": "number", "calculation": "sum(${height})"},
    ],
    "groups": [{"key": "site"}],
}
TYPED = ["0.0001", "yes", "aphid slug", "2026-03-04", "52.52 0.0004 30 5", "3", "+", "4", "."]


@pytest.mark.sqlite_only
@pytest.mark.skipif(not shutil.which("java"), reason="Java was not found")
def test_a_form_that_javarosa_filled_arrives_once_with_every_value(site):
    phone = Phone(site.create_book(**FIELDS))
    jar = next(Path(pyxform.__file__).parent.rglob("ODK_Validate.jar"))
    java = ["java", "-XX:TieredStopAtLevel=1", "-Xshare:auto", "-cp", jar]
    xml = subprocess.run(
        [*java, Path(__file__).with_name("Operator.java"), *TYPED],
        input=phone.http.get(phone.listed["downloadUrl"]).content,
        stdout=subprocess.PIPE,
        check=True,
    ).stdout

    assert [phone.post(xml).status_code for _ in range(2)] == [201, 201]
    assert site.rows(Revision.values) == [
        {
            "Dose (g/l)": 0.0001,
            "wet": True,
            "pests": ["aphid", "slug"],
            "sown": "2026-03-04",
            "place": [52.52, 0.0004, 30, 5],
            "plants": [{"height": 3}, {"height": 4}],
            "total": 7,
        }
    ]
    assert site.rows(Record.device_time) != [None]
