"""Models of every kind, and awkward cases, on which other runtimes must match the server."""

from functools import cache

from taskbook.model.answer import answer
from taskbook.model.bundle import Bundle, Notes, Seen
from taskbook.model.dataset import Dataset, Example
from taskbook.spec import Spec
from taskbook.training import linear, pipeline
from taskbook.training.classic import Classic
from taskbook.training.ensemble import Ensemble
from tests.support.samples import soil_rows
from tests.support.site import GRADE, SOIL

PH, KIND = SOIL["parameters"]
SPEC = Spec(
    parameters=[PH, KIND | {"levels": ["clay", "sand", "peat"]}, {"key": "wet", "type": "boolean"}],
    targets=[*SOIL["targets"], GRADE, {"key": "acid", "type": "boolean"}],
)
LEARNERS = {
    "ensemble": Ensemble(),
    "linear": linear.fit,
    "constant": linear.fit_constant,
    "sigmoid": Classic(sparse=True, teacher="quasi-newton"),
}
CASES = [
    *({**case, "wet": at % 2 == 0} for at, (case, _) in enumerate(soil_rows(10, seed=5))),
    {"ph": 13.9, "kind": "peat", "wet": True},
    {"ph": -1e9, "kind": "loam", "wet": False},
    {},
]


@cache
def bundle_and_answers(name):
    examples = []
    for at, (case, verdicts) in enumerate(soil_rows(120)):
        values = {key: x for key, x in (case | {"wet": at % 3 == 0}).items() if at % 11 != len(key)}
        more = {"grade": GRADE["levels"][int(verdicts["yield"]) // 10 % 3], "acid": case["ph"] < 6}
        examples.append(Example(values, verdicts | more))
    data = Dataset.of(SPEC, examples)
    with pipeline.on_one_thread():
        model = LEARNERS[name](data, lambda point: None).model
    notes = Notes(
        seen=list(map(Seen.of, SPEC.parameters, data.x.T)),
        margins=[2.5, 0.8, 0.6],
        gap_costs=[[30, 8, 1], [2, 3, 0], [4, 0, 0.5]],
    )
    bundle = Bundle(model, notes)
    return bundle, list(answer(1, bundle, CASES, explain=False))
