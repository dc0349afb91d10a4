"""The quality index J of a book's records, which ranks them and which rules can use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sqlalchemy.orm import Session

from taskbook.errors import WrongState
from taskbook.methods import quality
from taskbook.methods.arrays import Flags, Floats
from taskbook.model import coding
from taskbook.services.records import frames
from taskbook.services.records.frames import Frame
from taskbook.spec import EncodableField, FieldRole, Spec, Values
from taskbook.spec.index import Index, Mark, amounts
from taskbook.tables import Book

NO_INDEX = "The book has no quality index. An admin can set one up under Ranking."


@dataclass(frozen=True)
class Scorer:
    """Computes J = features · weights. A feature is a field's value as a score from 0 to 1."""

    index: Index
    fields: list[EncodableField]
    extremes: Floats  # (2, fields): the least and the greatest amount among the records.

    @classmethod
    def of(cls, index: Index, frame: Frame) -> Self:
        """Return a scorer that measures against the frame's records."""
        fields = index.fields_in(frame.spec)
        if not fields:
            raise WrongState(NO_INDEX)
        return cls(index, fields, quality.extremes(_amounts(fields, frame.codes_of(fields))))

    @cached_property
    def marks(self) -> list[Mark]:
        return [self.index.marks[field.key] for field in self.fields]

    @cached_property
    def weights(self) -> Floats:
        """Each field's weight in J."""
        groups = [mark.group for mark in self.marks]
        group_weights: dict[str, float] = {
            group: self.index.groups.get(group, 1) for group in groups
        }
        return quality.weights([mark.weight for mark in self.marks], groups, group_weights)

    @cached_property
    def ready_made(self) -> Flags:
        """For each field, whether its values are taken as scores, and not scaled to the best."""
        return quality.are_scores(self.extremes) & self.index.scaled

    def features(self, codes: Floats) -> Floats:
        """Return the features for the fields' codes. Both are (rows, fields)."""
        x = _amounts(self.fields, codes)
        higher = np.array([self.index.better(field.key) == "higher" for field in self.fields])
        scaled = quality.scale(x, higher, self.extremes)
        return np.where(self.ready_made, quality.orient(x, higher), scaled)

    def features_of(self, values: Values) -> Floats:
        """Return the features of one case."""
        return np.asarray(self.features(coding.matrix(self.fields, [values]))[0])

    def j(self, values: Values) -> float:
        return float(self.features_of(values) @ self.weights)


def _amounts(fields: list[EncodableField], codes: Floats) -> Floats:
    return np.column_stack(list(map(amounts, fields, codes.T)))


def load_frame(tx: Session, book: Book, index: Index) -> Frame:
    """Return the book's frame, with any context that the index reads among its parameters."""
    spec = book.spec
    fields = index.form_in(spec).parameters
    context = [field for field in fields if spec.roles[field.key] is FieldRole.CONTEXT]
    wider = Spec.model_construct(parameters=[*spec.parameters, *context], targets=spec.targets)
    return frames.load(tx, book, wider)


def for_rules(tx: Session, book: Book, index: Index) -> Scorer:
    """Return a scorer of records' entered values, or refuse if J needs a verdict too."""
    check_for_rules(book, index)
    return Scorer.of(index, load_frame(tx, book, index))


def check_for_rules(book: Book, index: Index) -> None:
    """Refuse what `for_rules` would, without reading a record."""
    if not index.fields_in(book.spec):
        raise WrongState(NO_INDEX)
    for target in book.spec.targets:
        if target.key in index.marks:
            raise WrongState(
                f'A rule cannot use J while the index includes the target "{target.name}", '
                "as rules see only what was entered."
            )
