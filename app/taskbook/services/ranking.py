"""Ranks a book's records by the quality index, and recovers its weights from known objects."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel
from sqlalchemy.orm import Session

from taskbook.errors import WrongState
from taskbook.methods import adaptation, quality, ridge
from taskbook.methods.arrays import Flags, Floats
from taskbook.model import coding
from taskbook.services import frames
from taskbook.services.analyses import Result
from taskbook.services.frames import Frame
from taskbook.spec import Choice, Number, Parameter, Values, YesNo
from taskbook.spec.index import Index, can_rank
from taskbook.tables import Book

LISTED = 100
MOST_KNOWN = 2000
SHOWN_ALPHAS = (0.1, 0.01, 0.001)
# The methods disagree if a weight differs between them by this share of the largest.
DISAGREEMENT = 0.25


@dataclass(frozen=True)
class Scorer:
    """The index, with the best values that it scales by."""

    index: Index
    fields: list[Parameter]
    bests: Floats

    @classmethod
    def of(cls, book: Book, frame: Frame | None = None, bests: list[float] | None = None) -> Self:
        index = book.policy.index
        fields = [
            one
            for one in book.spec.parameters
            if index and one.key in index.marks and can_rank(one)
        ]
        if index is None or not fields:
            raise WrongState(
                "The book has no quality index. An admin can set one up under Ranking."
            )
        scorer = cls(index, fields, np.array(bests or [0.0] * len(fields)))
        if frame is None or not len(frame):
            return scorer
        return cls(
            index, fields, quality.best(scorer._amounts(scorer.columns(frame)), scorer._higher)
        )

    @property
    def weights(self) -> Floats:
        marks = [self.index.marks[field.key] for field in self.fields]
        of_group: dict[str, float] = {
            mark.group: self.index.groups.get(mark.group, 1) for mark in marks
        }
        return quality.weights(
            [mark.weight for mark in marks], [mark.group for mark in marks], of_group
        )

    def columns(self, frame: Frame) -> Floats:
        keys = [parameter.key for parameter in frame.spec.parameters]
        return frame.x[:, [keys.index(field.key) for field in self.fields]]

    def features(self, coded: Floats) -> Floats:
        amounts = self._amounts(coded)
        return (
            np.nan_to_num(amounts)
            if self.index.scaled
            else quality.scale(amounts, self._higher, self.bests)
        )

    def features_of(self, values: Values) -> Floats:
        return np.asarray(self.features(coding.matrix(self.fields, [values]))[0])

    def j(self, values: Values) -> float:
        return float(self.features_of(values) @ self.weights)

    @property
    def _higher(self) -> Flags:
        return np.array([self.index.marks[field.key].better == "higher" for field in self.fields])

    def _amounts(self, coded: Floats) -> Floats:
        """Yes is 1 and no is 0. Ordered levels count from 1."""
        signs = [-1 if isinstance(field, YesNo) else 1 for field in self.fields]
        return np.asarray(coded * signs + [isinstance(one, Choice | YesNo) for one in self.fields])


class Ranked(BaseModel):
    uuid: str
    name: str
    parts: list[float]
    known: float | None
    recovered: list[float]  # J by each recovery.


class Recovery(BaseModel):
    name: str
    weights: list[float]
    distance: float | None  # ‖V_c − V‖ / ‖V‖, from the book's own weights.
    curve: list[float]  # The error on the known objects after each pass. Ridge has one value.


class Ranking(Result):
    kind = "ranking"

    keys: list[str] = []
    bests: list[float] = []
    records: int = 0
    ranked: list[Ranked] = []
    known: int = 0
    recoveries: list[Recovery] = []
    flags: list[str] = []


def compute(tx: Session, book: Book, most: int | None = LISTED) -> Ranking:
    frame = frames.load(tx, book)
    try:
        scorer = Scorer.of(book, frame)
    except WrongState:
        return Ranking()
    features, weights = scorer.features(scorer.columns(frame)), scorer.weights
    known_j = (
        frame.y[:, 0] if isinstance(book.spec.targets[0], Number) else np.full(len(frame), np.nan)
    )
    known = frame.sample(MOST_KNOWN, ~np.isnan(known_j))
    recoveries = _recover(features[known], known_j[known], weights) if len(known) > 1 else []
    order = np.argsort(-features @ weights, kind="stable")[:most]
    names = frames.names(tx, frame.ids[order])
    return Ranking(
        keys=[field.key for field in scorer.fields],
        bests=scorer.bests.tolist(),
        records=len(frame),
        ranked=[
            Ranked(
                uuid=uuid,
                name=name,
                parts=(features[row] * weights).tolist(),
                known=None if np.isnan(known_j[row]) else known_j[row],
                recovered=[features[row] @ one.weights for one in recoveries],
            )
            for row, (uuid, name) in zip(order, names, strict=True)
        ],
        known=len(known),
        recoveries=recoveries,
        flags=_flags(scorer.fields, recoveries[:3]),
    )


def _recover(x: Floats, y: Floats, declared: Floats) -> list[Recovery]:
    """The first three are the methods to compare. The rest show how ridge depends on α."""

    def recovery(name: str, passes: list[Floats]) -> Recovery:
        size = np.linalg.norm(declared)
        return Recovery(
            name=name,
            weights=passes[-1].tolist(),
            distance=float(np.linalg.norm(passes[-1] - declared) / size) if size else None,
            curve=[float(np.sqrt(np.mean((x @ weights - y) ** 2))) for weights in passes],
        )

    alpha = ridge.choose_alpha(x, y)
    return [
        recovery(f"Ridge, α = {alpha:.2g} by cross-validation", [ridge.fit(x, y, alpha)]),
        recovery("Sequential adaptation", list(adaptation.learn(x, y))),
        recovery("Batch adaptation", list(adaptation.learn(x, y, batch=True))),
        *(recovery(f"Ridge, α = {one:g}", [ridge.fit(x, y, one)]) for one in SHOWN_ALPHAS),
    ]


def _flags(fields: list[Parameter], recoveries: list[Recovery]) -> list[str]:
    if not recoveries:
        return []
    weights, flags = np.array([one.weights for one in recoveries]), []
    for field, own in zip(fields, weights.T, strict=True):
        if own.min() < 0:
            flags.append(
                f'"{field.name}" gets a negative weight: it may be marked the wrong way round.'
            )
        if np.ptp(own) > DISAGREEMENT * np.abs(weights).max():
            flags.append(f'The methods disagree on "{field.name}": more known objects would help.')
    return flags
