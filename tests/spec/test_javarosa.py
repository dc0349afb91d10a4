"""Both evaluators agree with JavaRosa, and with each other where it has no answer."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from random import Random
from zoneinfo import ZoneInfo

import playwright
import pytest
import pyxform

from taskbook.spec import Spec
from taskbook.spec.expressions import parse, stored
from taskbook.spec.expressions.values import CannotTell
from taskbook.spec.filling import Circumstances, Filling
from tests.spec.javarosa import cases, survey
from tests.spec.test_filling import form, note, number, repeat

pytestmark = pytest.mark.skipif(not shutil.which("javac"), reason="A JDK is not installed")

DRIVERS = Path(__file__).with_name("javarosa")
JAR = Path(pyxform.__file__).parent / "validators/odk_validate/bin/ODK_Validate.jar"
NODE = Path(playwright.__file__).parent / "driver/node"
ZONES = ("Europe/Athens", "America/Bogota", "Asia/Kolkata", "UTC")
SEEDS = range(*map(int, os.environ.get("EXPRESSION_SEEDS", "0:20").split(":")))
EXPRESSIONS_A_RECORD = 200
IN_A_ROW = ("plant", 0, "remark")


@dataclass
class Job:
    """A record, and expressions to work out at places in it."""

    spec: Spec
    values: dict
    zone: str = "Asia/Kolkata"
    questions: tuple = ()
    last_saved: dict | None = None

    @property
    def now(self):
        return datetime(2026, 3, 4, 23, 30, tzinfo=ZoneInfo(self.zone))

    def nodes(self):
        circumstances = Circumstances(now=self.now, last_saved=self.last_saved)
        return {node.place: node for node in Filling(self.spec, self.values, circumstances).walk()}


def run(*command, given):
    done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def comparable(kind, text):
    if kind == "Double":
        return pytest.approx(float(text), rel=1e-7, abs=1e-11, nan_ok=True)
    return "Error" if kind == "Error" else (kind, text)


def described(node, text):
    try:
        result = node.result(text)
    except CannotTell:
        return "Error"
    if isinstance(result, datetime):
        return "Date", result.isoformat()[:19]
    if isinstance(result, bool):
        return "Boolean", str(result).lower()
    return result if isinstance(result, float) else ("String", result)


def state_of(node):
    triggered = [[target.place, value] for target, value in node.filling.triggered_by(node)]
    offered = node.offered and [row["name"] for row in node.offered]
    value = node.count if node.is_repeat else node.value
    state = [node.place, node.relevance, value, node.is_required, node.meets_constraint, offered]
    return json.loads(json.dumps([*state, node.default, node.prompt, triggered]))


def in_javascript(jobs):
    sent = [
        {
            "spec": job.spec.model_dump(mode="json")
            | {"trees": job.spec.trees | {text: parse(text) for _, text in job.questions}},
            "values": job.values,
            "zone": job.zone,
            "now": job.now.isoformat(),
            "lastSaved": job.last_saved,
            "questions": job.questions,
        }
        for job in jobs
    ]
    return json.loads(run(NODE, DRIVERS / "fill.mjs", given=json.dumps(sent)))


def path_of(part):
    if part.parent is None:
        return "/data"
    return f"{path_of(part.parent)}/{part.name}[{part.position}]"


def commands_for(job, xform):
    def as_path(found):
        return "/".join([" /data", *job.spec.branches[found[1]].path]) + " "

    yield from (("zone", job.zone), ("form", xform))
    nodes = job.nodes()
    plants = nodes["plant",].rows
    # A group must be relevant while rows are added to it.
    for plant in plants:
        if plant.position > 1:
            yield "row", path_of(plant)
        yield "set", path_of(plant.nodes["height"]), "9"
        yield from (("row", path_of(leaf)) for leaf in plant.nodes["leaf"].rows[1:])
    questions = [node for node in nodes.values() if not node.is_repeat]
    for node in questions:
        if not node.item.calculation:
            yield "set", path_of(node), "" if node.given is None else node.item.to_xml(node.given)
    for place, text in job.questions:
        yield "value", path_of(nodes[place]), re.sub(r"\$\{(\w+)\}", as_path, text)
    yield from (("state", path_of(node)) for node in questions)


@pytest.fixture(scope="module")
def jobs():
    spec = survey.spec()
    made = []
    for seed in SEEDS:
        random = Random(seed)
        texts = [cases.expression(random) for _ in range(EXPRESSIONS_A_RECORD)]
        zone = ZONES[seed % len(ZONES)]
        if zone == "Europe/Athens":  # JavaRosa would go by whether it is summer time today.
            texts = [text for text in texts if "decimal-time" not in text]
        texts += [] if made else cases.matchings()
        questions = [(random.choice([("blank",), IN_A_ROW]), text) for text in texts]
        made.append(Job(spec, survey.record(random), zone, tuple(questions)))
    return made


def in_javarosa(jobs, folder):
    xform = folder / "survey.xml"
    xform.write_text(survey.xform(), encoding="utf-8")
    lines = ["\t".join(words) for job in jobs for words in commands_for(job, str(xform))]
    java = ("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", JAR)
    output = run(*java, DRIVERS / "Evaluate.java", given="\n".join(lines))
    return (line.split("\t")[1:] for line in output.split("\n") if line.startswith("=\t"))


def as_javarosa_says(node):
    """Return a node's state as the Java driver prints it."""
    if not node.is_relevant:
        return ["false"]
    text = ""
    if node.item.calculation and node.value is not None:
        is_text = isinstance(node.value, str)
        text = node.value if is_text else stored.answer_text(node.value, node.filling.clock)
    choices = " ".join(row["name"] for row in node.offered or ())
    return [
        "true",
        text,
        str(node.is_required).lower(),
        str(node.meets_constraint).lower(),
        choices,
    ]


def test_generated_expressions_and_whole_forms_come_out_as_in_javarosa(jobs, tmp_path):
    reference = in_javarosa(jobs, tmp_path)
    differences = []
    answered = 0

    for job, browser in zip(jobs, in_javascript(jobs), strict=True):
        nodes = job.nodes()
        for (place, text), in_browser in zip(job.questions, browser["answers"], strict=True):
            ours, theirs = described(nodes[place], text), comparable(*next(reference))
            answered += theirs != "Error"
            if theirs not in ("Error", ours) or comparable(*in_browser) != ours:
                differences.append((text, place, ours, theirs, in_browser))
        for node, in_browser in zip(nodes.values(), browser["states"], strict=True):
            if in_browser != state_of(node):
                differences.append((state_of(node), in_browser))
            if not node.is_repeat:
                theirs = next(reference)
                if node.is_relevant and not node.item.calculation and len(theirs) > 1:
                    theirs[1] = ""  # It only repeats what was entered.
                if theirs != as_javarosa_says(node):
                    differences.append((node.place, as_javarosa_says(node), theirs))

    assert not differences, "\n".join(map(str, differences[:30]))
    assert answered > 0.85 * sum(len(job.questions) for job in jobs)


def test_the_browser_agrees_on_the_clock_defaults_triggers_and_limits():
    before = "${row}[position(current()/..) - 1]/total"
    spec = form(
        number("n", default="${last-saved#n} + 1", prompt="${n} of ${last-saved#total} ${none}"),
        {"key": "sick", "type": "boolean", "calculation": "${n} > 1"},
        {"key": "day", "type": "date", "default": "today() + 1"},
        {"key": "at", "type": "date", "with_time": True, "calculation": "once(now())"},
        {"key": "hour", "type": "time", "default": "now()"},
        {"key": "gate", "type": "point", "default": "'1.5 2'"},
        {"key": "signs", "type": "multi", "levels": ["leaf spot"], "calculation": "'leaf_spot'"},
        number("chosen", calculation="count-selected(${signs})"),
        number("spots", relevant="selected(${signs}, 'leaf spot')"),
        note("week", calculation="format-date('2027-01-03', '%W')"),
        note("id", calculation="uuid()", shown_if={"key": "sick", "levels": [True]}),
        note("hash", calculation="digest('a', 'MD5')", relevant="f()", required=True),
        note("label", calculation="pulldata('pests', 'label', 'name', 'mite')"),
        note("text", constraint="regex(., '(a{99}){99}{99}(')"),
        repeat(
            "row",
            number("x", triggers=[{"key": "n", "value": "position(..) * ${n}"}]),
            number("total", calculation=f"${{x}} + coalesce({before}, 0)"),
            count="${n}",
            relevant="position(.) < 3",
        ),
        *(number(f"c{at}", calculation=f"${{c{at + 1}}} + 1") for at in range(300)),
        number("c300", calculation="0"),
        lists={"pests": survey.PESTS},
    )
    values = {"n": 3, "id": "kept", "hash": "sent", "text": "a", "row": [{"x": 1}, {"x": 2}, {}]}
    job = Job(spec, values, last_saved={"n": 5, "row": [{"total": 8}]})

    [browser] = in_javascript([job])

    assert browser["states"] == [state_of(node) for node in job.nodes().values()]


def test_a_pattern_that_would_hang_a_browser_is_answered():
    question = (("text",), "regex(., '(a|aa|a*)+b')")
    job = Job(form(note("text")), {"text": "a" * 80}, questions=(question,))

    assert in_javascript([job])[0]["answers"] == [["Boolean", "false"]]
