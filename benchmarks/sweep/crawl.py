"""Opens every page that can be reached by links, and presses every button on them."""

import re
import sys
from collections import deque
from urllib.parse import urlsplit

from benchmarks.sweep.markup import Markup
from tests.support.site import PASSWORD, words

# What a person would type before pressing, by the end of the form's address.
TYPED = {
    "/users": {"name": "bo", "role": "expert"},
    "/account": {"current": PASSWORD, "password": PASSWORD},
    "/sign-in": {"name": "admin", "password": PASSWORD},
    "/terminals": {"name": "South field"},
    "/terminals/sheets": {"count": "20", "first": "1"},
    "/send-back": {"comment": "Please look again."},
    "/remarks": {"text": "Is it the upper plot?"},
    "/addresses": {"addresses": "office@farm.invalid"},
    "/subjects/new": {"name": "Plot by the road"},
    "/facts": {"value:y": "7", "reason": "Weighed again."},
    "/progress/enough": {"kind": "within", "amount": "5"},
}
# These end something that other steps need, so the story presses them when it is ready to.
NOT_PRESSED = re.compile(
    r"/(sign-out|disable|reset|revoke|erase|undo|discard|members|access|training|recipes"
    r"|archive|copy)$"
)


def explore(story, *starts):
    """Open pages and press their buttons, and again from what those lead to, until none is new."""
    seen = set()
    while starts:
        pages = open_pages(story, starts, seen)
        starts = [str(reply.url.raw_path, "ascii") for reply in press_buttons(story, pages)]


def open_pages(story, starts, seen):
    """Time one address of each route, and return the pages."""
    waiting, pages = deque(starts), {}
    while waiting:
        address = waiting.popleft()
        route = story.routes.name_of("GET", urlsplit(address).path)
        if route is None or route in seen:
            continue
        seen.add(route)
        with story.meter.step(route):
            pages[route] = story.admin.get(address)
        if "html" in pages[route].headers.get("content-type", ""):
            waiting.extend(Markup(pages[route]).links)
    return [page for page in pages.values() if "html" in page.headers.get("content-type", "")]


def press_buttons(story, pages):
    """Time each form whose route has not been timed yet, and yield the replies."""
    for page in pages:
        for form in Markup(page).forms:
            for address, fields in form.posts():
                path = urlsplit(address).path
                route = story.routes.name_of("POST", path)
                if route in story.routes.timed or NOT_PRESSED.search(path):
                    continue
                typed = next((TYPED[end] for end in TYPED if path.endswith(end)), {})
                # Signing in again has changed the token since the page was opened.
                data = fields | typed | {"csrf": story.admin.csrf()}
                with story.meter.step(route):
                    reply = story.admin.post(address, data=data)
                if reply.is_error:
                    print(f"It was refused: {words(reply)[:200]}", file=sys.stderr)
                    story.meter.costs.pop(route)
                elif reply.history:
                    yield reply
