"""Serves the static files, and among them the list of the kinds of field."""

import json
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

STATIC = Path(__file__).with_name("static")
# The two static files that are not on disk: the lists of the common kinds of field, and of all.
COMMON_KINDS = "fields/common.js"
ALL_KINDS = "fields/index.js"
# A terminal loads these only for a book that needs more than a plain form.
RARE_KINDS = ("file", "multi", "notice", "repeat", "route", "time")
JAVASCRIPT = "text/javascript"
# Python's own guess comes from the registry on Windows, which may call a script plain text.
CONTENT_TYPES = {
    ".js": f"{JAVASCRIPT}; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}


def kind_names() -> list[str]:
    """Return the `type` of each kind of field that has a JS module."""
    return sorted(
        path.stem for path in (STATIC / "fields").glob("[!._]*.js") if path.stem != "base"
    )


def kinds_index(name: str) -> str:
    """Return a JS module that exports kinds' classes by `type`. That of all adds to the other.

    A browser cannot list a folder, and with this a new kind needs no listing by hand.
    """
    common = [kind for kind in kind_names() if kind not in RARE_KINDS]
    kinds = dict(enumerate(common if name == COMMON_KINDS else RARE_KINDS))
    imports = [f'import kind{number} from "./{kind}.js";' for number, kind in kinds.items()]
    entries = ", ".join(f"{json.dumps(kind)}: kind{number}" for number, kind in kinds.items())
    if name == COMMON_KINDS:
        exports = [
            f"export const COMMON_TYPES = new Set({json.dumps(common)});",
            f"export default {{ {entries} }};",
        ]
    else:
        imports.append('import common from "./common.js";')
        exports = [f"export default Object.assign(common, {{ {entries} }});"]
    return "\n".join([*imports, *exports, ""])


def read_static(name: str) -> bytes:
    """Return what is served at `/static/<name>`."""
    if name in (COMMON_KINDS, ALL_KINDS):
        return kinds_index(name).encode()
    return (STATIC / name).read_bytes()


class _StaticFiles(StaticFiles):
    """Browsers keep a copy but ask whether it still holds, so an upgrade shows at once."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        name = Path(path).as_posix()
        if name in (COMMON_KINDS, ALL_KINDS) and scope["method"] in ("GET", "HEAD"):
            response = Response(kinds_index(name), media_type=JAVASCRIPT)
        else:
            response = await super().get_response(path, scope)
        if content_type := CONTENT_TYPES.get(Path(path).suffix):
            response.headers["Content-Type"] = content_type
        response.headers["Cache-Control"] = "no-cache"
        return response


def mount(app: FastAPI) -> None:
    """Add the route of the static files."""
    app.mount("/static", _StaticFiles(directory=STATIC))
