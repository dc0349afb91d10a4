import pytest
from playwright.sync_api import expect

from taskbook.services.accounts import users
from taskbook.worker import scheduler
from tests.browser.support import PHONE, press
from tests.support.site import PASSWORD


def design_book(admin):
    admin.get_by_role("link", name="Design a book").click()
    admin.get_by_label("Title of the book").fill("Ripe fruit")
    sugar = admin.get_by_role("group", name="parameters 1")
    for label, text in (("Title", "Sugar"), ("Lowest", "0"), ("Highest", "30,5"), ("Unit", "%")):
        sugar.get_by_label(label).fill(text)
    admin.get_by_role("button", name="Add a parameter").click()
    expect(admin.locator(".cost .stat b")).to_have_text(["2", "25", "75"])
    admin.get_by_role("group", name="parameters 2").get_by_label("Remove the field").click()
    expect(admin.locator(".cost .stat b")).to_have_text(["1", "9", "15"])
    target = admin.get_by_role("group", name="targets 1")
    target.get_by_label("Title").fill("Ripeness")
    target.get_by_label("Kind").select_option("Choice")
    target.get_by_label("Level 1").fill("Green")
    target.get_by_label("Level 2").fill("Ripe")
    press(admin, "Publish the book")


def add_user(admin, browsers, site, name, role, **options):
    admin.goto("/users")
    admin.get_by_label("Name").fill(name)
    admin.get_by_label("Role").select_option(role)
    press(admin, "Add")
    page = browsers.open(site.url, **options)
    page.goto(admin.locator(".secret code").inner_text())
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Set the password")
    return page


@pytest.mark.usefixtures("children_share_trainings")
def test_from_an_empty_database_to_an_answer(site, browsers):
    with site.db.write() as tx:
        secret = users.setup_secret(tx)
    admin = browsers.open(site.url)
    admin.goto(f"/setup/{secret}")
    admin.get_by_label("Name").fill("root")
    admin.get_by_label("Password").fill(PASSWORD)
    press(admin, "Create the admin")
    design_book(admin)
    operator = add_user(admin, browsers, site, "olga", "operator", viewport=PHONE)
    expert = add_user(admin, browsers, site, "emil", "expert")

    admin.goto("/books/ripe-fruit/terminals")
    admin.get_by_label("Name of a new terminal").fill("Orchard")
    press(admin, "Enrol")
    operator.goto(admin.locator(".secret code").inner_text())
    operator.get_by_role("button", name="Enrol").click()
    operator.get_by_label("Sugar").focus()
    sugars = range(4, 19)
    for sugar in sugars:
        operator.keyboard.type(f"{sugar},5\n")
        expect(operator.get_by_text("Saved on this device")).to_be_visible()
    expect(operator.locator("#recent .badge.good")).to_have_count(len(sugars))

    expert.reload()
    expert.get_by_role("link", name="Label 15 records").click()
    for _ in sugars:
        expert.wait_for_load_state()
        sugar = float(expert.locator(".case dd").inner_text().split()[0])
        with expert.expect_navigation():
            expert.keyboard.press("2" if sugar > 11 else "1")
    expect(expert.get_by_role("heading", name="Nothing waits for you")).to_be_visible()

    admin.goto("/books/ripe-fruit/training")
    with scheduler.running(site.db):
        expect(admin.locator("h1")).to_have_text("Run 1 serves", timeout=240_000)
    expect(admin.locator("#chart-convergence .legend li")).to_contain_text(["Fitted E(t)"])
    admin.get_by_role("link", name="Overview").click()
    admin.get_by_role("link", name="Forecast", exact=True).click()
    expect(admin.locator("#chart-growth")).to_contain_text("K = 15")
    expect(admin.get_by_role("row", name="Orchard")).to_contain_text("15")

    operator.goto("/books/ripe-fruit/ask")
    operator.get_by_label("Sugar").fill("17")
    press(operator, "Get the answer")
    expect(operator.locator(".answer")).to_have_text("Ripe")
