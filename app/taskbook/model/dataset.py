"""The frozen records of a run, and how they are split."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from itertools import islice
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel

from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.model import archive, coding
from taskbook.spec import Spec, Values

# Scoring, stopping and learning each need groups of their own.
FEWEST_GROUPS = 4
# With fewer kinds of case than this, each often repeated, no kind can be inferred from the others.
FEWEST_KINDS = 10

GroupedBy = Literal["subject", "values", "values despite subjects", "record"]


class Terms(BaseModel):
    """What was frozen with the records."""

    spec: Spec
    grouped_by: GroupedBy
    tolerances: dict[str, float] = {}
    forward: bool = False  # Score on the newest records, not on a fifth chosen by hash.
    gap: float = 0  # Records this close before the newest must not train: their facts overlap.
    series: str = ""  # For windows of a series: its settings, as JSON.

    @property
    def split(self) -> str:
        """Under equal splits, a record that scores one run never trained another's scorer."""
        return f"{'forward' if self.forward else 'hashed'} by {self.grouped_by}{self.series}"


@dataclass(frozen=True)
class Example:
    """One usable record. `weights` and `by_rule` speak of its verdicts, by target."""

    values: Values
    verdicts: Values
    record_id: int = 0
    subject: str | None = None
    time: float = 0.0
    weights: Mapping[str, float] = field(default_factory=dict)
    by_rule: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Dataset:
    terms: Terms
    x: Floats  # (rows, parameters), as `coding.matrix` gives them
    y: Floats  # (rows, targets), NaN where unsettled
    weight: Floats  # (rows, targets), 0 where unsettled
    scorable: Flags  # (rows, targets): settled, and not by a rule
    group: Ints  # A stable hash. Rows that share it are on one side of every split.
    record_id: Ints
    time: Floats

    @classmethod
    def of(cls, spec: Spec, examples: Iterable[Example], **terms: Any) -> Self:
        # In slices, so that a large book's values are never all held as Python objects.
        stream = iter(examples)
        slices = iter(lambda: list(islice(stream, 5000)), [])
        parts = [_arrays(spec, part) for part in slices] or [_arrays(spec, [])]
        x, y, weight, by_rule, subject, case, record_id, time = map(
            np.concatenate, zip(*parts, strict=True)
        )
        settled = ~np.isnan(y)
        by, group = _groups(subject, case)
        frozen = Terms(spec=spec, grouped_by=by, **terms)
        return cls(frozen, x, y, weight * settled, settled & ~by_rule, group, record_id, time)

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Flags | Ints) -> Self:
        arrays = {name: array[rows] for name, array in self._named().items()}
        return type(self)(self.terms, **arrays)

    @property
    def spec(self) -> Spec:
        return self.terms.spec

    @property
    def fifth(self) -> Flags:
        """The rows set aside for scoring. A record that is in it today stays in it."""
        return np.asarray(self.group % 5 == 0)

    def folds(self, count: int) -> Ints:
        """Deal the groups into at most `count` folds, numbered from 0."""
        return np.unique(self.group, return_inverse=True)[1] % count

    def to_bytes(self) -> bytes:
        return archive.pack(self.terms, self._named())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        header, arrays = archive.unpack(data)
        return cls(Terms.model_validate_json(header), **arrays)

    def _named(self) -> archive.Arrays:
        return {each.name: getattr(self, each.name) for each in fields(self)[1:]}


def _arrays(spec: Spec, examples: list[Example]) -> list[Any]:
    keys = [target.key for target in spec.targets]
    inputs = sorted(parameter.key for parameter in spec.parameters)
    shape = (len(examples), len(keys))
    cases = [[(key, one.values[key]) for key in inputs if key in one.values] for one in examples]
    return [
        coding.matrix(spec.parameters, (one.values for one in examples)),
        coding.matrix(spec.targets, (one.verdicts for one in examples)),
        np.array([[one.weights.get(key, 1.0) for key in keys] for one in examples]).reshape(shape),
        np.array([[key in one.by_rule for key in keys] for one in examples], bool).reshape(shape),
        np.array([_hash(one.subject) if one.subject else -1 for one in examples], np.int64),
        np.array([_hash(case) for case in cases], np.int64),
        np.array([one.record_id for one in examples], np.int64),
        np.array([one.time for one in examples], float),
    ]


def _groups(subject: Ints, case: Ints) -> tuple[GroupedBy, Ints]:
    """Group by subject, else by the input values; but by less where that leaves too few groups."""
    named = subject >= 0
    by_subject = np.where(named, subject, case)
    if named.any() and len(np.unique(by_subject)) >= FEWEST_GROUPS:
        return "subject", by_subject
    kinds = len(np.unique(case))
    if kinds >= FEWEST_KINDS or (kinds >= FEWEST_GROUPS and len(case) < 3 * kinds):
        return "values despite subjects" if named.any() else "values", case
    return "record", np.array([_hash(row) for row in range(len(case))], np.int64)


def _hash(value: object) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(value).encode(), digest_size=7).digest())
