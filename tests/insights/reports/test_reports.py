"""A report's figures are those of the records that its links lead to."""

import csv
import html
import json
import re
from datetime import timedelta
from uuid import uuid4

import pytest

from taskbook import clock
from taskbook.services.answers import monitor
from tests.support.files import load
from tests.support.samples import soil_rows, train_here
from tests.support.site import new_record, words

REPORTS = "/books/soil/records/reports"
CONTEXT = [
    {"key": "day", "type": "date"},
    {"key": "place", "type": "point"},
    {"key": "plot", "type": "subject"},
    {"key": "pests", "type": "multi", "levels": ["aphids", "rust"]},
]
ILL = {"key": "ill", "type": "boolean"}
ROWS = [
    ({"ph": 5, "day": "2025-03-31", "kind": "clay", "pests": ["aphids", "rust"]}, True),
    ({"ph": 7, "day": "2025-03-01", "kind": "sand", "pests": []}, False),
    ({"ph": 6, "day": "2025-05-01", "kind": "clay", "plot": "A 1", "place": [-1.3, 36.8]}, True),
    ({"ph": 9, "day": "2025-05-09", "plot": "a  1", "place": [-1.2, 36.9, 1700, 5]}, None),
]


@pytest.fixture
def book(site):
    book = site.create_book(context=CONTEXT, targets=[ILL])
    book.records = book.fill(
        [(values, {} if ill is None else {"ill": ill}) for values, ill in ROWS]
    )
    return book


@pytest.fixture
def admin(site, book):
    return site.visitor("admin")


def sheet(admin, **query):
    text = admin.get(f"{REPORTS}/download", params=query).raise_for_status().content
    return [",".join(row) for row in csv.reader(text.decode("utf-8-sig").splitlines())]


def test_rates_by_month_are_of_the_records_with_a_verdict(admin):
    assert sheet(admin) == [
        "Month,Records,With ill,No,No, %,Yes,Yes, %",
        "Mar 2025,2,2,1,50,1,50",
        "Apr 2025,0,0,0,,0,",
        "May 2025,2,1,0,0,1,100",
        "All,4,3,1,33.33,2,66.67",
    ]


def test_means_by_two_groupings_have_the_gaps_last(admin):
    assert sheet(admin, of="ph", by="value:kind", then="year")[1:] == [
        "clay,2025,2,2,5.5,5,6",
        "sand,2025,1,1,7,7,7",
        "Unknown,2025,1,1,9,9,9",
        "All,All,4,4,6.75,5,9",
    ]


def test_a_record_is_under_each_of_its_ticks_but_once_in_the_total(admin):
    rows = sheet(admin, of="-", by="value:pests")

    assert rows[1:] == ["aphids,1", "rust,1", "None,1", "Unknown,2", "All,4"]


def test_spellings_of_one_subject_are_one_group(admin):
    assert sheet(admin, of="-", by="value:plot")[1] in ("A 1,2", "a  1,2")


@pytest.mark.parametrize(
    "query",
    ["", "of=pests&by=value:ill", "of=kind&by=value:plot&then=month", "by=value:ph&search=a"],
)
def test_each_count_links_to_as_many_records(admin, query):
    page = admin.get(f"{REPORTS}?{query}").text.partition('class="figures"')[2]
    links = re.findall(r'<a href="(/books/soil/records[^"]*)">(\d+)</a>', page)

    assert links
    for address, count in links:
        assert admin.get(html.unescape(address)).text.count('name="record"') == int(count), address


def test_a_record_with_no_date_is_in_the_month_of_the_books_zone(site):
    book = site.create_book(slug="undated")
    month_start = clock.now().replace(day=1, hour=0, minute=0) - timedelta(days=40)
    last_evening = month_start.replace(day=1) - timedelta(hours=5, minutes=44)
    book.terminal().submit(new_record(entered_at=last_evening.isoformat()))
    book.set_policy(time_zone="Asia/Kathmandu")

    assert f"{month_start:%b %Y} 1" in site.visitor("admin").read("/books/undated/records/reports")


def test_the_map_has_each_place_with_its_verdict_and_asks_no_other_server(book, admin):
    page = admin.get("/books/soil/records/map")

    points = json.loads(re.search(r"data-points='([^']*)'", page.text)[1])
    assert sorted(point[:2] + point[4:] for point in points) == [
        [-1.3, 36.8, "A 1: Yes"],
        [-1.2, 36.9, "a  1: No verdict yet"],
    ]
    assert "img-src 'self'" in page.headers["content-security-policy"]


def test_a_latitude_and_a_longitude_in_columns_of_their_own_make_a_place(site):
    keys = ("well_lat", "well_lon", "long_leaves", "latency")
    book = site.create_book(context=[{"key": key, "type": "number"} for key in keys])
    wells = [(-1.3, 36.8), (-17.5, 181.5), (-999, -999), (4.0, None)]
    book.fill([({"ph": 6, "well_lat": lat, "well_lon": lon}, {}) for lat, lon in wells])
    admin = site.visitor("admin")

    page = admin.get("/books/soil/records/map")

    points = json.loads(re.search(r"data-points='([^']*)'", page.text)[1])
    assert sorted(point[:2] for point in points) == [[-17.5, -178.5], [-1.3, 36.8]]
    assert 'name="place"' not in page.text
    assert "for want of a place on the globe: 2 records" in words(page)
    assert "/records/map" in admin.get("/books/soil/records").text


@pytest.mark.sqlite_only
def test_imported_degrees_may_lie_anywhere_on_the_globe(site):
    rows = "".join(f"{20 + row / 7},{-80 + row / 3},{row * 1.5}\n" for row in range(20))

    book = load(site, f"Lat,Long,wind\n{rows}", slug="storms")

    limits = [(field.min, field.max) for field in book.row().spec.parameters]
    assert limits == [(-90, 90), (-180, 180)]


@pytest.mark.sqlite_only
def test_a_map_server_is_allowed_on_the_map_alone(book, admin):
    book.set_policy(map_tiles="https://tiles.example.org:8443/a/{z}/{x}/{y}.png?key=1")
    unsafe = {"map_tiles": "https://a.org; script-src */{z}/{x}/{y}"}

    on_the_map = admin.get("/books/soil/records/map").headers["content-security-policy"]
    assert "img-src https://tiles.example.org:8443 'self'" in on_the_map
    assert "example" not in admin.get(REPORTS).headers["content-security-policy"]
    assert book.admin.patch("/policy", json=unsafe).status_code == 422


def test_the_monthly_report_has_intake_outcomes_and_agreement(site, book, admin):
    book.set_policy(quorum=2)
    more = [new_record({"ph": 5, "day": "2025-05-20"}) for _ in range(2)]
    book.terminal().submit(*more)
    for name, votes in (("ann", (True, True)), ("bob", (True, False))):
        expert = book.member(name)
        for record, vote in zip(more, votes, strict=True):
            expert.label(record, vote, target="ill")

    report = admin.read("/books/soil/records/monthly")

    assert "4 records , against 0 in Apr 2025" in report
    assert "North field 2" in report
    assert "May 2025 4 2 0 0% 2 100%" in report
    assert "judged 2 of the month's records. They all agreed on 1 (50%)" in report
    assert "They all agreed on 1 (50%)" in site.visitor("ann").read("/books/soil/records/monthly")


@pytest.mark.sqlite_only
def test_the_monthly_report_scores_answers_given_before_their_verdicts(site):
    book = site.create_book(slug="live")
    book.fill(soil_rows(20))
    train_here(book)
    book.terminal().submit(record := new_record({"ph": 6, "kind": "clay"}))
    monitor.refresh(site.db, book.row().id)
    answer = book.admin.call("POST", "/answers", {"values": record["values"]})["targets"]["yield"]
    book.admin.label(record, answer["value"] + 30)

    report = words(site.visitor("admin").get("/books/live/records/monthly"))

    assert "answered 1 of the month's records" in report
    assert "typically off by 30.0" in report


@pytest.mark.sqlite_only
def test_a_case_that_was_only_asked_about_is_not_counted(book, admin):
    before = sheet(admin)

    admin.submit("/books/soil/ask/questions", {"value:ph": 5, "submission": uuid4()})

    assert book.counts()[0] == 5
    assert sheet(admin) == before
