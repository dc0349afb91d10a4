"""Browsers and phones for tests, and what is often done with them."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from taskbook.services.books import terminals
from tests.support.site import PASSWORD, eventually

PHONE = {"width": 360, "height": 700}
HAS_MODEL = "async () => Boolean(await (await import('/static/terminal/store.js')).get('model'))"
KEPT_BOOK = "async () => (await import('/static/terminal/store.js')).get('book')"


class Browsers:
    """Separate devices. A script error or a blocked resource on any of them fails the test."""

    def __init__(self, chromium):
        self.chromium = chromium
        self.contexts = []
        self.errors = []

    def open(self, url, **options):
        """Return a page on a new device."""
        context = self.chromium.new_context(base_url=url, **options)
        context.on("weberror", lambda error: self.errors.append(error.error))
        context.on("console", self._note_blocked_resource)
        self.contexts.append(context)
        return context.new_page()

    def _note_blocked_resource(self, message):
        if "Content Security Policy" in message.text:
            self.errors.append(message.text)

    def signed_in(self, site, name, **options):
        """Return a page on a new device, where this user has signed in."""
        # The admin is made when their token is first asked for.
        assert site.admin_token
        page = self.open(site.url, **options)
        page.goto("/sign-in")
        sign_in(page, name)
        return page

    def phone(self, book, url=None, **options):
        """Enrol a terminal, by default over plain HTTP under a name that is not localhost."""
        page = self.open(url or f"http://terminal.test:{book.site.port}", viewport=PHONE, **options)
        page.goto(f"/e/{invite(book)}")
        page.locator("#alerts button").click()
        expect(page.locator("button.save")).to_be_visible()
        return Phone(page)

    def close(self):
        for context in self.contexts:
            context.close()
        assert self.errors == []


class Phone:
    """An enrolled terminal."""

    def __init__(self, page):
        self.page = page
        self.context = page.context

    def enter(self, ph):
        """Save a record with this pH."""
        self.page.get_by_label("ph", exact=True).fill(str(ph))
        self.save()

    def save(self):
        self.page.locator("button.save").click()
        expect(self.page.get_by_text("Saved on this device")).to_be_visible()

    def shows_waiting(self, count):
        expect(self.page.locator("#waiting")).to_contain_text(
            f"Waiting: {count}" if count else "All sent"
        )

    def shows_sent(self, count):
        expect(self.page.locator("#recent .badge.good")).to_have_count(count)

    def cut_off(self):
        """Let no record through, though the page still loads."""
        self.context.route("**/api/**", lambda route: route.abort())

    def reconnect(self, left=0):
        """Undo `cut_off`, and wait until only `left` records are waiting."""
        self.context.unroute_all()
        self.page.evaluate("dispatchEvent(new Event('online'))")
        self.shows_waiting(left)

    def has_model(self):
        return self.page.evaluate(HAS_MODEL)

    def hears_of(self, news):
        """Make contact, and wait until this part of the book's news is set."""
        self.reconnect()
        eventually(lambda: self.page.evaluate(KEPT_BOOK)[news])


def invite(book):
    """Add a terminal, and return its enrolment code."""
    with book.site.db.write() as tx:
        return terminals.invite(tx, None, terminals.add(tx, None, book.row(), "North field"))


def await_service_worker(page):
    """Wait until the terminal would open with no network."""
    page.evaluate("navigator.serviceWorker.ready")


def await_extras(page):
    """Wait until a form with logic would open with no network too."""
    eventually(lambda: page.evaluate("caches.match('/terminal/extras').then(Boolean)"))


def sign_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")


def choose_leaf(page, jpeg):
    """Choose a file for the photo field of `tests.support.photos`."""
    file = {"name": "leaf.jpg", "mimeType": "image/jpeg", "buffer": jpeg}
    page.get_by_label("leaf", exact=True).set_input_files(file)


def press(page, name):
    """Press a button that leads to another page."""
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def open_card(page, name):
    """Open a card of the designer, such as "parameters 2", and return it."""
    card = page.get_by_role("group", name=name, exact=True)
    if card.locator(".toggle").get_attribute("aria-expanded") == "false":
        card.locator(".toggle").click()
    return card


def assert_accessible(page):
    """Check that the page has no serious fault of accessibility, and fits its window's width."""
    violations = Axe().run(page).response["violations"]
    serious = [
        (violation["id"], violation["nodes"][0]["html"])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
    ]
    assert serious == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
