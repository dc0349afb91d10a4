"""The graph's inputs, and their codes: the twin of `model/coding.py`.

Each model column is an input (rows,): a double with NaN for a gap, or a string for a level. Any
string that is not a level is a gap. A parameter with one column gives it its own key. A date,
a note or a photo is one input, as `NEEDS` says.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from taskbook.model import coding
from taskbook.model.bundle import Bundle
from taskbook.model.onnx_export.graph import Graph
from taskbook.spec import EncodableField, Spec, days, words
from taskbook.spec.columns import (
    CategoricalColumn,
    DayColumn,
    HourColumn,
    ModelColumn,
    PhotoColumn,
    TickColumn,
    WordColumn,
)
from taskbook.spec.pictures import ENCODER, FEATURES

# What to send for a parameter that is neither a number nor a level, by its first column's class.
NEEDS: dict[type[ModelColumn], str] = {
    DayColumn: "The days since 1970-01-01, as float64, or NaN for a gap.",
    HourColumn: "The hours since midnight, as float64, or NaN for a gap.",
    TickColumn: 'An input for each level, named KEY/LEVEL: "true", "false", or "" for a gap.',
    WordColumn: (
        f"The hashes of the note's terms, as float64 (rows, {words.MOST_TERMS}), padded with NaN. "
        "In Python, [term.code for term in taskbook.spec.words.terms(text)] gives them."
    ),
    PhotoColumn: (
        f"The photo's features by {ENCODER}, as float64 (rows, {FEATURES}), or NaNs for a gap. "
        "In Python, taskbook.training.photo_encoder.PhotoEncoder(folder).features(jpeg) gives "
        "them, where the folder holds that model, and taskbook.spec.jpegs.normalised made the JPEG."
    ),
}


class CodedCases(NamedTuple):
    codes: list[str]  # By model column: (rows, 1), with NaN for a gap. A photo's are all its first.
    photos: dict[int, str]  # By their first model column: (rows, features).
    unknown: str  # (rows, parameters): 1 for each gap whose parameter may apply.


def read(graph: Graph, spec: Spec) -> CodedCases:
    """Declare the inputs, and return what `coding.cases` and `coding.unknown` make of them."""
    places = coding.parameter_columns(spec)
    codes: list[str] = []
    photos = {}
    for field, own in zip(spec.parameters, places, strict=True):
        if isinstance(field.columns[0], PhotoColumn):
            photos[own.start] = graph.wide_input(field.key, FEATURES)
            codes += [graph.columns(photos[own.start], 0, 1)] * FEATURES
        else:
            codes += _columns(graph, field)
    unknown = [_has_gap(graph, codes[columns]) for columns in places]
    for condition in coding.conditions(spec):
        matches = graph.add("Equal", codes[condition.column], np.array(condition.codes))
        holds = graph.add("Greater", graph.add("ReduceSum", graph.as_double(matches), [1]), 0.0)
        columns = places[condition.parameter]
        distinct = dict.fromkeys(codes[columns])
        applied = {given: graph.add("Where", holds, given, np.nan) for given in distinct}
        codes[columns] = [applied[given] for given in codes[columns]]
        if columns.start in photos:
            photos[columns.start] = graph.add("Where", holds, photos[columns.start], np.nan)
        may_apply = graph.add("Or", holds, unknown[condition.parent])
        unknown[condition.parameter] = graph.add("And", _has_gap(graph, codes[columns]), may_apply)
    return CodedCases(codes, photos, graph.as_double(graph.add("Concat", *unknown, axis=1)))


def has_unlike_photo(graph: Graph, bundle: Bundle, coded: CodedCases) -> str | None:
    """Return (rows, 1): what `UsualPhotos.excludes` says of any photo. None if none is read."""
    flags = []
    for columns, usual in bundle.usual_photos:
        directions = usual.directions.array
        left = graph.add("Sub", coded.photos[columns.start], usual.centre.array)
        if len(directions):
            along = graph.add("MatMul", graph.add("MatMul", left, directions.T), directions)
            left = graph.add("Sub", left, along)
        square = graph.add("ReduceSum", graph.add("Mul", left, left), [1])
        flags.append(graph.add("Greater", square, usual.limit**2))
    return reduce(lambda first, second: graph.add("Or", first, second), flags) if flags else None


def needs(spec: Spec) -> dict[str, str]:
    """Return what to send for each parameter that is neither a number nor a level, by key."""
    by_key = {field.key: type(field.columns[0]) for field in spec.parameters}
    return {key: NEEDS[column] for key, column in by_key.items() if column in NEEDS}


def _columns(graph: Graph, field: EncodableField) -> list[str]:
    """Declare a parameter's inputs, and return the codes of its columns."""
    if isinstance(field.columns[0], WordColumn):
        hashes = graph.wide_input(field.key, len(field.columns))
        return [graph.columns(hashes, place, place + 1) for place in range(len(field.columns))]
    if isinstance(field.columns[0], DayColumn):
        return _of_day(graph, graph.add("Floor", graph.input(field.key, TensorProto.DOUBLE)))
    return [
        _codes(
            graph, column, column.key if column.key == field.key else graph.free_name(column.key)
        )
        for column in field.columns
    ]


def _of_day(graph: Graph, day: str) -> list[str]:
    """Return the day with its season and weekday: the twin of `spec/days.py`."""
    years = graph.add("Div", day, days.DAYS_A_YEAR)
    season = []
    for phase in days.SEASON_PHASES:
        wave = graph.add("Sin", graph.add("Mul", graph.add("Add", years, phase), 2 * np.pi))
        steps = graph.add("Floor", graph.add("Add", graph.add("Mul", wave, days.SEASON_STEPS), 0.5))
        season.append(graph.add("Div", steps, days.SEASON_STEPS))
    since_a_monday = graph.add("Add", day, float(days.EPOCH_WEEKDAY))
    # From midday, so that no rounding can put a Monday in the week before.
    weeks = graph.add("Floor", graph.add("Div", graph.add("Add", since_a_monday, 0.5), 7.0))
    return [day, *season, graph.add("Sub", since_a_monday, graph.add("Mul", weeks, 7.0))]


def _codes(graph: Graph, column: ModelColumn, name: str) -> str:
    """Declare a column's input, and return its codes."""
    if not isinstance(column, CategoricalColumn):
        return graph.input(name, TensorProto.DOUBLE)
    positions = graph.add(
        "LabelEncoder",
        graph.input(name, TensorProto.STRING),
        keys_strings=[coding.level_name(level) for level in column.levels],
        values_floats=[float(position) for position in range(len(column.levels))],
        default_float=np.nan,
    )
    return graph.as_double(positions)


def _has_gap(graph: Graph, codes: list[str]) -> str:
    gaps = [graph.add("IsNaN", column) for column in dict.fromkeys(codes)]
    return reduce(lambda first, second: graph.add("And", first, second), gaps)
