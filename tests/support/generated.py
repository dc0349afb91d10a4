"""Seeded random specs, bundles and cases, on which ONNX and terminals must match the server.

Nothing is trained: random weights and calibrations reach more branches than learnt ones.
"""

import random
from functools import cache
from itertools import pairwise

import numpy as np

from taskbook.methods.warping import Warp
from taskbook.model import coding
from taskbook.model.bundle import Bundle
from taskbook.model.calibration import (
    Averaged,
    IntervalCalibration,
    LevelsCalibration,
    Reach,
    Unknowns,
)
from taskbook.model.encoding import Encoder
from taskbook.model.heads import OutputScale
from taskbook.model.network import Layer, Model, Network
from taskbook.model.scores import Scores, common_codes
from taskbook.model.seen import seen_by_column
from taskbook.spec import Spec, days
from taskbook.spec.columns import NumericColumn
from taskbook.spec.targets import NumberTarget
from tests.support import value_cases
from tests.support.models import dataset
from tests.support.vectors import Trial

BOOKS = 60
CASES_A_BOOK = 25
TRAINING_ROWS = 30
# These collide with the names of ONNX outputs, or mean something to JavaScript.
KEYS = ["y", "y.low", "y.low_", "y.high", "y.decision", "y.plausible", "y.too_little_known"]
KEYS += ["constructor", "__proto__", "0", "1", "true", "почва", "a b", "🌱", "toString"]
PIECES_OF_NOTES = [" ", " ", " ", ", ", "-", "\n", "🌱", "\u200d", "\u0301", "12", "Ｎ", "ﬁ", "𠀋"]
PIECES_OF_NOTES += [
    "Rust ",
    "STRAẞE",
    "İı",
    "ΟΔΟΣ",
    "ржа",
    "叶黄",
    "さび",
    "ใบน้ำ",
    "पत्ती",
    "صَدَأ",
    "녹병",
]


def _number(draw):
    size = draw.choice([1e-6, 1, 100, 1e12])
    low = size * draw.choice([0, 0, -1, 50])
    return {"min": low, "max": low + size}


def _number_value(draw, field):
    reach = draw.choice([0] * 10 + [0.2, 1e9])
    share = round(draw.uniform(-reach, 1 + reach), draw.choice([1, 6]))
    return field.min + share * (field.max - field.min)


def _choice(draw):
    return {"levels": draw.sample(KEYS, draw.randint(2, 5)), "ordered": draw.random() < 0.5}


def _choice_value(draw, field):
    return "undeclared" if draw.random() < 0.1 else draw.choice(list(field.options))


def _date_value(draw, field):
    day = draw.choice([draw.randint(19_000, 19_060), draw.randint(-900, 25_000)])
    return days.date_of(day) + draw.choice(["", "", "T23:30:00-05:00"])


def _multi(draw):
    return {"levels": draw.sample(KEYS, draw.randint(1, 5))}


def _multi_value(draw, field):
    return [level.key for level in field.levels if draw.random() < 0.4]


def _time_value(draw, field):
    return f"{draw.randrange(24):02}:{draw.randrange(60):02}" + draw.choice(["", ":30.000+02:00"])


def _note_value(draw, field):
    if draw.random() < 0.15:
        return draw.choice(["?!", f"unheard{draw.getrandbits(30)}"])
    return "".join(draw.choices(PIECES_OF_NOTES, k=draw.choice([1, 3, 8, 200])))


# Terminals run these models too, and read no photo. `tests/model/test_photos.py` has those.
READ_BY_TERMINALS = value_cases.ENCODABLE_TYPES - {"photo"}

# By each kind that a model can read or answer: how to declare one, and how to give it a value.
MAKERS = {
    "number": (_number, _number_value),
    "choice": (_choice, _choice_value),
    "boolean": (lambda draw: {}, lambda draw, field: draw.random() < 0.5),
}
PARAMETER_MAKERS = MAKERS | {
    "date": (lambda draw: {}, _date_value),
    "note": (lambda draw: {}, _note_value),
    "multi": (_multi, _multi_value),
    "time": (lambda draw: {}, _time_value),
}
# A value of each kind that is only context.
CONTEXT_VALUES = {
    kind: value
    for case in value_cases.VALUE_CASES
    for key, value in case["values"].items()
    if (kind := value_cases.FIELDS[key]["type"]) not in READ_BY_TERMINALS
} | {"notice": None}
CONTEXT_ATTRIBUTES = {"repeat": {"fields": value_cases.FIELDS["rows"]["fields"]}}


@cache
def trials():
    return [_trial(random.Random(seed)) for seed in range(BOOKS)]


def specs(count):
    return [_spec(random.Random(seed)) for seed in range(count)]


def _trial(draw):
    spec = _spec(draw)
    gap_chances = draw.choices([0, 0.2, 0.7], k=CASES_A_BOOK)
    cases = [{}, *(_case(draw, spec, gap_chance) for gap_chance in gap_chances)]
    costs = {
        target.key: {
            coding.level_name(level): draw.choice([0.3, 5, 20])
            for level in [*target.options, "retired"]
            if draw.random() < 0.3
        }
        for target in spec.targets
    }
    return Trial(_bundle(draw, spec).to_bytes(), cases, costs)


def _spec(draw):
    def field(key, kinds=tuple(MAKERS)):
        kind = draw.choice(kinds)
        return {"key": key, "type": kind, "required": False, **PARAMETER_MAKERS[kind][0](draw)}

    keys = ["y", *draw.sample(KEYS[1:], draw.randint(3, 9))]
    target_count = draw.randint(1, 3)
    form = [field(key, [*MAKERS, *MAKERS, *PARAMETER_MAKERS]) for key in keys[target_count:]]
    for position, child in enumerate(form):
        parents = [above for above in form[:position] if above["type"] in ("choice", "boolean")]
        if parents and draw.random() < 0.5:
            levels = parents[-1].get("levels", [True, False])
            shown = draw.sample(levels, draw.randint(1, len(levels) - 1))
            child["shown_if"] = {"key": parents[-1]["key"], "levels": shown}
    context = [
        {"key": kind, "type": kind, **CONTEXT_ATTRIBUTES.get(kind, {})}
        for kind in draw.sample(list(CONTEXT_VALUES), 2)
    ]
    return Spec(
        # Only the form's order puts a parameter after the one that it depends on.
        parameters=draw.sample(form, len(form)),
        context=context,
        order=[entered["key"] for entered in (*context, *form)],
        targets=[field(key) for key in keys[:target_count]],
    )


def _case(draw, spec, gap_chance):
    """Return values that take no notice of which parameters apply. A gap may be None."""
    case = {field.key: CONTEXT_VALUES[field.type] for field in spec.context}
    for field in spec.parameters:
        if draw.random() >= gap_chance:
            case[field.key] = PARAMETER_MAKERS[field.type][1](draw, field)
        elif draw.random() < 0.5:
            case[field.key] = None
    return case


def _bundle(draw, spec):
    gap_chance = draw.choice([0, 0.2])
    x = coding.cases(spec, [_case(draw, spec, gap_chance) for _ in range(TRAINING_ROWS)])
    fitted = _encoder(draw, spec, x)
    encoder = draw.choice([fitted] * 4 + [Encoder.declared(spec.columns)] * 2 + [Encoder(parts=[])])
    scales = [_scale(draw, target) for target in spec.targets]
    averages = draw.random() < 0.5
    model = Model(spec, encoder, _network(draw, spec, encoder, averages), scales)
    calibration = [
        _calibration(draw, spec, target, x, averages)
        if target.key == "y" or draw.random() < 0.8
        else None
        for target in spec.targets
    ]
    seen = seen_by_column(spec, x)
    return Bundle(model, calibration, seen, dataset([], spec).split_rule)


def _encoder(draw, spec, x):
    """Return an encoder with ramps, in which some of the choices also have scores."""
    scores = [
        Scores(sources=[source], codes=[0, 2], weights=_normal(draw, 2, 2).tolist())
        for source, column in enumerate(spec.columns)
        if column.is_categorical and column.is_plain and draw.random() < 0.3
    ]
    for own in coding.note_columns(spec):
        if codes := common_codes(x[:, own]).astype(int).tolist():
            weights = _normal(draw, 2, len(codes)).tolist()
            scores.append(Scores(sources=range(own.start, own.stop), codes=codes, weights=weights))
    columns = [*spec.columns, *[NumericColumn("score", "score", -9, 9)] * (2 * len(scores))]
    scored = Encoder(parts=[], scores=scores).with_scores(x)
    return Encoder(parts=Encoder.fit(columns, scored, bins=4).parts, scores=scores)


def _normal(draw, *shape):
    return np.random.default_rng(draw.getrandbits(32)).normal(0, 0.5, shape).astype(np.float32)


def _network(draw, spec, encoder, averages):
    members = 1 if averages else draw.randint(1, 3)
    outputs = sum(target.output_width + averages for target in spec.targets)
    precision = draw.choice([np.float16, np.float32])

    def layer(height, width):
        weight = _normal(draw, members, height, width).astype(precision)
        return Layer(weight, _normal(draw, members, 1, width))

    hidden = draw.choice([[], [5], [5, 4]])
    widths = [encoder.feature_count, *hidden, outputs] if hidden else []
    layers = [layer(*shape) for shape in pairwise(widths)]
    skip = layer(draw.choice([0, *[encoder.plain_feature_count] * 3]), outputs)
    return Network(layers, skip, draw.choice(["relu", "sigmoid"]))


def _warp(draw, target):
    """Return a warp, with the middle of the target's range and a tenth of it on that scale."""
    origin = target.min - draw.choice([0, 0.1]) * (target.max - target.min)
    warp = Warp(draw.choice(["none", "root", "log"]), origin)
    middle, high = warp.forward(np.array([(target.min + target.max) / 2, target.max])).tolist()
    return warp, middle, (high - middle) / 5


def _scale(draw, target):
    if not isinstance(target, NumberTarget):
        return OutputScale(spread=draw.uniform(0.5, 3))
    warp, middle, tenth = _warp(draw, target)
    return OutputScale(middle, 3 * tenth, warp)


def _unknowns(draw, spec, unit, averages=False):
    shares = np.array([draw.random() for _ in spec.parameters])
    costs = [unit * draw.random() for _ in spec.parameters]
    factors = [draw.choice([0, 0.1, 0.3]) for _ in spec.parameters]
    return Unknowns(
        costs=costs,
        reliance=(shares / shares.sum()).tolist(),
        most_reliance=0.5,
        averaged=Averaged(factors=factors, joint_factor=0.2) if averages else None,
    )


def _calibration(draw, spec, target, x, averages):
    if not isinstance(target, NumberTarget):
        return LevelsCalibration(
            unknowns=_unknowns(draw, spec, unit=1),
            thresholds=[draw.uniform(0, 0.6) for _ in target.options],
            too_rare=[code for code in range(len(target.options)) if draw.random() < 0.2],
            costs_by_level=[
                [draw.random() for _ in target.options] for _ in spec.parameters if averages
            ],
        )
    warp, _, tenth = _warp(draw, target)
    values = [[draw.uniform(target.min, target.max)] for _ in x]
    fitted = Encoder.fit([*spec.columns, target.column], np.hstack([x, values]), bins=3)
    encoder = draw.choice([fitted, fitted, Encoder(parts=[])])
    below, above = (
        Reach(base=tenth * draw.random(), weights=_normal(draw, encoder.feature_count).tolist())
        for _ in range(2)
    )
    return IntervalCalibration(
        unknowns=_unknowns(draw, spec, unit=tenth**2, averages=averages),
        limits=(target.min, target.max),
        warp=warp,
        encoder=encoder,
        below=below,
        above=above,
    )
