"""A spec written as an XLSForm and an XForm."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import pyxform
from pyxform.xls2xform import convert

from taskbook.forms import writing
from taskbook.spec import Spec
from tests.support import generated

HEADING = writing.Heading("=Plots ${of} <mine>", "plots", "3")
TARGETS = [{"key": "grade", "type": "choice", "levels": ["good", "bad"]}]
PESTS = ["leaf rust", "leaf_rust", "тля", "=1+1", "${x}", "farmer’s “own”"]
AWKWARD = Spec.model_validate(
    {
        "parameters": [
            {"key": "Урожай, т/га", "type": "number", "min": 1e-7, "max": 14, "unit": "t"}
            | {"section": "Soil", "sections": {"es": "Suelo"}, "help": "Costs ${ or ${5}\x01"},
            {"key": "=kind", "type": "choice", "levels": PESTS, "titles": {"es": "Tipo"}},
            {"key": "meta", "type": "multi", "levels": PESTS, "carry_over": True},
            {"key": "start", "type": "boolean", "shown_if": {"key": "=kind", "levels": PESTS[3:]}},
            {"key": "instanceID", "type": "date", "shown_if": {"key": "start", "levels": [True]}},
            {"key": "${a", "type": "time", "relevant": "selected(${meta}, 'leaf rust')"},
            {"key": "seeds", "type": "number", "whole": True, "min": 0, "max": 1e12},
        ],
        "context": [
            {"key": kind, "type": kind}
            for kind in (
                "note",
                "photo",
                "point",
                "route",
                "file",
                "subject",
                "reference",
                "notice",
            )
        ],
        "targets": TARGETS,
    }
)
PLANT = [
    {"key": "h", "node": "size", "type": "number", "constraint": ". < ${size}", "default": "-1"},
    {"key": "twice", "type": "number", "calculation": "${h} * 2", "hidden": True},
    {"key": "leaves", "type": "repeat", "fields": [{"key": "spots", "type": "note"}]},
]
LOGICAL = Spec.model_validate(
    {
        "parameters": [{"key": "size", "type": "number", "whole": True, "group": "site"}],
        "context": [
            {"key": "region", "type": "choice", "levels": ["n", "s"], "default": "'n'"},
            {"key": "town", "type": "choice", "levels": ["a", "b"]}
            | {"source": {"name": "towns", "filter": "region = ${region}"}},
            {"key": "farm", "type": "choice", "levels": [], "source": {"name": "farms"}},
            {"key": "data", "type": "repeat", "count": "${size} + 1", "fields": PLANT},
            {"key": "data_count", "type": "number", "calculation": "count(/old/data)"},
            {"key": "price", "type": "note", "hidden": True}
            | {"calculation": "instance('prices')/root/item[name = ${town}]/label"},
            {"key": "side", "type": "note", "appearance": "barcode"}
            | {"default": "pulldata('towns', 'region', 'name', ${town})"},
            {"key": "seen", "type": "date", "triggers": [{"key": "region", "value": "today()"}]},
            {"key": "kept", "type": "note", "hidden": True, "default": "'a - b'"},
            {"key": "began", "type": "date", "automatic": "start"},
            {"key": "where", "type": "point", "automatic": "place"},
            {
                "key": "thanks",
                "type": "notice",
                "prompt": "Thanks, ${town}",
                "required_if": "1 = 2",
            },
        ],
        "groups": [{"key": "site", "title": "Site", "relevant": "true()"}],
        "lists": {"towns": [{"name": "a", "region": "n"}, {"name": "b", "region": "s"}]},
        "attachments": {"farms.csv": "", "prices.csv": ""},
        "targets": TARGETS,
    }
)


def paths_in(xform):
    def below(node, above):
        for child in node:
            path = (*above, child.tag.partition("}")[2])
            yield path
            yield from below(child, path)

    return set(below(ElementTree.fromstring(xform).find(".//{*}instance")[0], ()))


def bind(xform, path):
    return ElementTree.fromstring(xform).find(f".//{{*}}bind[@nodeset='{path}']").attrib


@pytest.mark.parametrize(
    ("spec", "added"),
    [(AWKWARD, {"start_", "end", "section_1"}), (LOGICAL, {"end", "data_count_"})],
)
def test_the_nodes_are_the_specs_and_those_that_odk_needs(spec, added):
    paths = paths_in(writing.xform(spec, HEADING))

    own = {branch.path for branch in spec.branches.values()}
    assert paths == own | {(name,) for name in added} | {("meta",), ("meta", "instanceID")}


def test_the_workbook_converts_to_the_form_that_collect_is_given():
    converted = convert(writing.workbook(AWKWARD, HEADING)).xform

    assert paths_in(converted) == paths_in(writing.xform(AWKWARD, HEADING))
    assert "=1+1" in converted


def test_every_level_comes_back_from_its_name_in_the_form():
    form = ElementTree.fromstring(writing.xform(AWKWARD, HEADING))
    lists = [[name.text for name in each.iterfind(".//{*}item/{*}name")] for each in form.iter()
             if each.tag.endswith("}instance")]  # fmt: skip
    of_choice, of_multi = (names for names in lists if len(names) == len(PESTS))

    assert list(map(AWKWARD.entered["=kind"].from_xml, of_choice)) == PESTS
    assert AWKWARD.entered["meta"].from_xml(" ".join(of_multi)) == PESTS


def test_limits_and_conditions_become_the_forms_logic():
    xform = writing.xform(AWKWARD, HEADING)

    def of(key):
        return bind(xform, f"/data/{AWKWARD.branches[key].path[0]}")

    assert of("Урожай, т/га")["constraint"] == ". >= 0.0000001 and . <= 14"
    assert of("instanceID")["relevant"].split() == ["/data/start", "=", "'yes'"]
    assert "'leaf_rust_'" in of("${a")["relevant"]


def test_two_questions_of_one_name_are_told_apart():
    xform = writing.xform(LOGICAL, HEADING)

    assert bind(xform, "/data_/data/size")["constraint"] == ". < /data_/site/size"
    assert bind(xform, "/data_/data/twice")["calculate"] == "current()/../size * 2"


def test_a_list_inside_the_form_is_read_by_a_path():
    form = ElementTree.fromstring(writing.xform(LOGICAL, HEADING))

    value = form.find(".//{*}setvalue[@ref='/data_/side']").get("value")
    assert value.replace(" ", "") == "string(instance('towns')/root/item[name=/data_/town]/region)"


def test_odk_validate_passes_the_workbooks(tmp_path):
    files = []
    for number, spec in enumerate([AWKWARD, LOGICAL, *generated.specs(15)]):
        files.append(tmp_path / f"{number}.xml")
        files[-1].write_text(convert(writing.workbook(spec, HEADING)).xform)
    jar = next(Path(pyxform.__file__).parent.rglob("ODK_Validate.jar"))
    java = ["java", "-XX:TieredStopAtLevel=1", "-Xshare:auto", "-Djava.awt.headless=true"]

    run = subprocess.run(
        [*java, "-cp", jar, Path(__file__).with_name("Validate.java"), *files],
        capture_output=True,
        text=True,
    )

    verdicts = [line for line in run.stdout.splitlines() if line.startswith(("VALID", "FAULT"))]
    assert verdicts == [f"VALID {file}" for file in files], run.stderr
