"""Proposing how to forecast a book's readings, and setting the book up to do so."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy.orm import Session

from taskbook.errors import Invalid, WrongState, printable
from taskbook.messages.series import NoDates
from taskbook.methods import filters, windows
from taskbook.model.dataset import TEST_ONE_IN
from taskbook.services.books import books
from taskbook.services.datasets import readings
from taskbook.services.datasets.readings import Timeline
from taskbook.services.datasets.time_steps import STEPS
from taskbook.services.editing import drafts
from taskbook.services.events.audit import Actor
from taskbook.spec import Spec
from taskbook.spec.book import MAX_TARGETS
from taskbook.spec.series import Series, forecastable
from taskbook.tables import Book

# A proposal looks back and ahead by about a season, within these bounds.
SHORTEST_WINDOW = 6
FEWEST_AHEAD = 3
MOST_AHEAD = 12


def propose(tx: Session, book: Book, parameter: str) -> Series:
    """Return the settings that suit the spacing and the noise of a parameter's readings."""
    step = readings.usual_step(tx, book, Series(parameter=parameter, step="day"))
    period = STEPS[step].usual_period
    unfiltered = Series(
        parameter=parameter,
        step=step,
        period=period,
        window=max(period + 1, SHORTEST_WINDOW),
        ahead=min(max(period, FEWEST_AHEAD), MOST_AHEAD),
    )
    proposal = propose_filter(readings.load(tx, book, unfiltered), unfiltered)
    return unfiltered.model_copy(update={"filter": proposal.name})


def propose_filter(timelines: Sequence[Timeline], series: Series) -> filters.FilterProposal:
    """Return the filter that suits the longest timeline that ever changes.

    Its newest fifth is left out, as that scores.
    """
    changing = (timeline.values for timeline in timelines if not timeline.is_constant)
    longest = max(changing, key=len, default=np.empty(0))
    training_slots = len(longest) * (TEST_ONE_IN - 1) // TEST_ONE_IN
    return filters.propose(windows.carried_forward(longest[:training_slots]), series.period)


def check_suits(spec: Spec, parameter: str, is_new: bool = True) -> None:
    """Refuse a parameter that cannot be forecast, or a book that cannot become a series."""
    if parameter not in forecastable(spec):
        raise Invalid("Only a parameter that is a number can be forecast.")
    if is_new and spec.photo_parameters:
        raise Invalid(
            f'A series cannot learn from the photos of "{spec.photo_parameters[0].name}". '
            "Move that field to the context first."
        )


def set_up(tx: Session, actor: Actor, book: Book, series: Series) -> None:
    """Make the book a series. It gains a first target, whose facts are the later readings."""
    book = books.locked(tx, book)
    check_suits(book.spec, series.parameter, is_new=book.series is None)
    reading = forecastable(book.spec)[series.parameter]
    nameable = series.nameable(book.spec)
    if unknown := [key for key in series.named_by if key not in nameable]:
        raise Invalid(
            f'"{printable(unknown[0])}" cannot name a series. '
            f"The fields that can are: {', '.join(nameable) or 'none'}."
        )
    if book.series is None and readings.has_only_undated(tx, book, series):
        raise WrongState(f"{NoDates()} The book is unchanged.")
    if series.reading(book.spec) is None:
        others = [target for target in book.spec.targets if target.key != series.target]
        targets = [series.target_for(reading), *others][:MAX_TARGETS]
        drafts.add_version(tx, actor, book, Spec(**book.spec.declared | {"targets": targets}))
    fact_targets = list(dict.fromkeys([*book.policy.fact_targets, series.target]))
    books.store_policy(tx, actor, book, {"series": series, "fact_targets": fact_targets})


def stop(tx: Session, actor: Actor, book: Book) -> None:
    """Undo `set_up`, so that the book learns its other targets again, if it has any."""
    book = books.locked(tx, book)
    series = book.policy.series
    if series is None:
        return
    settings: dict[str, object] = {"series": None}
    others = [target for target in book.spec.targets if target.key != series.target]
    if 0 < len(others) < len(book.spec.targets):
        drafts.add_version(tx, actor, book, Spec(**book.spec.declared | {"targets": others}))
        settings["fact_targets"] = [key for key in book.policy.fact_targets if key != series.target]
    books.store_policy(tx, actor, book, settings)
