"""Values as one number each, and back: a level is its position, and a gap is NaN."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from taskbook.methods.arrays import Floats
from taskbook.spec import Number, Parameter, Spec, Values


def matrix(fields: Sequence[Parameter], rows: Iterable[Mapping[str, Any]]) -> Floats:
    """Return (rows, fields). A level that the field does not list is a gap."""
    positions = [
        None if isinstance(field, Number) else {key: at for at, key in enumerate(field.options)}
        for field in fields
    ]
    columns = [(field.key, known) for field, known in zip(fields, positions, strict=True)]
    coded = [
        [row.get(key) if known is None else known.get(row.get(key)) for key, known in columns]
        for row in rows
    ]
    return np.array(coded, dtype=float).reshape(-1, len(fields))


def values(fields: Sequence[Parameter], row: Floats) -> Values:
    """Undo `matrix` for one row."""
    return {
        field.key: code if isinstance(field, Number) else list(field.options)[int(code)]
        for field, code in zip(fields, row.tolist(), strict=True)
        if not np.isnan(code)
    }


def output_columns(targets: Sequence[Parameter]) -> list[slice]:
    """Return each target's columns in a prediction: its value, or one probability a level."""
    widths = [1 if isinstance(target, Number) else len(target.options) for target in targets]
    return [slice(end - width, end) for width, end in zip(widths, accumulate(widths), strict=True)]


def level_name(value: str | bool) -> str:
    """Return a level as JSON would write it as a key."""
    return str(value).lower() if isinstance(value, bool) else value


def shown(field: Parameter, code: float) -> str:
    """Return a coded value in words, a number to five digits."""
    if isinstance(field, Number):
        return field.show(float(f"{code:.5g}"))
    return list(field.options.values())[int(code)]


def layout(spec: Spec) -> list[tuple[str, list[object]]]:
    """Two specs with equal layouts code every value alike."""
    fields = (*spec.parameters, *spec.targets)
    return [(field.key, list(getattr(field, "options", ()))) for field in fields]
