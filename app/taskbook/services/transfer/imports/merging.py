"""Compares the cells of a file's matched rows with the book, and says what becomes of each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.services.transfer.imports import digests, holdings, precedence
from taskbook.services.transfer.imports.alignment import Mask
from taskbook.services.transfer.imports.baselines import Baseline, Baselines
from taskbook.services.transfer.imports.digests import GAP
from taskbook.services.transfer.imports.exported_cells import ExportedCells
from taskbook.services.transfer.imports.holdings import NOTHING, Held, Holdings
from taskbook.services.transfer.imports.matching import Matches
from taskbook.services.transfer.imports.plans import Plan, range_key
from taskbook.services.transfer.imports.precedence import Difference, Outcome, Past
from taskbook.services.transfer.imports.snapshots import NO_RECORD, Snapshot
from taskbook.spec.text import folded
from taskbook.tables import Book, Contents, Label, Record, Source


@dataclass
class Merge:
    """Every cell that differs, by what becomes of it."""

    cells: defaultdict[Outcome, list[Difference]] = field(default_factory=lambda: defaultdict(list))
    holdings: Holdings = field(default_factory=lambda: Holdings(()))
    waiting: set[int] = field(default_factory=set)  # The positions of the rows that wait.
    # The cells that the file has edited, as masks by key. Their older conflicts are out of date.
    edited: dict[str, Mask] = field(default_factory=dict)


def merge(
    tx: Session,
    book: Book,
    plan: Plan,
    file: Snapshot,
    earlier: Sequence[Snapshot],
    matches: Matches,
) -> Merge:
    """Return what a file changes of the records that it matched, and of the results that wait."""
    if plan.contents is not Contents.RESULTS and not matches.record_ids.any():
        return Merge()
    return _Merger(tx, book, plan, file, earlier, matches).run()


class _Merger:
    def __init__(
        self,
        tx: Session,
        book: Book,
        plan: Plan,
        file: Snapshot,
        earlier: Sequence[Snapshot],
        matches: Matches,
    ) -> None:
        self._tx = tx
        self._book = book
        self._plan = plan
        self._file = file
        self._record_ids: list[int] = matches.record_ids.tolist()
        self._is_restored: Mask = np.isin(matches.record_ids, list(matches.restored))
        self._is_compared: Mask = (matches.record_ids != NO_RECORD) | (
            plan.contents is Contents.RESULTS
        )
        self._is_compared[list(matches.left_out)] = False
        self._targets = [target.key for target in plan.rows.spec.targets]
        self._baselines = Baselines(file, earlier, matches.restored, self._targets)
        self._holdings = Holdings({old.import_id for old in earlier if old.is_undone})
        self._merge = Merge(holdings=self._holdings)
        self._waiting: dict[tuple[str, str], Held] = {}
        exported = plan.rows.exported
        self._exported = ExportedCells(book, plan, exported, self._holdings) if exported else None

    def run(self) -> Merge:
        # A record that is brought back loses what only its undone import had said.
        dropped = self._baselines.keys_of_undone & self._plan.spec.roles.keys()
        keys = list(dict.fromkeys([*self._plan.rows.columns, *sorted(dropped)]))
        are_stamped = self._exported.are_stamped if self._exported else None
        baselines = {key: self._baselines.of(key, are_stamped) for key in keys}
        corrected = self._corrected()
        to_check = {key: self._to_check(key, baselines[key], corrected) for key in keys}
        self._read_book(to_check)
        for key in keys:
            self._merge_column(key, np.flatnonzero(to_check[key]).tolist(), baselines[key])
        for key in self._plan.rows.ranges:
            self._merge_ranges(key)
        return self._merge

    def _corrected(self) -> tuple[Mask, Mask]:
        """Tell for each row whether its record has been revised, and whether given another fact."""
        if self._plan.contents is not Contents.RECORDS:
            return self._is_compared, self._is_compared
        in_book = select(Record.id).where(Record.book_id == self._book.id)
        is_foreign = Label.import_id.is_(None) | Label.import_id.not_in(self._baselines.version_ids)
        revised = self._tx.scalars(in_book.where(Record.revision > 1)).all()
        relabelled = in_book.join(Label).where(is_foreign, Label.source == Source.FACT)
        record_ids = self._file.record_ids
        return np.isin(record_ids, revised), np.isin(record_ids, self._tx.scalars(relabelled).all())

    def _to_check(self, key: str, baseline: Baseline, corrected: tuple[Mask, Mask]) -> Mask:
        """Return the rows in which a column may differ from the book. The rest need no reading."""
        if key not in self._file.keys:
            return np.where(baseline.cells == GAP, False, self._is_restored)
        if self._plan.contents is Contents.EXPORT:
            return self._is_compared
        cells = self._file.cells[key]
        is_edited: Mask = self._is_compared & (cells != baseline.cells)
        self._merge.edited[key] = is_edited
        is_revised, is_relabelled = corrected
        is_corrected = is_relabelled if key in self._targets else is_revised
        return np.where(is_corrected & (cells != GAP), self._is_compared, is_edited)

    def _read_book(self, to_check: dict[str, Mask]) -> None:
        def record_ids(keys: set[str]) -> list[int]:
            is_wanted = np.zeros(len(self._file), bool)
            for key in keys:
                is_wanted |= to_check[key]
            return sorted(set(self._file.record_ids[is_wanted].tolist()) - {NO_RECORD})

        targets = to_check.keys() & self._targets
        only_facts = self._plan.contents is not Contents.EXPORT
        self._holdings.read_revisions(self._tx, record_ids(to_check.keys() - targets))
        self._holdings.read_labels(self._tx, record_ids(targets), only_facts)
        if self._plan.contents is Contents.RESULTS:
            references = set(filter(None, self._plan.references))
            self._waiting = holdings.waiting_results(self._tx, self._book, references)

    def _merge_column(self, key: str, positions: list[int], baseline: Baseline) -> None:
        values = self._plan.rows.columns.get(key) or [None] * len(self._file)
        differing = dict(self._differing(key, positions, values, baseline))
        is_result = self._plan.contents is Contents.RESULTS
        if not differing:
            return
        for (position, held), past in zip(
            differing.items(), self._pasts(key, differing, baseline), strict=True
        ):
            cell = Difference(
                position, self._record_ids[position], key, held.value, values[position]
            )
            if self._exported:
                outcome, cell = self._exported.decide(cell, past)
            else:
                outcome = precedence.of_cell(
                    cell.in_file, held, self._unless_lost(cell, past), is_result
                )
            self._merge.cells[outcome].append(cell)

    def _differing(
        self, key: str, positions: list[int], values: Sequence[Any], baseline: Baseline
    ) -> Iterator[tuple[int, Held]]:
        """Yield each position at which the book has another value, with that value."""
        reference_field = self._plan.spec.reference_field
        is_reference = reference_field is not None and key == reference_field.key
        is_target = key in self._targets
        field = self._plan.spec.entered.get(key)
        for position in positions:
            record_id, value = self._record_ids[position], values[position]
            if is_target:
                held = self._held_target(position, key, value, baseline)
                if held.value != value:
                    yield position, held
            elif record_id != NO_RECORD:
                stored = self._holdings.revisions[record_id][-1].values.get(key)
                is_respelt = is_reference and stored and value and folded(stored) == folded(value)
                is_renumbered = stored is not None and key in self._plan.counters
                if stored == value or is_respelt or is_renumbered:
                    continue
                if not (field and field.is_same(stored, value)):
                    yield position, self._holdings.entered(record_id, key)

    def _held_target(self, position: int, key: str, value: Any, baseline: Baseline) -> Held:
        """Return the fact or waiting result that a target's cell would replace."""
        record_id = self._record_ids[position]
        if record_id == NO_RECORD:
            held = self._waiting.get((self._plan.references[position] or "", key), NOTHING)
            if held.value is not None:
                self._merge.waiting.add(position)
            return held
        if verdict := self._holdings.verdicts.get((record_id, key)):
            # A measurement outranks votes. But a row that repeats their verdict is no measurement.
            was_repeated = value is not None and baseline.cells[position] != GAP
            is_repeated = verdict[1] is not Source.RULE and (verdict[0] == value or was_repeated)
            if self._exported or (self._plan.contents is Contents.RECORDS and is_repeated):
                return Held(verdict[0], by_person=True)
        return self._holdings.facts.get((record_id, key), NOTHING)

    def _pasts(self, key: str, differing: dict[int, Held], baseline: Baseline) -> Iterator[Past]:
        positions = list(differing)
        cells = self._file.cells.get(key, np.zeros(len(self._file), np.uint64))
        is_known, then = baseline.is_known[positions], baseline.cells[positions]
        in_book = digests.of_values([held.value for held in differing.values()])
        return map(
            Past,
            is_known.tolist(),
            (is_known & (cells[positions] == then)).tolist(),
            (is_known & (in_book == then)).tolist(),
            self._baselines.were_seen(key, cells)[positions].tolist(),
            [held.import_id in self._baselines.version_ids for held in differing.values()],
            self._baselines.were_superseded(key, cells)[positions].tolist(),
        )

    def _unless_lost(self, cell: Difference, past: Past) -> Past:
        """Forget the past of a result that was discarded before its record came."""
        if not past.is_known or cell.in_book is not None or cell.key not in self._targets:
            return past
        if cell.record_id == NO_RECORD:
            is_lost = self._plan.choices.file_is == "new"
        else:
            is_lost = (cell.record_id, cell.key) not in self._holdings.ever_labelled
        return Past() if is_lost else past

    def _merge_ranges(self, key: str) -> None:
        """Update a fact from this file whose value is as it was, but whose range is edited."""
        baseline = self._baselines.of(range_key(key))
        is_edited = self._is_compared & (self._file.cells[range_key(key)] != baseline.cells)
        positions = np.flatnonzero(is_edited & baseline.is_known).tolist()
        self._holdings.read_labels(self._tx, [self._record_ids[at] for at in positions], True)
        for position in positions:
            record_id, value = self._record_ids[position], self._plan.rows.columns[key][position]
            held = self._holdings.facts.get((record_id, key), NOTHING)
            if value is not None and held.value == value and not held.by_person:
                self._merge.cells[Outcome.UPDATE].append(
                    Difference(position, record_id, key, value, value)
                )
