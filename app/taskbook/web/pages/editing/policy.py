"""A book's settings. The page has several forms, and each sends only its own boxes."""

from datetime import date
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Response
from pydantic import BaseModel, BeforeValidator, Field

from taskbook.services.books import books
from taskbook.services.books.books import About
from taskbook.services.editing import policy
from taskbook.spec import Spec
from taskbook.spec.places import time_zones
from taskbook.spec.policy import Policy, TrainFrom
from taskbook.spec.values import parse_typed
from taskbook.web.context import Db
from taskbook.web.forms import Boxes, Sent, Ticks, on_refusal
from taskbook.web.page import Managing

router = APIRouter(prefix="/books/{slug}/settings")

Value = TypeVar("Value")
# A box that gives None if it is left empty.
Box = Annotated[Value | None, BeforeValidator(lambda sent: str(sent).strip() or None)]


class SettingsForm(BaseModel):
    """Which form was sent."""

    is_about: Sent = Field(default=False, alias="title")
    is_from_glance: Sent = Field(default=False, alias="glance")


class PolicyForm(BaseModel):
    """The settings that have a box each. `Policy` checks their limits.

    Rules, bands, costs, the index and the series have pages of their own, which check them.
    """

    quorum: Box[int] = None
    stop_at_agreement: Box[bool] = None
    guide: Box[str] = None
    show_model: Box[bool] = None
    order: Box[str] = None
    rule_percent: Box[int] = None
    fact_targets: Ticks[str] = []
    fact_days: Box[int] = None
    replies: Box[bool] = None

    train_from: Box[TrainFrom] = None
    forward_split: Box[bool] = None
    ignore_dates: Box[bool] = None
    keep_outliers: Box[bool] = None
    offline_answers: Box[bool] = None

    time_zone: Box[str] = None
    map_tiles: Box[str] = None
    tools: Ticks[str] = []

    since: Box[date] = None
    until: Box[date] = None
    without_terminals: Ticks[int] = []

    def changes(self) -> dict[str, Any]:
        """Return the settings that were sent. An empty box brings back the default."""
        defaults = Policy()
        return {
            name: getattr(defaults, name) if value is None else value
            for name, value in self.model_dump(exclude_unset=True).items()
        }


class TolerancesForm(BaseModel):
    """The two settings that have a box for each target. A hidden box says that one was sent."""

    has_agree_within: Sent = Field(default=False, alias="agree_within")
    agree_within_boxes: Annotated[dict[str, str], Boxes("agree_within:")]
    has_tolerances: Sent = Field(default=False, alias="tolerances")
    tolerance_boxes: Annotated[dict[str, str], Boxes("tolerances:")]

    def changes(self, spec: Spec) -> dict[str, Any]:
        """Return the settings that were sent."""
        changes = {}
        if self.has_agree_within:
            changes["agree_within"] = _numbers_by_target(spec, self.agree_within_boxes)
        if self.has_tolerances:
            changes["tolerances"] = _numbers_by_target(spec, self.tolerance_boxes)
        return changes


def _numbers_by_target(spec: Spec, typed: dict[str, str]) -> dict[str, float]:
    numbers = parse_typed(spec.targets, typed)
    return {key: number for key, number in numbers.items() if number is not None}


@router.get("")
def settings_form(page: Managing, db: Db) -> Response:
    with db.read() as tx:
        view = policy.view(tx, page.book)
    return page.render("editing/policy.html", view=view, zones=time_zones())


@router.post("")
@on_refusal(settings_form)
def save_settings(page: Managing, db: Db) -> Response:
    form = page.form.read(SettingsForm)
    with db.write() as tx:
        if form.is_about:
            books.describe(tx, page.user, page.book, page.form.read(About))
        else:
            changes = page.form.read(TolerancesForm).changes(page.book.spec)
            changes |= page.form.read(PolicyForm).changes()
            policy.change(tx, page.user, page.book, changes)
    return page.redirect(
        "show_glance" if form.is_from_glance else "settings_form", "The settings are saved."
    )
