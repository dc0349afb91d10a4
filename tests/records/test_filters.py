"""The table's filters and search find just what they say."""

import csv
import re
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from taskbook import clock
from taskbook.services.editing import statuses
from taskbook.tables import Label, Record, SavedView, User
from tests.records.support import TABLE, ids, listed
from tests.support.erasing import erase
from tests.support.files import load
from tests.support.site import SOIL, new_record, words

FIELDS = [
    {"key": "day", "type": "date"},
    {"key": "age", "type": "number"},
    {"key": "note", "type": "note"},
    {"key": "plot", "type": "subject"},
    {"key": "pests", "type": "multi", "levels": [{"key": "1", "title": "Aphids"}, "rust"]},
    {"key": "size", "type": "choice", "levels": ["small", "medium", "large"], "ordered": True},
]
RESULT = {"key": "result", "type": "choice", "levels": [{"key": "1", "title": "Positive"}, "no"]}


@pytest.fixture
def book(site):
    return site.create_book(context=FIELDS, targets=[RESULT])


@pytest.fixture
def four(book):
    return book.fill(
        [
            ({"ph": 5, "day": "2025-01-01", "age": 30, "size": "small"}, {"result": "1"}),
            ({"ph": 6, "day": "2025-05-01", "pests": ["1"], "size": "large"}, {"result": "1"}),
            ({"ph": 7, "day": "2025-05-31T23:30+03:00", "size": "medium"}, {"result": "no"}),
            ({"ph": 8, "note": 'By the "old" village', "plot": "Zeta  9"}, {}),
        ]
    )


def found(admin, records, **query):
    return sorted(map(ids(*records).index, listed(admin, **query)))


@pytest.mark.parametrize(
    ("column", "test", "value", "expected"),
    [
        ("day", "is", "01/01/2025", [0]),
        ("day", "at least", "31.5.2025", [2]),
        ("day", "at most", "2025-05-31", [0, 1, 2]),
        ("day", "is", "May 2025", [1, 2]),
        ("day", "is not", "2025-05", [0]),
        ("size", "at least", "Medium", [1, 2]),
        ("pests", "is", "aphids", [1]),
        ("pests", "contains", "aph", [1]),
        ("note", "contains", "VILLAGE", [3]),
        ("result", "is not", "Positive", [2]),
        ("age", "is not empty", "", [0]),
    ],
)
def test_a_filter_finds_just_its_records(admin, four, column, test, value, expected):
    assert found(admin, four, column=column, test=test, value=value) == expected


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"column": "day", "value": "01/02/2025"}, "could be 2 January 2025 or 1 February 2025"),
        ({"column": "day", "test": "at least", "value": "soon"}, "is not a day"),
        ({"column": "result", "test": "at least", "value": "no"}, "no order"),
        ({"column": "plot", "test": "at least", "value": "Zeta"}, "only whole numbers"),
        ({"since": "2025-02-01", "until": "2025-01-01"}, "first day is after the last"),
    ],
)
def test_an_unclear_filter_is_refused_and_lists_nothing(admin, four, query, cause):
    page = admin.get(TABLE, params=query)

    assert page.status_code == 422
    assert cause in words(page)
    assert 'name="record"' not in page.text


def test_several_filters_all_hold_and_the_matches_are_counted(admin, four):
    query = {"column": ["result", "day"], "test": ["is", "is"], "value": ["Positive", "May 2025"]}

    assert found(admin, four, **query) == [1]
    assert "1 record matches" in words(admin.get(TABLE, params=query))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("age", [3]),
        ("note", []),
        ('"old"', [3]),
        ("positive", [0, 1]),
        ("aphid", [1]),
        ("zeta 9", [3]),
        ("7,0", [2]),
        ("31.5.2025", [2]),
        ("May 2025", [1, 2]),
    ],
)
def test_a_search_reads_values_and_titles_but_no_columns_name(admin, four, text, expected):
    assert found(admin, four, search=text) == expected


def test_an_ordered_choice_sorts_in_its_own_order(admin, four):
    assert listed(admin, sort="value:size", ascending=True) == ids(
        *(four[at] for at in (0, 2, 1, 3))
    )


def test_names_that_are_whole_numbers_are_compared_as_numbers(book, admin):
    records = book.fill([({"ph": 5, "plot": plot}, {}) for plot in ("985", "9263", "15", "A1")])

    assert found(admin, records, column="plot", test="at least", value="9000") == [1]
    assert found(admin, records, column="plot", test="at most", value="985") == [0, 2]
    by_plot = listed(admin, sort="value:plot", ascending=True)
    assert list(map(ids(*records).index, by_plot)) == [2, 0, 1, 3]


def test_whoever_imported_a_result_has_not_labelled_it(site, book, admin):
    load(site, "ph,kind,result\n5,clay,no\n", file_is="new")
    with site.db.write() as tx:
        tx.execute(update(Label).values(user_id=tx.scalar(select(User.id).limit(1))))

    assert len(listed(admin, show="settled")) == 1
    assert listed(admin, labelled_since="2020-01-01") == []


def test_days_follow_the_books_zone_but_a_written_day_stays(book, admin, four, terminal):
    entered_at = (clock.now() - timedelta(days=2)).replace(hour=22)
    terminal.submit(late := new_record(entered_at=entered_at.isoformat()))
    next_day = dict.fromkeys(("since", "until"), (entered_at + timedelta(days=1)).date())
    assert listed(admin, **next_day) == []

    book.set_policy(time_zone="Africa/Nairobi")
    assert listed(admin, **next_day) == ids(late)

    book.set_policy(time_zone="America/Lima")
    assert found(admin, four, since="2025-05-01", until="2025-05-31") == [1, 2]


def test_records_are_found_and_shown_by_who_labelled_them_and_when(site, book, admin, four):
    book.member("ann").label(four[3], "no", target="result")
    ann = dict(site.rows(User.name, User.id))["ann"]
    tomorrow = (clock.now() + timedelta(days=1)).date()

    assert found(admin, four, labeller=ann) == [3]
    assert "no expert ann" in words(admin.get(TABLE, params={"labeller": ann}))
    assert found(admin, four, labeller=ann, labelled_since=tomorrow) == []


def test_the_export_has_the_shown_columns_and_rows_in_their_order(admin, four):
    query = {"search": "positive", "sort": "value:ph", "shown": ["value:result", "value:pests"]}

    text = admin.get(f"{TABLE}/shown", params=query).content.decode("utf-8-sig")

    header, *rows = csv.reader(text.splitlines())
    assert header == ["Entered (UTC)", "result", "result (source)", "pests", "Record"]
    assert [row[1:] for row in rows] == [
        ["Positive", "expert", "Aphids", four[1]["id"]],
        ["Positive", "expert", "", four[0]["id"]],
    ]


def test_a_verdict_that_is_hidden_from_an_expert_is_not_searched_or_exported(site):
    book = site.create_book(slug="blind", targets=[RESULT])
    book.admin.submit(new_record())
    book.set_policy(rules={"result": [{"when": "ph > 1", "then": '"1"'}]})
    expert = book.visitor("ann")

    assert "1 record" in site.visitor("admin").read("/books/blind/records?search=positive")
    assert "0 records" in expert.read("/books/blind/records?search=positive")
    assert "Positive" not in expert.get("/books/blind/records/shown").text
    assert "Positive 0" not in expert.read("/books/blind/records/reports")
    assert ",1,0,0,,0," in expert.get("/books/blind/records/reports/download").text


def test_an_action_on_all_matches_reaches_every_page_unless_they_have_changed(site, book, admin):
    book.admin.submit(*(new_record({"ph": 5 + number % 2}) for number in range(120)))
    path = f"{TABLE}?column=ph&value=5"
    book.admin.submit(new_record({"ph": 5}))

    stale = admin.submit(path, status="excluded", matching=60)
    assert "there are now 61" in words(stale)
    assert "excluded" not in site.rows(Record.status)

    assert "61 records excluded" in words(admin.submit(path, status="excluded", matching=61))
    assert site.rows(Record.status).count("excluded") == 61


@pytest.mark.sqlite_only
def test_an_action_on_too_many_is_refused(site, admin, four, monkeypatch):
    monkeypatch.setattr(statuses, "MOST_AT_ONCE", 3)

    assert admin.submit(TABLE, status="withdrawn", matching=4).status_code == 413
    assert set(site.rows(Record.status)) == {"active"}


def test_an_admins_view_is_shared_and_an_experts_is_their_own(site, book, admin, four):
    expert = book.visitor("ann")
    admin.submit(f"{TABLE}/views?search=no", name="Positives")
    admin.submit(f"{TABLE}/views?search=positive", name="Positives")
    expert.submit(f"{TABLE}/views?search=zeta", name="Mine")
    shared, own = sorted(site.rows(SavedView.id))

    assert re.search(r'href="[^"]*search=positive">Positives', expert.get(TABLE).text)
    assert "Mine" not in admin.read(TABLE)
    assert "no such view" in words(expert.submit(f"{TABLE}/views/{shared}/delete"))
    expert.submit(f"{TABLE}/views/{own}/delete")
    assert site.rows(SavedView.name) == ["Positives"]


def test_erasing_a_subject_takes_the_views_that_name_it(site, book, admin, four):
    admin.submit(f"{TABLE}/views?column=plot&value=zeta 9", name="One plot")
    admin.submit(f"{TABLE}/views?column=ph&value={SOIL['parameters'][0]['max']}", name="Other")

    erase(book, "Zeta 9")

    assert site.rows(SavedView.name) == ["Other"]
