import csv
import re

import pytest

from taskbook.services.records import table
from taskbook.services.records.filtering import Sight
from taskbook.services.records.queries import TableQuery
from taskbook.services.records.table import MissSize
from tests.records.support import DEPTH, KIND, PH, PHOTO, TABLE, ids, listed, text_of
from tests.support.samples import soil_rows, train_here
from tests.support.site import GRADE, new_record


@pytest.fixture
def sixty(book):
    """More settled records than a page holds. As pH rises, the yield falls."""
    return book.fill([({"ph": number / 5}, {"yield": 60 - number}) for number in range(60)])


def column_keys(page):
    return re.findall(r"sort=value%3A(\w+)", page.text)


def last_cells(page, count):
    """Return the class and the text of the last cells of the table's last row."""
    cells = re.findall(r'<td class="([^"]*)"[^>]*>(.*?)</td>', page.text, re.DOTALL)
    return [(style, text_of(content)) for style, content in cells[-count:]]


def worst_first(book):
    with book.site.db.read() as tx:
        return table.page(tx, Sight(book.row()), TableQuery(sort="error")).rows


def test_the_pages_list_every_record_once_newest_first(admin, sixty):
    assert listed(admin) + listed(admin, page=2) == ids(*reversed(sixty))


def test_the_table_sorts_by_a_value_or_a_verdict_with_gaps_last(admin, sixty, terminal):
    terminal.submit(new_record({"ph": 1}))

    assert listed(admin, sort="value:ph")[:2] == ids(sixty[59], sixty[58])
    assert listed(admin, sort="value:yield")[0] == sixty[0]["id"]
    assert listed(admin, sort="value:yield", ascending=True)[0] == sixty[59]["id"]


def test_a_filter_reads_a_number_as_it_is_typed(admin, sixty):
    assert listed(admin, column="yield", test="at least", value="58,5") == ids(sixty[1], sixty[0])


def test_each_filter_and_search_finds_the_one_record_that_fits(admin, sixty, terminal):
    terminal.submit(odd := new_record({"ph": 9.1, "kind": "sand"}, subject="Поле 100%"))

    for query in (
        {"column": "kind", "value": "Sand"},
        {"column": "yield", "test": "is empty"},
        {"search": "поле"},
        {"search": "%"},
        {"search": odd["id"]},
        {"terminal": terminal.id},
        {"show": "unsettled"},
    ):
        assert listed(admin, **query) == ids(odd), query


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "query", [{"column": "ph", "value": "x"}, {"column": "no", "value": "1"}, {"sort": "value:no"}]
)
def test_a_bad_filter_is_refused_and_can_be_typed_again(book, admin, query):
    page = admin.get(TABLE, params=query)

    assert page.status_code == 422
    assert 'name="column"' in page.text


def test_the_worst_prediction_comes_first_and_the_frozen_dataset_stays_frozen(book, admin):
    records = book.fill([*soil_rows(199), ({"ph": 4.5, "kind": "sand"}, {"yield": 99})])
    run = train_here(book)
    book.fill(soil_rows(3, seed=1))

    [worst] = worst_first(book)[0].targets.values()
    dataset = admin.get(f"/books/soil/training/{run['id']}/dataset").content.decode("utf-8-sig")

    assert listed(admin, sort="error")[0] == records[-1]["id"]
    assert worst.miss.size is MissSize.VERY_LARGE
    assert worst.miss.difference == pytest.approx(6 * 4.5 - 99, abs=5)
    assert "miss-far" in admin.get(TABLE, params={"sort": "error"}).text
    frozen = list(csv.DictReader(dataset.splitlines()))
    assert [row["record_id"] for row in frozen] == ids(*records)
    assert frozen[-1].items() >= {"kind": "sand", "yield": "99"}.items()


@pytest.mark.sqlite_only
def test_the_error_on_a_choice_is_the_chance_given_to_other_levels(site, admin):
    book = site.create_book(targets=[GRADE])
    graded = [
        (case, {"grade": "good" if case["ph"] > 6.5 else "poor"}) for case, _ in soil_rows(99)
    ]
    book.fill([*graded, ({"ph": 4.1, "kind": "sand"}, {"grade": "good"})])
    train_here(book)

    [worst] = worst_first(book)[0].targets.values()

    assert worst.miss.predicted == "poor"
    assert 0.8 < worst.miss.chance_of_others <= 1
    assert "miss-far" in admin.get(TABLE, params={"sort": "error"}).text


@pytest.mark.sqlite_only
def test_context_comes_first_in_the_forms_order_without_photos_and_places(site, admin):
    context = [DEPTH, PHOTO, {"key": "place", "type": "point"}, {"key": "note", "type": "note"}]
    order = ["kind", "note", "photo", "ph", "place", "depth"]
    site.create_book(context=context, order=order).admin.submit(new_record())

    assert column_keys(admin.get(TABLE)) == ["yield", "note", "depth", "kind", "ph"]


@pytest.mark.parametrize("was_parameter", [True, False], ids=["to context", "to parameter"])
def test_fields_sort_and_filter_alike_across_a_change_of_role(site, admin, was_parameter):
    as_parameters = {"parameters": [PH, KIND, DEPTH], "context": []}
    as_context = {"parameters": [PH], "context": [KIND, DEPTH]}
    book = site.create_book(**(as_parameters if was_parameter else as_context))
    book.admin.submit(deep := new_record({"ph": 6, "depth": 100, "kind": "clay"}))
    book.publish(**(as_context if was_parameter else as_parameters))
    # As text, 9 would come after 100.
    shallow = new_record({"ph": 6, "depth": 9, "kind": "sand"}, version=2)
    book.admin.submit(shallow, unknown := new_record({"ph": 6}, version=2))

    assert listed(admin, sort="value:depth") == ids(deep, shallow, unknown)
    assert listed(admin, column="depth", test="at least", value="9,5") == ids(deep)
    assert listed(admin, column="depth", test="is empty") == ids(unknown)
    assert listed(admin, column="kind", value="Sand") == ids(shallow)
    assert sorted(column_keys(admin.get(TABLE))) == ["depth", "kind", "ph", "yield"]


@pytest.mark.sqlite_only
def test_a_number_as_context_is_shown_and_aligned_as_a_number(site, admin):
    book = site.create_book(parameters=[KIND], context=[DEPTH])
    book.admin.submit(new_record({"kind": "clay", "depth": 0.1 + 0.2}))

    assert last_cells(admin.get(TABLE), 2) == [("number", "0.3"), ("", "clay")]
