"""The frozen records of a run, with the groups by which they are split."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field

from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.methods.warping import Warp
from taskbook.model import archive, coding, picture_groups
from taskbook.model.heads import Head, heads_of
from taskbook.model.upgrades import DATASET_UPGRADES
from taskbook.spec import Spec, Values
from taskbook.spec.pictures import ENCODER, FEATURES
from taskbook.spec.series import Series

# Scoring, early stopping and fitting each need groups of their own.
FEWEST_GROUPS = 4
# With fewer different cases than this, each often repeated, none can be inferred from the others.
FEWEST_DIFFERENT_CASES = 10
OFTEN_REPEATED = 3
# One group in this many is set aside to score on.
TEST_ONE_IN = 5
# Examples are coded in slices, so that a large book's values are never all Python objects at once.
EXAMPLES_AT_ONCE = 5000
NO_SUBJECT = -1


class Grouping(StrEnum):
    """What the rows of one group have in common. A group is on one side of every split."""

    SUBJECT = "subject"
    VALUES = "values"
    VALUES_DESPITE_SUBJECTS = "values_despite_subjects"  # There are too few subjects.
    RECORD = "record"  # Nothing: there are too few different cases.


class SplitRule(BaseModel):
    """How a dataset is split. Under one rule, no scorer trains on another run's test rows."""

    grouping: Grouping
    forward: bool  # Score on the newest records, instead of those that a hash picks.
    series: Series | None  # Set if the rows are the windows of a series.
    # True if each window is in units of its own series' scale. Those of format 1 are not.
    scaled_windows: bool = False


class DatasetHeader(BaseModel):
    """What was frozen with the records."""

    spec: Spec
    split_rule: SplitRule
    tolerances: dict[str, float]  # By target: how large a miss costs nothing.
    keep_outliers: bool = False  # The admin has said that far verdicts are true.
    warps: dict[str, Warp] = {}  # By target: the scale to learn it on, once a run has chosen one.
    photo_encoder: str | None = Field(default=None, exclude_if=lambda name: name is None)


@dataclass(frozen=True)
class Example:
    """One record to train on. `weights` and `by_rule` describe its verdicts, by target."""

    values: Values
    verdicts: Values
    record_id: int = 0
    subject: str | None = None
    time: float = 0.0
    weights: Mapping[str, float] = field(default_factory=dict)
    by_rule: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Dataset:
    """Examples as arrays of codes. Index it with a mask or positions to take some rows."""

    header: DatasetHeader
    x: Floats  # (rows, model columns), as `coding.matrix` gives them
    y: Floats  # (rows, targets), NaN where unsettled
    weight: Floats  # (rows, targets), 0 where unsettled
    scorable: Flags  # (rows, targets): settled, and not by a rule
    group: Ints  # (rows,): a stable hash of what `Grouping` names, joined by shared pictures
    record_id: Ints
    time: Floats
    # Only for scaled windows: each one's scale, and `y` before it was divided by that and limited.
    scale: Floats | None = None
    unscaled_y: Floats | None = None

    @classmethod
    def of(
        cls,
        spec: Spec,
        examples: Iterable[Example],
        *,
        tolerances: Mapping[str, float] | None = None,
        forward: bool = False,
        series: Series | None = None,
        scaled_windows: bool = False,
        keep_outliers: bool = False,
        copies: Iterable[Example] = (),
    ) -> Self:
        """Code and group the examples.

        `copies` are all the book's records that share a picture. With them, a row's group does
        not depend on which of its copies are among the examples.
        """
        coded = _code_in_slices(spec, examples)
        grouping, group = _group(coded.subject_hash, coded.case_hash)
        if spec.photo_parameters and grouping is not Grouping.RECORD:
            group = _joined_by_pictures(spec, grouping, coded, _code_in_slices(spec, copies))
        split_rule = SplitRule(
            grouping=grouping, forward=forward, series=series, scaled_windows=scaled_windows
        )
        settled = ~np.isnan(coded.y)
        header = DatasetHeader(
            spec=spec,
            split_rule=split_rule,
            tolerances=dict(tolerances or {}),
            keep_outliers=keep_outliers,
            photo_encoder=ENCODER if spec.photo_parameters else None,
        )
        return cls(
            header,
            x=coded.x,
            y=coded.y,
            weight=coded.weight * settled,
            scorable=settled & ~coded.by_rule,
            group=group,
            record_id=coded.record_id,
            time=coded.time,
        )

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Flags | Ints) -> Self:
        arrays = {name: array[rows] for name, array in self._arrays().items()}
        return type(self)(self.header, **arrays)

    @property
    def spec(self) -> Spec:
        return self.header.spec

    @property
    def split_rule(self) -> SplitRule:
        return self.header.split_rule

    @cached_property
    def heads(self) -> list[Head]:
        return heads_of(self.spec)

    @property
    def usable_count(self) -> int:
        """How many rows have a verdict on the first target that is not a rule's."""
        return int(self.scorable[:, 0].sum())

    @property
    def test_mask(self) -> Flags:
        """The fifth of the rows that a hash sets aside for scoring. A record never leaves it."""
        return np.asarray(self.group % TEST_ONE_IN == 0)

    def warp(self, head: Head) -> Warp:
        """Return the scale on which a target is learnt."""
        return self.header.warps.get(head.target.key, Warp())

    def with_header(self, **changes: object) -> Self:
        return replace(self, header=self.header.model_copy(update=changes))

    def folds(self, count: int, seed: int = 0) -> Ints:
        """Return each row's fold, with the groups dealt into at most `count` folds from 0.

        Each seed deals them differently.
        """
        groups, places = np.unique(self.group, return_inverse=True)
        if seed:
            places = np.random.default_rng(seed).permutation(len(groups))[places]
        return places % count

    def to_bytes(self) -> bytes:
        arrays = self._arrays()
        if self.spec.photo_parameters:
            is_photo = coding.is_of_a_photo(self.spec)
            # Features are stored in half precision to begin with.
            arrays |= {"x": self.x[:, ~is_photo], "photos": self.x[:, is_photo].astype(np.float16)}
        return archive.pack(self.header, arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read a stored dataset. The photos of another encoder than today's become gaps."""
        raw_header, arrays = archive.unpack(data, DATASET_UPGRADES)
        header = DatasetHeader.model_validate(raw_header)
        if (photos := arrays.pop("photos", None)) is not None:
            is_photo = coding.is_of_a_photo(header.spec)
            x = np.empty((len(photos), len(is_photo)))
            x[:, ~is_photo] = arrays["x"]
            x[:, is_photo] = photos if header.photo_encoder == ENCODER else np.nan
            arrays["x"] = x
        return cls(header, **arrays)

    def _arrays(self) -> archive.Arrays:
        names = [attribute.name for attribute in fields(self) if attribute.name != "header"]
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


class _CodedExamples(NamedTuple):
    x: Floats
    y: Floats
    weight: Floats
    by_rule: Flags
    subject_hash: Ints
    case_hash: Ints
    record_id: Ints
    time: Floats


def _code_in_slices(spec: Spec, examples: Iterable[Example]) -> _CodedExamples:
    stream = iter(examples)
    parts = [_code(spec, [])]  # So that no examples still give arrays of the right width.
    while part := list(islice(stream, EXAMPLES_AT_ONCE)):
        parts.append(_code(spec, part))
    return _CodedExamples(*map(np.concatenate, zip(*parts, strict=True)))


def _code(spec: Spec, examples: Sequence[Example]) -> _CodedExamples:
    target_keys = [target.key for target in spec.targets]
    parameter_keys = sorted(parameter.key for parameter in spec.parameters)
    by_target = (len(examples), len(target_keys))
    weights = [[example.weights.get(key, 1.0) for key in target_keys] for example in examples]
    by_rule = [[key in example.by_rule for key in target_keys] for example in examples]
    subjects = [_hash(example.subject) if example.subject else NO_SUBJECT for example in examples]
    cases = [
        [(key, example.values[key]) for key in parameter_keys if key in example.values]
        for example in examples
    ]
    return _CodedExamples(
        x=coding.cases(spec, (example.values for example in examples)),
        y=coding.matrix(spec.targets, (example.verdicts for example in examples)),
        weight=np.array(weights).reshape(by_target),
        by_rule=np.array(by_rule, bool).reshape(by_target),
        subject_hash=np.array(subjects, np.int64),
        case_hash=np.array([_hash(case) for case in cases], np.int64),
        record_id=np.array([example.record_id for example in examples], np.int64),
        time=np.array([example.time for example in examples], float),
    )


def _group(subject_hash: Ints, case_hash: Ints) -> tuple[Grouping, Ints]:
    """Group by subject, else by the input values; but by less where that leaves too few groups."""
    has_subject = subject_hash != NO_SUBJECT
    by_subject = np.where(has_subject, subject_hash, case_hash)
    if has_subject.any() and len(np.unique(by_subject)) >= FEWEST_GROUPS:
        return Grouping.SUBJECT, by_subject

    different_cases = len(np.unique(case_hash))
    seldom_repeated = len(case_hash) < OFTEN_REPEATED * different_cases
    if different_cases >= (FEWEST_GROUPS if seldom_repeated else FEWEST_DIFFERENT_CASES):
        grouping = Grouping.VALUES_DESPITE_SUBJECTS if has_subject.any() else Grouping.VALUES
        return grouping, case_hash
    return Grouping.RECORD, np.array([_hash(row) for row in range(len(case_hash))], np.int64)


def _joined_by_pictures(
    spec: Spec, grouping: Grouping, coded: _CodedExamples, copies: _CodedExamples
) -> Ints:
    """Return the groups, with those that share a picture joined, unless too few would be left."""
    subject_hash = np.append(coded.subject_hash, copies.subject_hash)
    group = np.append(coded.case_hash, copies.case_hash)
    if grouping is Grouping.SUBJECT:
        group = np.where(subject_hash != NO_SUBJECT, subject_hash, group)
    is_photo = coding.is_of_a_photo(spec)
    photos = np.vstack([coded.x[:, is_photo], copies.x[:, is_photo]], dtype=np.float16)
    record_id = np.append(coded.record_id, copies.record_id)
    by_field = photos.reshape(len(group), -1, FEATURES)
    joined = picture_groups.joined(group, record_id, by_field)[: len(coded.x)]
    return joined if len(np.unique(joined)) >= FEWEST_GROUPS else group[: len(coded.x)]


def _hash(value: object) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(value).encode(), digest_size=7).digest())
