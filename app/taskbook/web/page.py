"""`Page`, which a page's route reads its request from and answers through.

A route names who may open it by the type of its `page` argument, from the foot of this module.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Annotated, Any, ParamSpec

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse

from taskbook.errors import NotFound, NotSignedIn, Refusal
from taskbook.services.accounts import sign_ins
from taskbook.services.books import access, books, list_titles
from taskbook.services.books.access import Right, Visit
from taskbook.services.insights import tools
from taskbook.services.insights.tools import Tool
from taskbook.services.labels import reworks
from taskbook.services.runs import photo_progress, runs
from taskbook.spec import Target
from taskbook.tables import Book, Rework, Role, User
from taskbook.web import navigation, rendering, wording
from taskbook.web.context import Db, note_caller, public_address
from taskbook.web.forms import Form
from taskbook.web.links import Links
from taskbook.web.session import BrowserSession

MAX_FORM_FILES = 1000
MAX_FORM_BOXES = 5000
MAX_BOX_BYTES = 8 * 2**20  # The designer sends a whole spec in one.

Arguments = ParamSpec("Arguments")


class Page:
    """One request for a page: who asks, in which book, and what form they sent."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.session = BrowserSession(request)
        self.form = Form()
        self.visiting: Visit | None = None
        self.photo_notice: photo_progress.Notice | None = None
        self.rework: Rework | None = None
        self.list_titles = list_titles.NO_TITLES
        self.tools: set[Tool] = set()
        self.run_numbers: dict[int, int] = {}  # By id.
        # If set, the page is rendered with this refusal's message and status.
        self.refusal: Refusal | None = None
        self._links: Links = request.app.state.links
        # So that an error page can still show who is signed in, and the book's tabs.
        request.state.page = self

    @property
    def user(self) -> User:
        if self.session.user is None:
            raise NotSignedIn("Sign in first.")
        return self.session.user

    @property
    def is_server_admin(self) -> bool:
        return self.session.user is not None and self.session.user.role is Role.ADMIN

    @property
    def visit(self) -> Visit:
        assert self.visiting, "only a book's pages have a visit"
        return self.visiting

    @property
    def book(self) -> Book:
        return self.visit.book

    def target(self, key: str) -> Target:
        """Return the book's target with this key, or its first if the key is empty."""
        if target := self.book.spec.target(key or self.book.spec.targets[0].key):
            return target
        raise NotFound("The book has no such target.")

    def worded(self, error: Exception) -> str:
        """Return an error's message, with the titles of whatever it is about."""
        return wording.of_refusal(error, self.book.spec if self.visiting else None)

    def url_for(self, route: str, /, **arguments: Any) -> str:
        """Return a route's path, as `Links.url_for` does. `slug` defaults to this book's."""
        if self.visiting and "slug" in self._links.parameters[route]:
            arguments.setdefault("slug", self.book.slug)
        return self._links.url_for(route, **arguments)

    def public_url_for(self, route: str, /, **arguments: Any) -> str:
        """Return a route's whole address, which works from another device."""
        return public_address(self.request) + self.url_for(route, **arguments)

    @contextmanager
    def showing_refusal(self) -> Iterator[None]:
        """Keep a refusal for `render`, in a route that shows its form and its result together.

        A route that redirects when it succeeds uses `forms.on_refusal` instead.
        """
        try:
            yield
        except Refusal as refusal:
            self.refusal = refusal

    def render(self, template: str, status: int = 200, **context: Any) -> Response:
        """Return the template as a page. It also gets the names that are listed here."""
        common = {
            "page": self,
            "visit": self.visiting,
            "book": self.book if self.visiting else None,
            "menu": self._menu(),
            "url_for": self.url_for,
        }
        response = rendering.html_response(template, common | context, status, self.refusal)
        self.session.update_cookies(response)
        return response

    def redirect(self, route: str, notice: str = "", /, **arguments: Any) -> Response:
        """Send the browser to a route, where the notice is shown once."""
        response = RedirectResponse(self.url_for(route, **arguments), 303)
        if notice:
            self.session.leave_notice(response, notice)
        return response

    def _menu(self) -> navigation.Menu:
        path = self.request.url.path
        if self.visiting:
            if path.startswith("/imports/"):
                path = self.url_for("list_imports")
            return navigation.book_menu(self.visiting, self.tools, path, self.url_for)
        if self.is_server_admin:
            return navigation.server_menu(path, self.url_for)
        return navigation.Menu()


def needs_inputs(route: Callable[Arguments, Response]) -> Callable[Arguments, Response]:
    """Make the page of a model, or of what one reads, say so if the book has no inputs yet."""

    @wraps(route)
    def run_or_explain(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Response:
        page = kwargs["page"]
        assert isinstance(page, Page)
        if page.book.spec.parameters:
            return route(*args, **kwargs)
        return page.render("books/no_inputs.html", 200 if page.request.method == "GET" else 409)

    return run_or_explain


def _anyone(request: Request, db: Db) -> Page:
    page = Page(request)
    with db.read() as tx:
        page.session.user = sign_ins.user_of(tx, page.session.secret)
    if page.session.user and not page.session.has_operator:
        sign_ins.leave(db, page.session.secret)
        page.session.user = None
    if page.session.user:
        note_caller(request, page.session.user)
    return page


_Identified = Annotated[Page, Depends(_anyone)]


async def _signed_in(page: _Identified) -> Page:
    if page.session.user is None:
        raise NotSignedIn("Sign in first.")
    return page


async def _server_admin(page: _Identified) -> Page:
    access.require_server_admin(page.user)
    return page


def _in_book(right: Right, even_if_archived: bool = False) -> Callable[..., Page]:
    def admit(page: _Identified, db: Db, slug: str) -> Page:
        with db.read() as tx:
            page.visiting = access.visit(tx, page.user, slug, right)
            page.photo_notice = photo_progress.notice(tx, page.book)
            page.rework = reworks.under_way(tx, page.book.id)
            page.list_titles = list_titles.of_book(tx, page.book)
            page.tools = tools.of_book(tx, page.book)
            page.run_numbers = runs.numbers(tx, page.book)
        changes_it = page.request.method == "POST" and right not in (Right.ASK, Right.READ)
        if changes_it and not even_if_archived:
            books.require_open(page.book)
        return page

    return admit


def managing_by_cookie(request: Request, db: Db, slug: str) -> Page:
    """Like `Managing`, for a route that may admit its caller in another way."""
    return _in_book(Right.MANAGE)(_anyone(request, db), db, slug)


def _admitting(admit: Callable[..., Any]) -> Any:
    """Return a dependency that reads a posted form, but only once `admit` has let its sender in."""

    async def with_form(page: Annotated[Page, Depends(admit)]) -> Page:
        if page.request.method == "POST":
            data = await page.request.form(
                max_files=MAX_FORM_FILES, max_fields=MAX_FORM_BOXES, max_part_size=MAX_BOX_BYTES
            )
            page.form = Form(data)
            page.session.check_csrf(page.form.text("csrf"))
        return page

    return Depends(with_form)


Public = Annotated[Page, _admitting(_anyone)]
SignedIn = Annotated[Page, _admitting(_signed_in)]
ServerAdmin = Annotated[Page, _admitting(_server_admin)]
Asking = Annotated[Page, _admitting(_in_book(Right.ASK))]
Watching = Annotated[Page, _admitting(_in_book(Right.WATCH))]
Entering = Annotated[Page, _admitting(_in_book(Right.ENTER))]
Reading = Annotated[Page, _admitting(_in_book(Right.READ))]
Labelling = Annotated[Page, _admitting(_in_book(Right.LABEL))]
Managing = Annotated[Page, _admitting(_in_book(Right.MANAGE))]
# For what an admin must be able to do in an archived book too, such as shutting someone out.
Keeping = Annotated[Page, _admitting(_in_book(Right.MANAGE, even_if_archived=True))]
