"""Learnt and released models, with awkward cases, on which other runtimes must match the server."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import onnxruntime
import pytest

from taskbook.model import coding
from taskbook.model.answer import answer
from taskbook.model.bundle import Bundle
from taskbook.model.calibration import IntervalCalibration, LevelsCalibration, Reach, Unknowns
from taskbook.model.coding import level_name
from taskbook.model.seen import seen_by_column
from taskbook.spec import Spec
from taskbook.training import pipeline
from taskbook.training.learners.classic import Classic
from taskbook.training.learners.constant import Constant
from taskbook.training.learners.ensemble import Ensemble
from taskbook.training.learners.linear import Linear
from tests.support.kept import FORMATS
from tests.support.models import KIND, PH, dataset
from tests.support.samples import soil_rows
from tests.support.site import GRADE, SOIL

SPEC = Spec(
    parameters=[PH, KIND | {"levels": ["clay", "sand", "peat"]}, {"key": "wet", "type": "boolean"}],
    targets=[*SOIL["targets"], GRADE, {"key": "acid", "type": "boolean"}],
)
LEARNERS = {
    "ensemble": Ensemble(),
    "linear": Linear(),
    "constant": Constant(),
    "sigmoid": Classic(sparse=True, optimiser="quasi-newton"),
}
RELEASED = [
    "0002/bundle.safetensors",
    "0002-rich/classic.safetensors",
    "0002-rich/ensemble.safetensors",
]
ENDS = ("value", "low", "high")
UNKNOWNS = Unknowns(costs=[3, 2, 0.5], reliance=[0.6, 0.3, 0.1], most_reliance=0.5)
CALIBRATION = [
    IntervalCalibration(
        unknowns=UNKNOWNS, limits=(0, 100), below=Reach(base=2.5), above=Reach(base=4)
    ),
    LevelsCalibration(unknowns=UNKNOWNS, thresholds=[0.1, 0.3, 0.15]),
    LevelsCalibration(unknowns=UNKNOWNS, thresholds=[0.4, 0.05]),
]
CASES = [
    *(case | {"wet": row % 2 == 0} for row, (case, _) in enumerate(soil_rows(10, seed=5))),
    {"ph": 13.9, "kind": "peat", "wet": True},
    {"ph": -1e9, "kind": "loam", "wet": False},
    {},
]


def training_rows():
    """Each parameter is a gap in one row of eleven."""
    gap_by_remainder = {2: "ph", 3: "wet", 4: "kind"}
    for row, (case, verdicts) in enumerate(soil_rows(120)):
        values = case | {"wet": row % 3 == 0}
        values.pop(gap_by_remainder.get(row % 11), None)
        grade = GRADE["levels"][int(verdicts["yield"]) // 10 % 3]
        yield values, verdicts | {"grade": grade, "acid": case["ph"] < 6}


@dataclass(frozen=True)
class Trial:
    """A bundle as it is stored, cases to put to it, and the book's costs."""

    stored: bytes
    cases: list
    costs: dict

    @cached_property
    def bundle(self):
        return Bundle.from_bytes(self.stored)

    @cached_property
    def answers(self):
        """The server's."""
        return list(answer(1, self.bundle, self.cases, explain=False, costs=self.costs))

    def assert_matched_by(self, given_answers):
        """Check another runtime's answers. Each has, by target, what `comparable` returns."""
        for case, given, expected in zip(self.cases, given_answers, self.answers, strict=True):
            assert list(given) == list(expected.targets)
            for key, target_answer in expected.targets.items():
                wanted = comparable(target_answer, self.bundle.spec.target(key))
                assert given[key] == wanted, (key, case)


def comparable(given, target):
    """Return what every runtime gives of a target's answer, with levels by name."""
    if given.widget == "interval":
        # The server's network works in single precision.
        leeway = 1e-5 * (target.max - target.min)
        parts = {end: pytest.approx(getattr(given, end), rel=0, abs=leeway) for end in ENDS}
    else:
        parts = {
            "value": level_name(given.value),
            "probabilities": pytest.approx(list(given.probabilities.values()), abs=1e-5),
            "plausible": given.plausible,
            "decision": level_name(given.decision),
        }
    return parts | {"too_little_known": given.too_little_known}


@cache
def learnt(learner):
    """Return the trial of a model of one of `LEARNERS`."""
    data = dataset(training_rows(), SPEC)
    with pipeline.on_one_thread():
        model = LEARNERS[learner].fit(data).model
    seen = seen_by_column(SPEC, data.x)
    bundle = Bundle(model, CALIBRATION, seen, data.split_rule)
    return Trial(bundle.to_bytes(), CASES, {"acid": {"true": 20}})


def released(path):
    """Return the trial of one of `RELEASED`: typical values, with each changed or left out."""
    stored = (FORMATS / path).read_bytes()
    bundle = Bundle.from_bytes(stored)
    columns = bundle.spec.columns
    typical = coding.values(columns, np.array([seen.typical for seen in bundle.seen], float))
    cases = [{}, typical, *(typical | {key: None} for key in typical)]
    for field in bundle.spec.parameters:
        cases += [typical | {field.key: level} for level in field.options]
    for key, (low, high) in bundle.seen_spans().items():
        # A model trusts a tenth of the span beyond it.
        cases += [typical | {key: low - share * (high - low)} for share in (0.09, 0.11)]
    return Trial(stored, cases, {})


def run_onnx(exported, inputs):
    """Return an ONNX file's outputs by name."""
    session = onnxruntime.InferenceSession(exported)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))
