import re

import pytest

from taskbook.web import navigation

pytestmark = pytest.mark.sqlite_only


def current_links(response):
    return re.findall(r'href="([^"]*)" aria-current="page"', response.text)


@pytest.mark.parametrize("role", ["admin", "expert", "operator", "viewer"])
def test_the_menu_offers_exactly_the_pages_that_a_role_may_open(site, book, role):
    visitor = book.visitor("ann", role)
    # The terminal's page opens for anyone, and asks for its own token.
    tabs = [tab for tab in vars(navigation).values() if isinstance(tab, navigation.Tab)]
    # This book has no use for the special pages, so its menu must leave them out.
    routes = {item.route for tab in tabs for item in tab.sections if not item.tool} - {"terminal"}
    paths = {site.app.state.links.url_for(route, slug=book.slug) for route in routes}

    responses = {path: visitor.get(path) for path in paths}

    opened = {path for path, response in responses.items() if response.is_success}
    menus = "".join(
        menu
        for response in responses.values()
        for menu in re.findall(r"<nav.*?</nav>", response.text, re.DOTALL)
    )
    assert set(re.findall(r'href="(/books/[^"]*)"', menus)) == opened


@pytest.mark.parametrize(
    ("path", "marked"),
    [
        ("/books/soil", ["/books/soil/overview"] * 2),
        ("/books/soil/progress/alerts", ["/books/soil/overview", "/books/soil/progress/alerts"]),
        ("/books/soil/terminals/this-browser", ["/books/soil/settings", "/books/soil/terminals"]),
        ("/users/access?user=admin", ["/users"]),
        ("/account", []),
    ],
)
def test_a_page_marks_its_tab_and_its_section(site, book, path, marked):
    assert current_links(site.visitor("admin").get(path)) == marked
