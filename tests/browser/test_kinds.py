"""The browser's half of the shared cases, and how a kind's module reaches the browser."""

import shutil

import pytest
from playwright.sync_api import expect

from taskbook.spec.targets import Target
from taskbook.web import assets
from taskbook.web.pages.books import terminal_app
from tests.browser.support import await_service_worker
from tests.support import value_cases
from tests.support.site import Site

pytestmark = pytest.mark.sqlite_only

READ = """async ([spec, typed]) => {
  const { check } = await import("/static/spec.js");
  const { values, problems } = check(spec, new Map(Object.entries(typed)));
  if (problems.size) return { problems: Object.fromEntries(problems) };
  return { values: Object.fromEntries(values) };
}"""
AS_TYPED = """async ([spec, values]) => {
  const { asTyped } = await import("/static/spec.js");
  return Object.fromEntries(asTyped(spec, values));
}"""
TO_COLUMNS = """async ([declaration, values]) => {
  const field = (await import("/static/spec.js")).fieldFrom(declaration);
  const isCategorical = field.columns.map((column) => column.isCategorical);
  return { codes: field.toColumns(values[field.key]), isCategorical };
}"""
MENU = "async (group) => (await import('/static/designer/kinds.js')).menuOf(group)"
NEW_KIND = """import { TextField } from "./base.js";
export default class extends TextField {
  static designer = { ...TextField.designer, name: "Colour" };
}"""


@pytest.fixture
def page(book, browsers):
    page = browsers.phone(book).page
    page.evaluate("import('/static/fields/index.js').then(() => {})")
    return page


@pytest.fixture
def with_a_new_kind(tmp_path, monkeypatch):
    """Serve a copy of the static files, with one more file among the kinds."""
    static = shutil.copytree(assets.STATIC, tmp_path / "static")
    (static / "fields" / "colour.js").write_text(NEW_KIND)
    monkeypatch.setattr(assets, "STATIC", static)
    # The routes that tests share serve the usual folder.
    monkeypatch.setattr(Site, "shared_routes", None)
    for name in ("_shell", "_service_worker_script"):
        uncached = getattr(terminal_app, name).__wrapped__
        monkeypatch.setattr(terminal_app, name, uncached)


def test_the_browser_reads_typed_values_as_the_shared_table_says(page):
    for case in value_cases.CASES:
        spec = value_cases.spec_for(case).model_dump()

        assert page.evaluate(READ, [spec, case["typed"]]) == value_cases.expected(case), case


def test_the_browser_reads_back_the_text_that_it_gives_for_a_value(page):
    for case in value_cases.VALUE_CASES:
        spec = value_cases.spec_for(case).model_dump()

        typed = page.evaluate(AS_TYPED, [spec, case["values"]])

        assert page.evaluate(READ, [spec, typed]) == {"values": case["values"]}, case


def test_the_browser_codes_values_as_the_shared_table_says(page):
    for case in value_cases.COLUMN_CASES:
        for key, codes in case["columns"].items():
            field = value_cases.spec_for(case).entered[key]

            coded = page.evaluate(TO_COLUMNS, [field.model_dump(), case["values"]])

            assert coded["codes"] == codes, case
            assert coded["isCategorical"] == [column.is_categorical for column in field.columns]


def test_the_designer_offers_the_parameters_and_targets_that_the_server_takes(page):
    def can_be_target(kind):
        return any(issubclass(subclass, Target) for subclass in kind.__subclasses__())

    targets = {name for name, kind in value_cases.KINDS_BY_TYPE.items() if can_be_target(kind)}

    assert set(dict(page.evaluate(MENU, "parameters"))) == value_cases.ENCODABLE_TYPES
    assert set(dict(page.evaluate(MENU, "targets"))) == targets


@pytest.mark.parametrize(
    ("group", "first_types"),
    [
        ("parameters", ["number", "choice", "boolean"]),
        ("context", ["note", "date", "photo", "point", "subject", "reference"]),
    ],
)
def test_menus_list_the_commonest_kinds_first(page, group, first_types):
    offered = dict(page.evaluate(MENU, group))

    assert [name for name in offered if name in first_types] == first_types


def test_a_file_dropped_among_the_kinds_is_in_the_designer(with_a_new_kind, site, browsers):
    admin = browsers.signed_in(site, "admin")
    admin.goto("/new-book")

    admin.get_by_role("button", name="Add a context field").click()

    menu = admin.get_by_role("group", name="context 1").get_by_role("combobox", name="Kind")
    expect(menu.get_by_role("option").last).to_have_text("Colour")


def test_a_file_dropped_among_the_kinds_works_offline(with_a_new_kind, site, book, browsers):
    phone = browsers.phone(book, site.url)
    await_service_worker(phone.page)
    spec = {"parameters": [], "context": [{"key": "hue", "type": "colour"}]}

    site.stop()
    phone.page.reload()

    assert phone.page.evaluate(READ, [spec, {"hue": "red"}]) == {"values": {"hue": "red"}}
