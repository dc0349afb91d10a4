"""A ranking, a fuzzy estimate and the forecast of a series, each from a file to its result."""

import pytest
from playwright.sync_api import expect

from taskbook.demo import examples
from taskbook.worker import scheduler
from tests.browser.support import assert_accessible, press

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def page(site, browsers):
    with scheduler.running(site.db):
        yield browsers.signed_in(site, "admin")


def import_file(page, data, series=None):
    page.goto("/imports")
    page.locator("input[type=file]").set_input_files(
        {"name": "own.csv", "mimeType": "", "buffer": data}
    )
    expect(page.get_by_role("heading", name="Check own.csv")).to_be_visible()
    if series:
        page.get_by_label("Or forecast over time").select_option(series)
    press(page, "Import")
    expect(page.get_by_role("heading", name="is imported")).to_be_visible()


def test_the_repeaters_show_their_check_values(page):
    import_file(page, examples.data("repeaters"))
    page.goto("/books/own/ask/ranking")
    for group, weight in examples.REPEATER_INDEX.groups.items():
        page.locator(f"[name='group:{group}']").select_option(group)
        page.get_by_role("textbox", name=group.capitalize(), exact=True).fill(str(weight))
    page.get_by_label("The values are").select_option("True")
    page.locator("[name='better:price']").select_option("higher")
    page.get_by_label("The target that holds a known J").select_option("J")
    press(page, "Save the index")
    expect(page.locator("h1")).to_have_text("Repeater 3 ranks first of 4")
    for group, score in zip(examples.GROUPS, ("0.343", "0.250", "0.724", "0.510"), strict=True):
        page.locator(f"[name='value:{group}']").fill(score)
    press(page, "Score it")

    expect(page.locator(".answer")).to_have_text("J = 0.929")
    weights = page.get_by_role("region", name="Recovered weights")
    for method, figures in {
        "Sequential adaptation": ["0.3715", "0.3270", "0.6069", "0.6046"],
        "Batch adaptation": ["0.3710", "0.3452", "0.5990", "0.5903"],
        "Ridge, α = 0.1": ["0.520", "0.9355"],
        "Ridge, α = 0.01": ["0.414", "0.9901"],
        "Ridge, α = 0.001": ["0.402", "1.0056"],
    }.items():
        row = weights.locator("tr", has=page.get_by_text(method, exact=True))
        expect(row.locator("td")).to_contain_text(figures)
    new_repeater = page.get_by_role("row", name="New repeater")
    expect(new_repeater.locator("td")).to_contain_text(["0.9569", "0.9483"])
    assert_accessible(page)


def test_fuzzy_columns_give_a_fuzzy_answer_and_a_head_start(page):
    import_file(page, examples.fuzzy_cars())
    page.goto("/books/own/ask/fuzzy")
    page.get_by_role("textbox", name="speed").fill("20")
    press(page, "Estimate")

    expect(page.locator(".answer")).to_have_text("About 61.1")
    expect(page.get_by_text("Between 51.9 and 76.3")).to_be_visible()
    assert_accessible(page)
    expect(page.get_by_role("link", name="Model", exact=True)).to_be_visible()
    page.goto("/books/own/training")
    expect(page.locator("h1")).to_have_text("Run 1 serves", timeout=240_000)
    page.goto("/books/own/ask/fuzzy")
    press(page, "Train from these weights")
    expect(page.get_by_role("row", name="fuzzy start")).to_contain_text("serving", timeout=240_000)
    page.goto("/books/own/ask/fuzzy")
    expect(page.get_by_text("from random ones")).to_be_visible(timeout=240_000)


def test_a_file_of_readings_is_forecast_with_an_interval(page):
    import_file(page, examples.data("nottingham"), series="temperature")
    page.get_by_role("link", name="See the series").click()
    expect(page.get_by_text("The filter that suits")).to_be_visible()
    page.get_by_role("combobox", name="Filter").select_option("weighted")
    press(page, "Save the settings")
    press(page, "Train now")
    page.get_by_role("link", name="Ask", exact=True).click()

    expect(page.locator("h1")).to_contain_text("in 12 months", timeout=240_000)
    expect(page.locator("#chart-series .legend li")).to_contain_text(
        ["After the filter", "90% interval"]
    )
    july = page.get_by_role("row", name="1940-07-01").locator("td").all_inner_texts()
    value, low, high = map(float, july[:3])
    assert 54 < low < value < high < 70
    assert_accessible(page)
