"""The manual is served whole, and every link in it or to it leads somewhere."""

import re
from urllib.parse import unquote, urljoin

import pytest

from taskbook.web import manual, navigation

pytestmark = pytest.mark.sqlite_only

NAMES = sorted(path.stem for path in manual.FOLDER.glob("*.md"))


def links_of(name):
    html = manual.page(name).html
    return [urljoin(f"/manual/{name}", to) for to in re.findall(r'(?:href|src)="([^"]*)"', html)]


def test_every_link_and_picture_in_the_manual_opens_without_signing_in(site):
    visitor = site.visitor()
    links = {link for name in NAMES for link in links_of(name) if link.startswith("/")}
    pages = {path: visitor.get(path) for path in {link.partition("#")[0] for link in links}}

    def is_broken(link):
        path, _, anchor = link.partition("#")
        return pages[path].is_error or (
            anchor and f'id="{unquote(anchor)}"' not in pages[path].text
        )

    assert sorted(filter(is_broken, links)) == []


def test_every_page_can_be_reached_from_the_first():
    reached = ["index"]
    for name in reached:
        linked = {link.partition("#")[0].removeprefix("/manual/") for link in links_of(name)}
        reached += sorted(linked.intersection(NAMES).difference(reached))

    assert sorted(reached) == NAMES


def test_each_page_of_the_product_links_to_its_page_of_the_manual(site, book):
    tabs = [tab for tab in vars(navigation).values() if isinstance(tab, navigation.Tab)]

    assert {section.manual for tab in tabs for section in tab.sections} <= set(NAMES)
    assert 'href="/manual/table"' in site.visitor("admin").get("/books/soil/records").text


@pytest.mark.parametrize(
    "path", ["nothing", "__init__", "images/nothing.png", "images/..%2Findex.md"]
)
def test_nothing_else_is_served(site, path):
    assert site.visitor().get(f"/manual/{path}").status_code == 404
