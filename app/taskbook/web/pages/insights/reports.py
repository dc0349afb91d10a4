"""Reports on a book's records: figures by group, the map, and the report of a month."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from taskbook.services.insights.reports import grouping, maps, monthly, places, tabulating
from taskbook.services.insights.reports.maps import MapQuery
from taskbook.services.insights.reports.tabulating import ReportQuery
from taskbook.services.records.queries import Selection
from taskbook.spec.places import tile_server
from taskbook.web import downloads, guards
from taskbook.web.charts import reports as charts
from taskbook.web.context import Db
from taskbook.web.page import Reading
from taskbook.web.pages.records.listing import filter_bar, sight_of

router = APIRouter(prefix="/books/{slug}/records")

Month = Annotated[str | None, Query(pattern=r"^[1-8][0-9]{3}-(0[1-9]|1[0-2])$")]


class DownloadQuery(ReportQuery):
    format: downloads.Format = "csv"


@router.get("/reports")
def show_report(page: Reading, db: Db, query: Annotated[ReportQuery, Query()]) -> Response:
    spec = page.book.spec
    report = None
    with db.read() as tx:
        with page.showing_refusal():
            report = tabulating.make(tx, sight_of(page, tx, query), query)
        context = filter_bar(page, tx)
    fields = [*spec.targets, *spec.valued.values()]
    return page.render(
        "insights/reports/report.html",
        query=query,
        report=report,
        measurable=list(filter(tabulating.can_measure, fields)),
        groupable=list(filter(grouping.can_group_by, fields)),
        charts=charts.of_report(report) if report else {},
        **context,
    )


@router.get("/reports/download")
def download_report(page: Reading, db: Db, query: Annotated[DownloadQuery, Query()]) -> Response:
    with db.read() as tx:
        report = tabulating.make(tx, sight_of(page, tx, query), query)
    return downloads.table(report.sheet(), f"{page.book.slug}-report", query.format)


@router.get("/map")
def show_map(page: Reading, db: Db, query: Annotated[MapQuery, Query()]) -> Response:
    spec = page.book.spec
    book_places = places.of_spec(spec)
    drawn = None
    with db.read() as tx:
        if book_places:
            with page.showing_refusal():
                drawn = maps.make(tx, sight_of(page, tx, query), query)
        context = filter_bar(page, tx)
    response = page.render(
        "insights/reports/map.html",
        query=query,
        map=drawn,
        places=book_places,
        colourings=maps.colourings(spec),
        **context,
    )
    if server := tile_server(page.book.policy.map_tiles):
        response.headers["Content-Security-Policy"] = guards.with_pictures_from(server)
    return response


@router.get("/monthly")
def show_monthly(page: Reading, db: Db, month: Month = None) -> Response:
    with db.read() as tx:
        report = monthly.make(tx, sight_of(page, tx, Selection()), month)
    return page.render("insights/reports/monthly.html", report=report)
