"""The manual's pages, from the Markdown that the repository has them in."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from taskbook.errors import NotFound

FOLDER = Path(str(files("taskbook.docs")))
LINK_TO_A_PAGE = re.compile(r"([\w-]+)\.md(#.*)?")

_markdown = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass(frozen=True)
class ManualPage:
    title: str
    html: Markup


def page(name: str) -> ManualPage:
    """Return the page with this name, or refuse."""
    if name not in (path.stem for path in FOLDER.glob("*.md")):
        raise NotFound("The manual has no such page.")
    return _rendered(name)


def picture(name: str) -> Path:
    for path in (FOLDER / "images").glob("*.png"):
        if path.name == name:
            return path
    raise NotFound("The manual has no such picture.")


@cache
def _rendered(name: str) -> ManualPage:
    tokens = _markdown.parse((FOLDER / f"{name}.md").read_text(encoding="utf-8"))
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            token.attrSet("id", anchor_of(following.content))
        _mend_links(token.children or [])
    html = _markdown.renderer.render(tokens, _markdown.options, {})
    html = html.replace("<table>", '<div class="scroll" tabindex="0"><table>')
    html = html.replace("</table>", "</table></div>").replace("<pre>", '<pre tabindex="0">')
    return ManualPage(tokens[1].content, Markup(html))


def anchor_of(heading: str) -> str:
    """Return the anchor that a code host would give a heading.

    >>> anchor_of("E(t), and `k4`")
    'et-and-k4'
    """
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def _mend_links(inline: list[Token]) -> None:
    """Point links at the served pages. One to a file outside the manual is left as its text."""
    leads_outside = False
    for token in inline:
        if token.type == "link_open":
            address = str(token.attrGet("href"))
            leads_outside = address.startswith("../")
            if match := LINK_TO_A_PAGE.fullmatch(address):
                token.attrSet("href", match[1] + (match[2] or ""))
        if token.type in ("link_open", "link_close") and leads_outside:
            token.tag = "span"
            token.attrs.clear()
