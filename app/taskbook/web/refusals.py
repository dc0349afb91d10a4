"""Turns refusals into responses: JSON for the API, a page for people."""

from dataclasses import asdict
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from taskbook import errors, logs
from taskbook.errors import InvalidValues, NotSignedIn, Refusal, Unavailable
from taskbook.web.page import Page, status_of


def handle(app: FastAPI) -> None:
    @app.exception_handler(Refusal)
    def refused(request: Request, refusal: Refusal) -> Response:
        if isinstance(refusal, NotSignedIn) and not _is_api(request):
            back = {"next": request.url.path} if request.method == "GET" else {}
            return RedirectResponse(f"/sign-in?{urlencode(back)}".rstrip("?"), 303)
        return respond(request, status_of(refusal), refusal)

    @app.exception_handler(Unavailable)
    def unavailable(request: Request, outage: Unavailable) -> Response:
        logs.note_outage(outage)
        response = respond(request, 503, Unavailable(f"{outage} Try again shortly."))
        response.headers["Retry-After"] = "5"
        return response

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        # The default handler echoes the input, and fails if that is NaN.
        problems = errors.problems_in(error)[:20]
        too_many = any(problem.code == "too_long" for problem in problems)
        return respond(request, 413 if too_many else 422, InvalidValues(problems))

    @app.exception_handler(HTTPException)
    def unroutable(request: Request, error: HTTPException) -> Response:
        # FastAPI says 400 of a body that is not UTF-8, or is nested too deeply to parse.
        status = 422 if error.status_code == 400 else error.status_code
        response = respond(request, status, Refusal(f"{error.detail}."))
        response.headers.update(error.headers or {})
        return response


def _is_api(request: Request) -> bool:
    return request.url.path.startswith(("/api/", "/healthz", "/readyz", "/metrics"))


def respond(request: Request, status: int, refusal: Exception) -> Response:
    if not _is_api(request):
        page = getattr(request.state, "page", None) or Page(request)
        page.refusal = None
        return page.render("refused.html", status=status, message=str(refusal))
    problems = refusal.problems if isinstance(refusal, InvalidValues) else []
    body = {"detail": str(refusal), "errors": list(map(asdict, problems))}
    return JSONResponse(body, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
