"""The terminal itself: one page, the same for every book and user, that works with no network."""

import hashlib
import json
from functools import cache

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from taskbook.errors import printable
from taskbook.services.books import terminals
from taskbook.web import assets, catalogues
from taskbook.web.context import Db
from taskbook.web.links import Links, static_url
from taskbook.web.templating import templates

router = APIRouter()

# The static files that the terminal needs, as patterns.
TERMINAL_FILES = (
    "terminal/*.js",
    "fields/[!._]*.js",
    "dom.js",
    "spec.js",
    "typed-numbers.js",
    "words.js",
    "style.css",
    "icon.svg",
)
# It is kept with those, but the page loads it only once it has sent a record.
LOADED_LATER = "terminal/copies.js"
# Those that it loads, and then keeps, only for a book that needs them.
EXTRA_FILES = (
    "subjects/[!._]*",
    "filling/[!._]*",
    "logic/**/*.js",
    *(f"fields/{kind}.js" for kind in assets.RARE_KINDS),
)


@router.get("/e/{code}")
def follow_enrolment_link(code: str, request: Request, db: Db) -> Response:
    """Open the terminal with the code filled in.

    The code is not used up here, since chat apps open links to preview them.
    """
    with db.read() as tx:
        book = terminals.book_of_code(tx, code)
    links: Links = request.app.state.links
    return RedirectResponse(links.url_for("terminal", slug=book.slug, _anchor=f"code={code}"), 303)


@router.get("/terminal/worker.js")
def service_worker() -> Response:
    """Serve the script that keeps the terminal on a device."""
    return Response(_service_worker_script(), media_type=assets.JAVASCRIPT)


@router.get("/terminal/{slug}/")
def terminal(slug: str) -> Response:
    """Serve the page. Its script reads the slug from the address."""
    return HTMLResponse(_shell())


@router.get("/terminal/{slug}/manifest.json")
def manifest(slug: str) -> Response:
    """Describe the terminal to a phone that installs it as an app."""
    return JSONResponse(
        {
            "name": f"Taskbook: {printable(slug)}",
            "short_name": printable(slug),
            "start_url": "./",
            "scope": "/",
            "display": "standalone",
            "background_color": "#f5f7f6",
            "theme_color": "#0b6b57",
            "icons": [
                {"src": static_url("icon.svg"), "sizes": "any", "type": "image/svg+xml"},
                {"src": static_url("icon.png"), "sizes": "512x512", "type": "image/png"},
            ],
        }
    )


def _matching(patterns: tuple[str, ...]) -> set[str]:
    """Return the static files that match, by their paths below `/static/`."""
    paths = (path for pattern in patterns for path in assets.STATIC.glob(pattern))
    return {path.relative_to(assets.STATIC).as_posix() for path in paths}


def _static_names() -> list[str]:
    return sorted({*_matching(TERMINAL_FILES), assets.COMMON_KINDS} - _matching(EXTRA_FILES))


def _extra_names() -> list[str]:
    return sorted({*_matching(EXTRA_FILES), assets.ALL_KINDS})


@cache
def _shell() -> str:
    """Return the page's HTML. It carries every language, so that switching needs no network."""
    languages = {
        code: {
            "name": catalogue.name,
            "messages": catalogue.terminal,
            "by_model": catalogue.by_model,
        }
        for code, catalogue in catalogues.by_language().items()
    }
    modules = (name for name in _static_names() if name.endswith(".js") and name != LOADED_LATER)
    module_urls = list(map(static_url, modules))
    shell = templates.get_template("books/terminal_app.html")
    return shell.render(languages=languages, module_urls=module_urls)


@cache
def _service_worker_script() -> str:
    """Return the service worker, headed by the files to cache and a hash of them.

    So its text changes with any of those files, which is what makes browsers update.
    """
    names, extras = _static_names(), _extra_names()
    contents = _shell().encode() + b"".join(map(assets.read_static, [*names, *extras]))
    constants = {
        "VERSION": hashlib.sha256(contents).hexdigest(),
        "FILES": [static_url(name) for name in names],
        "EXTRAS": [static_url(name) for name in extras],
    }
    heading = "".join(f"const {name} = {json.dumps(value)};\n" for name, value in constants.items())
    return heading + assets.read_static("service-worker.js").decode()
