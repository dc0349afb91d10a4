"""Static files, and Plotly's script from its installed package."""

import gzip
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

STATIC = Path(__file__).with_name("static")
PLOTLY_PATH = f"/plotly-{version('plotly')}.js"


class _Revalidated(StaticFiles):
    """Browsers keep a copy but ask whether it still holds, so an upgrade shows at once."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


def mount(app: FastAPI) -> None:
    app.mount("/static", _Revalidated(directory=STATIC))
    app.add_api_route(PLOTLY_PATH, _plotly, include_in_schema=False)


def _plotly(request: Request) -> Response:
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(gzip.decompress(_packed_plotly()), 200, headers, "text/javascript")
    return Response(
        _packed_plotly(), 200, headers | {"Content-Encoding": "gzip"}, "text/javascript"
    )


@cache
def _packed_plotly() -> bytes:
    return gzip.compress((files("plotly") / "package_data" / "plotly.min.js").read_bytes(), 6)
