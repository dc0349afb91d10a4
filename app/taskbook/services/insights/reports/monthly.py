"""The report of one month: intake, outcomes, the experts' agreement and the model's record."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from itertools import combinations
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.services.answers import monitor
from taskbook.services.insights.reports import grouping, tabulating
from taskbook.services.insights.reports.grouping import Group
from taskbook.services.insights.reports.tabulating import RECORDS, Report, ReportQuery
from taskbook.services.labels import verdicts
from taskbook.services.records import filtering
from taskbook.services.records.filtering import Sight
from taskbook.services.records.queries import Selection
from taskbook.services.runs.live import ScoredPeriod
from taskbook.spec import Target
from taskbook.tables import Label, Record


class Agreement(NamedTuple):
    """Of the month's records that several experts have voted on."""

    records: int
    all_agreed: int
    tolerance: float | None  # Within which numbers agree, if it is the same for all.


class Outcome(NamedTuple):
    target: Target
    report: Report  # By month: the one before, and this one.
    agreement: Agreement


@dataclass(frozen=True)
class Monthly:
    months: list[Group]  # Those that have a record, newest first.
    month: Group
    before: Group
    is_over: bool
    intake: Report  # By terminal.
    records_before: int
    outcomes: list[Outcome]
    live: ScoredPeriod | None


def make(tx: Session, sight: Sight, month: str | None) -> Monthly:
    """Return the report of a month such as "2025-04", or else of the newest that has a record."""
    book = sight.book
    today = book.calendar.today()
    by_month = grouping.ByPeriod(tx, sight, grouping.MONTH)
    counted = tabulating.make(tx, sight, ReportQuery(of=RECORDS)).rows
    counts = {group: figures.records for [group], figures in counted.items() if figures.records}
    past = [group.key for group in counts if group.key <= f"{today:%Y-%m}"]
    shown = by_month.named(month or max(past, default=f"{today:%Y-%m}"))
    first, last = grouping.days_of(shown.key)
    before = by_month.named(f"{first - timedelta(days=1):%Y-%m}")
    in_month = filtering.observed(tx, book, Selection(since=first, until=last))
    both = ReportQuery(since=grouping.days_of(before.key)[0], until=last)
    outcomes = [
        Outcome(
            target,
            tabulating.make(tx, sight, both.model_copy(update={"of": target.key})),
            _agreement(tx, sight, in_month, target),
        )
        for target in book.spec.targets
        if tabulating.can_measure(target)
    ]
    by_terminal = ReportQuery(of=RECORDS, by=grouping.TERMINAL, since=first, until=last)
    return Monthly(
        months=sorted({*counts, shown}, reverse=True),
        month=shown,
        before=before,
        is_over=last < today,
        intake=tabulating.make(tx, sight, by_terminal),
        records_before=counts.get(before, 0),
        outcomes=outcomes,
        live=monitor.record_of(tx, book, filtering.matching(tx, sight, in_month)),
    )


def _agreement(tx: Session, sight: Sight, selection: Selection, target: Target) -> Agreement:
    seen = filtering.matching(tx, sight, selection)
    if target.key in sight.hidden:
        seen = seen.where(~sight.hidden[target.key])
    voted = select(Record.id).join(Label, verdicts.VOTE)
    voted = voted.where(Label.target == target.key, Record.id.in_(seen.correlate(None)))
    by_record: dict[int, list[Any]] = defaultdict(list)
    for record_id, value in tx.execute(voted.add_columns(Label.value)):
        by_record[record_id].append(value)
    shared = [votes for votes in by_record.values() if len(votes) > 1]
    given = sight.book.policy.agree_within.get(target.key)

    def all_agree(votes: list[Any]) -> bool:
        tolerance = target.default_tolerance(votes) if given is None else given
        return all(target.agree(*pair, tolerance) for pair in combinations(votes, 2))

    return Agreement(len(shared), sum(map(all_agree, shared)), given or target.default_tolerance())
