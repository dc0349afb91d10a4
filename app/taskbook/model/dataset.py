"""The frozen records of a run, with the groups by which they are split."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field

from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.methods.warping import Warp
from taskbook.model import archive, coding, grouping
from taskbook.model.grouping import NO_SUBJECT, Grouping, stable_hash
from taskbook.model.heads import Head, heads_of
from taskbook.model.upgrades import DATASET_UPGRADES, Header
from taskbook.spec import Spec, Values
from taskbook.spec.pictures import ENCODER, FEATURES
from taskbook.spec.series import Series

# One group in this many is set aside to score on.
TEST_ONE_IN = 5
# Examples are coded in slices, so that a large book's values are never all Python objects at once.
EXAMPLES_AT_ONCE = 5000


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
    """One record to train on. The last three attributes describe its verdicts, by target."""

    values: Values
    verdicts: Values
    record_id: int = 0
    subject: str | None = None
    time: float = 0.0
    weights: Mapping[str, float] = field(default_factory=dict)
    by_rule: frozenset[str] = frozenset()
    hand_picked: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Dataset:
    """Examples as arrays of codes. Index it with a mask or positions to take some rows."""

    header: DatasetHeader
    x: Floats  # (rows, model columns), as `coding.matrix` gives them
    y: Floats  # (rows, targets), NaN where unsettled
    weight: Floats  # (rows, targets), 0 where unsettled
    scorable: Flags  # (rows, targets): settled, not by a rule, and not `hand_picked`
    group: Ints  # (rows,): a stable hash of what `Grouping` names, joined by shared pictures
    record_id: Ints
    time: Floats
    # Only for scaled windows: each one's scale, and `y` before it was divided by that and limited.
    scale: Floats | None = None
    unscaled_y: Floats | None = None
    # (rows, targets): judged only because a model was unsure, or someone asked. None if none was.
    hand_picked: Flags | None = None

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
        grouped_by, group = _group(spec, coded, copies)
        split_rule = SplitRule(
            grouping=grouped_by, forward=forward, series=series, scaled_windows=scaled_windows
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
            scorable=settled & ~coded.by_rule & ~coded.hand_picked,
            group=group,
            record_id=coded.record_id,
            time=coded.time,
            hand_picked=coded.hand_picked if coded.hand_picked.any() else None,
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
        is_usable = self.scorable[:, 0]
        if self.hand_picked is not None:
            is_usable = is_usable | (self.hand_picked[:, 0] & (self.weight[:, 0] > 0))
        return int(is_usable.sum())

    @property
    def test_mask(self) -> Flags:
        """The fifth of the rows that a hash sets aside for scoring. A record never leaves it."""
        return np.asarray(self.group % TEST_ONE_IN == 0)

    def has_a_picture_of(self, rows: Flags) -> Flags:
        """Return which rows have a picture that one of these rows has, or a copy of it."""
        return grouping.sharing_a_picture(rows, _photos(self.spec, self.x))

    def warp(self, head: Head) -> Warp:
        """Return the scale on which a target is learnt."""
        return self.header.warps.get(head.target.key, Warp())

    def with_header(self, **changes: object) -> Self:
        return replace(self, header=self.header.model_copy(update=changes))

    def folds(self, count: int) -> Ints:
        """Return each row's fold, with the groups dealt into at most `count` folds from 0."""
        _, places = np.unique(self.group, return_inverse=True)
        return places % count

    def to_bytes(self) -> bytes:
        arrays = self._arrays()
        if self.spec.photo_parameters:
            others = self.x[:, ~coding.is_of_a_photo(self.spec)]
            arrays |= {"x": others, "photos": _photos(self.spec, self.x)}
        return archive.pack(self.header, arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read a stored dataset. The photos of another encoder than today's become gaps."""
        return cls._unpacked(*archive.unpack(data, DATASET_UPGRADES))

    @classmethod
    def from_file(cls, file: archive.File, rows: slice) -> Self:
        """Like `from_bytes`, for only some rows."""
        return cls._unpacked(*file.unpack(rows, DATASET_UPGRADES))

    @classmethod
    def _unpacked(cls, raw_header: Header, arrays: archive.Arrays) -> Self:
        header = DatasetHeader.model_validate(raw_header)
        if (photos := arrays.pop("photos", None)) is not None:
            is_photo = coding.is_of_a_photo(header.spec)
            x = np.full((len(photos), len(is_photo)), np.nan)
            x[:, ~is_photo] = arrays["x"]
            if header.photo_encoder == ENCODER:
                x[:, is_photo] = photos.reshape(len(x), is_photo.sum())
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
    hand_picked: Flags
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
    hand_picked = [[key in example.hand_picked for key in target_keys] for example in examples]
    subjects = [
        stable_hash(example.subject) if example.subject else NO_SUBJECT for example in examples
    ]
    cases = [
        [(key, example.values[key]) for key in parameter_keys if key in example.values]
        for example in examples
    ]
    return _CodedExamples(
        x=coding.cases(spec, (example.values for example in examples)),
        y=coding.matrix(spec.targets, (example.verdicts for example in examples)),
        weight=np.array(weights).reshape(by_target),
        by_rule=np.array(by_rule, bool).reshape(by_target),
        hand_picked=np.array(hand_picked, bool).reshape(by_target),
        subject_hash=np.array(subjects, np.int64),
        case_hash=np.array([stable_hash(case) for case in cases], np.int64),
        record_id=np.array([example.record_id for example in examples], np.int64),
        time=np.array([example.time for example in examples], float),
    )


def _group(spec: Spec, coded: _CodedExamples, copies: Iterable[Example]) -> tuple[Grouping, Ints]:
    if not spec.photo_parameters:
        return grouping.of_rows(coded.subject_hash, coded.case_hash)
    more = _code_in_slices(spec, copies)
    return grouping.of_rows_with_photos(
        np.append(coded.subject_hash, more.subject_hash),
        np.append(coded.case_hash, more.case_hash),
        np.append(coded.record_id, more.record_id),
        np.vstack([_photos(spec, coded.x), _photos(spec, more.x)]),
        count=len(coded.x),
    )


def _photos(spec: Spec, x: Floats) -> Floats:
    """Return (rows, photo fields, features), in the half precision that they are stored in."""
    features = x[:, coding.is_of_a_photo(spec)].astype(np.float16)
    return features.reshape(len(x), len(spec.photo_parameters), FEATURES)
