"""What the common words of a note do to a model. It has only hashes, so the records spell them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import slices
from taskbook.methods.arrays import Floats
from taskbook.model import coding
from taskbook.model.dataset import Dataset
from taskbook.model.network import Model
from taskbook.services.books import usable
from taskbook.services.insights.learnt import judging
from taskbook.spec import Spec, Values, words
from taskbook.spec.columns import NO_WORD, WordColumn
from taskbook.tables import Record, Revision

MOST_RECORDS = 5000
MOST_WORDS_TRIED = 300
MOST_USES_TRIED = 40
# Subjects, or else different cases. So one subject's name is not shown, however many its records.
FEWEST_GROUPS = 5
# An unspaced term grows by up to so many characters on each side, where they are always the same.
MOST_GROWTH = 4
TINY = 1e-12


class Use(NamedTuple):
    """A term in one row's note."""

    row: int
    text: str
    term: words.Term
    all_terms: list[words.Term]

    @property
    def places(self) -> list[int]:
        """Among the note's terms: its own, and those that overlap it."""
        return [
            place
            for place, other in enumerate(self.all_terms)
            if other.start < self.term.end and self.term.start < other.end
        ]

    @property
    def characters(self) -> set[tuple[int, int]]:
        return {(self.row, place) for place in range(self.term.start, self.term.end)}


class Word(NamedTuple):
    """A word or a pair of words, and what it does to the model's outputs."""

    spelling: str
    uses: list[Use]
    groups: int
    changes: Floats  # As `judging.predict` gives outputs.
    # By how many standard errors the notes that have it do more to each output than other notes.
    contrasts: Floats


def in_spec(spec: Spec) -> Iterator[tuple[str, slice]]:
    """Yield the key and the model columns of each note that is a parameter."""
    for parameter, columns in zip(spec.parameters, coding.parameter_columns(spec), strict=True):
        if isinstance(spec.columns[columns.start], WordColumn):
            yield parameter.key, columns


def written(tx: Session, data: Dataset) -> dict[int, Values]:
    """Return some of the dataset's records by id, as they are now: without any erased name."""
    if not any(in_spec(data.spec)):
        return {}
    ids = np.random.default_rng(0).permutation(data.record_id)[:MOST_RECORDS].tolist()
    current = select(Record.id, Revision.values).join(Revision, usable.CURRENT_REVISION)
    return {
        record_id: values
        for some_ids in slices(ids)
        for record_id, values in tx.execute(current.where(Record.id.in_(some_ids)))
    }


def trace(model: Model, data: Dataset, records: Mapping[int, Values]) -> dict[str, list[Word]]:
    """Return the commonest words of each note, by its key."""
    return {
        key: list(_common_words(model, data, columns, _uses(data, key, columns, records)))
        for key, columns in in_spec(data.spec)
    }


def _uses(
    data: Dataset, key: str, columns: slice, records: Mapping[int, Values]
) -> list[list[Use]]:
    """Return the uses of each term, in the notes that still say what they said in the run."""
    by_code = defaultdict(list)
    for row, record_id in enumerate(data.record_id.tolist()):
        note = records.get(record_id, {}).get(key)
        terms = words.terms(note) if isinstance(note, str) else []
        frozen = data.x[row, columns]
        if not terms or [term.code for term in terms] != frozen[~np.isnan(frozen)].tolist():
            continue
        text = words.tidied(str(note))
        for term in terms:
            by_code[term.code].append(Use(row, text, term, terms))
    return list(by_code.values())


def _common_words(
    model: Model, data: Dataset, columns: slice, by_term: list[list[Use]]
) -> Iterator[Word]:
    counted = [(len({data.group[use.row] for use in uses}), uses) for uses in by_term]
    common = [(groups, uses) for groups, uses in counted if groups >= FEWEST_GROUPS]
    if not common:
        return
    rows = np.unique([use.row for uses in by_term for use in uses])
    wordless = data.x[rows]
    wordless[:, columns] = np.where(np.isnan(wordless[:, columns]), np.nan, NO_WORD)
    of_notes = judging.predict(model, data.x[rows]) - judging.predict(model, wordless)
    standardised = (of_notes - of_notes.mean(axis=0)) / (of_notes.std(axis=0) + TINY)
    for groups, term_uses in sorted(common, key=lambda pair: -pair[0])[:MOST_WORDS_TRIED]:
        uses = _grown(term_uses)
        spellings = Counter(use.text[use.term.start : use.term.end] for use in uses)
        with_it = standardised[np.searchsorted(rows, [use.row for use in uses])]
        error = np.sqrt(1 / len(uses) - 1 / len(rows) + TINY)
        changes = _changes(model, data.x, columns, uses)
        yield Word(
            spellings.most_common(1)[0][0], uses, groups, changes, with_it.mean(axis=0) / error
        )


def _changes(model: Model, x: Floats, columns: slice, uses: list[Use]) -> Floats:
    """Return how far the answers are above those with a meaningless word in the term's place."""
    tried = uses[:MOST_USES_TRIED]
    with_it = x[[use.row for use in tried]]
    without_it = with_it.copy()
    for case, use in zip(without_it, tried, strict=True):
        case[columns][use.places] = NO_WORD
    return np.asarray(
        (judging.predict(model, with_it) - judging.predict(model, without_it)).mean(axis=0)
    )


def _grown(uses: list[Use]) -> list[Use]:
    """Widen an unspaced term, which may be a part of a word, by the letters always beside it."""
    if not uses[0].term.is_unspaced:
        return uses
    before = _shared_letters([use.text[: use.term.start][::-1] for use in uses])
    after = _shared_letters([use.text[use.term.end :] for use in uses])
    return [
        use._replace(
            term=use.term._replace(start=use.term.start - before, end=use.term.end + after)
        )
        for use in uses
    ]


def _shared_letters(texts: list[str]) -> int:
    """Return with how many of the same letters all these texts begin, up to `MOST_GROWTH`."""
    by_place = zip(*(text[:MOST_GROWTH] for text in texts), strict=False)
    return len(list(takewhile(lambda at: len(set(at)) == 1 and at[0].isalpha(), by_place)))
