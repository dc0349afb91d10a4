"""Records as arrays of codes, and back. `spec/columns.py` says what a code is."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.spec import EncodableField, Spec, Target, Values
from taskbook.spec.columns import ModelColumn, PhotoColumn, WordColumn


class CodedCondition(NamedTuple):
    """A parameter applies only where its parent's model column has one of these codes."""

    parameter: int
    parent: int
    column: int
    codes: list[float]

    def holds(self, x: Floats) -> Flags:
        return np.isin(x[:, self.column], self.codes)


def matrix(fields: Sequence[EncodableField], rows: Iterable[Mapping[str, Any]]) -> Floats:
    """Return the codes of the rows' values, as (rows, the fields' model columns)."""
    listed = list(rows)
    codes = [field.to_columns([row.get(field.key) for row in listed]) for field in fields]
    return np.hstack(codes) if codes else np.empty((len(listed), 0))


def cases(spec: Spec, rows: Iterable[Mapping[str, Any]]) -> Floats:
    """Return the codes that a model reads. A parameter that does not apply to a case is a gap."""
    return without_inapplicable(spec, matrix(spec.parameters, rows))


def without_inapplicable(spec: Spec, x: Floats, owners: Ints | None = None) -> Floats:
    """Return coded cases with a gap for each parameter that does not apply.

    If `x` has other columns than the model's, give the parameter of every column in `owners`.
    """
    by_column = spec.column_owners if owners is None else owners
    for condition in conditions(spec):
        column = list(by_column).index(condition.parent)
        fails = ~condition._replace(column=column).holds(x)
        x = np.where(np.outer(fails, np.equal(by_column, condition.parameter)), np.nan, x)
    return x


def unknown(spec: Spec, x: Floats) -> Flags:
    """Return (rows, parameters): True for each gap in `cases` whose parameter may apply."""
    is_unknown = parameter_gaps(spec, x)
    for condition in conditions(spec):
        is_unknown[:, condition.parameter] &= condition.holds(x) | is_unknown[:, condition.parent]
    return is_unknown


def conditions(spec: Spec) -> list[CodedCondition]:
    """Return the condition of each parameter that has one, after any that it rests on."""
    positions = {parameter.key: position for position, parameter in enumerate(spec.parameters)}
    coded = []
    for parameter in spec.conditional_parameters:
        assert parameter.shown_if
        parent = positions[parameter.shown_if.key]
        codes = spec.parameters[parent].to_columns(parameter.shown_if.levels)[:, 0].tolist()
        column = spec.column_owners.index(parent)
        coded.append(CodedCondition(positions[parameter.key], parent, column, codes))
    return coded


def at_verdicts(by_level: NDArray[Any], y: Floats) -> NDArray[Any]:
    """Return, from an array (rows, levels), each row's cell for the level whose code is in `y`."""
    return np.asarray(by_level[np.arange(len(y)), y.astype(int)])


def values(columns: Sequence[ModelColumn], codes: Floats) -> Values:
    """Return what one row's codes stand for, by the key of their column. Gaps are left out."""
    return {
        column.key: column.value(code)
        for column, code in zip(columns, codes.tolist(), strict=True)
        if not np.isnan(code)
    }


def output_columns(targets: Sequence[Target]) -> list[slice]:
    """Return each target's columns in a prediction: its value, or one probability a level."""
    return _side_by_side([target.output_width for target in targets])


def level_name(value: str | bool) -> str:
    """Return a level as JSON would write it as a key."""
    return str(value).lower() if isinstance(value, bool) else value


def layout(spec: Spec) -> list[tuple[str, list[object]]]:
    """Return what two specs must have in common to code every value alike."""
    return [
        (field.key, [*field.options, *(column.key for column in field.columns)])
        for field in (*spec.parameters, *spec.targets)
    ]


def parameter_columns(spec: Spec) -> list[slice]:
    """Return each parameter's columns among `spec.columns`."""
    return _side_by_side([len(parameter.columns) for parameter in spec.parameters])


def note_columns(spec: Spec) -> list[slice]:
    """Return the columns of each parameter that is read by its words."""
    by_parameter = parameter_columns(spec)
    return [own for own in by_parameter if isinstance(spec.columns[own.start], WordColumn)]


def photo_columns(spec: Spec) -> list[slice]:
    """Return the columns of each parameter that is read by its photo's features."""
    by_parameter = parameter_columns(spec)
    return [own for own in by_parameter if isinstance(spec.columns[own.start], PhotoColumn)]


def is_of_a_photo(spec: Spec) -> Flags:
    """Return, by model column, whether it holds a photo's feature."""
    return np.array([isinstance(column, PhotoColumn) for column in spec.columns])


def scaled(spec: Spec, x: Floats) -> Floats:
    """Return coded cases as `methods.distance` takes them. A note or photo is a column of zeros."""
    return np.column_stack([spec.columns[at].scaled(x[:, at]) for at, _ in spec.column_reaches])


def nominal(spec: Spec) -> Flags:
    """Return, for each column of `scaled`, whether it holds levels."""
    return np.array([spec.columns[at].is_categorical for at, _ in spec.column_reaches])


def parameter_gaps(spec: Spec, x: Floats) -> Flags:
    """Return (rows, parameters): True where all the parameter's columns of `x` are gaps."""
    starts = [columns.start for columns in parameter_columns(spec)]
    return np.logical_and.reduceat(np.isnan(x), starts, axis=1)


def _side_by_side(widths: Sequence[int]) -> list[slice]:
    return [slice(end - width, end) for width, end in zip(widths, accumulate(widths), strict=True)]
