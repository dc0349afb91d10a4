"""A book whose records are a series: its set-up, and its forecasts."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.methods.filters import FILTERS
from taskbook.services.datasets.time_steps import STEPS
from taskbook.services.editing import series_setup
from taskbook.services.insights import series_overview
from taskbook.spec.series import Series, forecastable
from taskbook.spec.text import Name
from taskbook.web.charts import series as charts
from taskbook.web.context import Db
from taskbook.web.forms import Ticks, on_refusal
from taskbook.web.page import Asking, Managing, needs_inputs

router = APIRouter(prefix="/books/{slug}/ask/series")


class NewSeriesForm(BaseModel):
    """The first form names only the parameter. The rest is proposed from its readings."""

    parameter: Name


class NamingForm(BaseModel):
    named_by: Ticks[str] = []


@router.get("")
@needs_inputs
def show_series(page: Asking, db: Db, subject: str = "") -> Response:
    view = series_overview.of_book(db, page.visit, subject)
    if view is None:
        parameters = forecastable(page.book.spec).values()
        return page.render("insights/series/set_up.html", parameters=parameters)
    return page.render(
        "insights/series/forecast.html",
        view=view,
        steps=list(STEPS),
        filters=list(FILTERS),
        charts={"series": charts.forecast(view)},
    )


@router.post("")
@needs_inputs
@on_refusal(show_series)
def set_series(page: Managing, db: Db) -> Response:
    if "step" in page.form:
        settings = page.form.read(Series, named_by=page.form.read(NamingForm).named_by)
    else:
        with db.read() as tx:
            settings = series_setup.propose(tx, page.book, page.form.read(NewSeriesForm).parameter)
    with db.write() as tx:
        series_setup.set_up(tx, page.user, page.book, settings)
    return page.redirect("show_series", "The series is set up.")


@router.post("/stop")
@on_refusal(show_series)
def stop_series(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        series_setup.stop(tx, page.user, page.book)
    notice = "The book no longer forecasts. To have it answer cases, train it again."
    return page.redirect("show_series", notice)
