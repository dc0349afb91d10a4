"""Turns refusals into responses: JSON for the API, a page for people."""

from dataclasses import asdict

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY

from taskbook import errors, logs
from taskbook.errors import InvalidValues, NotSignedIn, Refusal, TooLarge, Unavailable
from taskbook.web import guards
from taskbook.web.openrosa import replies
from taskbook.web.page import Page
from taskbook.web.rendering import problems_of, status_of

JSON_PATHS = ("/api/", "/healthz", "/readyz", "/metrics")
MOST_PROBLEMS = 20
RETRY_SECONDS = 5


def add_handlers(app: FastAPI) -> None:
    """Answer the refusals and outages that a route lets through."""

    @app.exception_handler(Refusal)
    def refused(request: Request, refusal: Refusal) -> Response:
        if isinstance(refusal, NotSignedIn) and _is_a_programs_export(request):
            detail = {"detail": "Give an API token, as a bearer token or as a basic password."}
            return JSONResponse(detail, 401, {"WWW-Authenticate": 'Basic realm="Taskbook"'})
        if isinstance(refusal, NotSignedIn) and not _wants_json(request):
            come_back_to = request.url.path if request.method == "GET" else None
            return _page_of(request).redirect("sign_in_form", next=come_back_to)
        return respond(request, status_of(refusal), refusal)

    @app.exception_handler(Unavailable)
    def unavailable(request: Request, outage: Unavailable) -> Response:
        logs.note_outage(outage)
        response = respond(request, 503, Unavailable(f"{outage} Try again shortly."))
        response.headers["Retry-After"] = str(RETRY_SECONDS)
        return response

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        # The default handler echoes the input, and fails if that is NaN.
        problems = errors.problems_in(error)[:MOST_PROBLEMS]
        too_many = any(problem.code == "too_long" for problem in problems)
        return respond(request, 413 if too_many else 422, InvalidValues(problems))

    @app.exception_handler(HTTPException)
    def unroutable(request: Request, error: HTTPException) -> Response:
        if error.status_code == 413:
            return too_large(request, request.scope[MAX_BODY_SIZE_SCOPE_KEY])
        # FastAPI says 400 of a body that is not UTF-8, or is nested too deeply to parse.
        status = 422 if error.status_code == 400 else error.status_code
        response = respond(request, status, Refusal(f"{error.detail}."))
        response.headers.update(error.headers or {})
        return response


def too_large(request: Request, limit: int) -> Response:
    """Refuse a body of over `limit` bytes. A raised limit has room for a form beside its file."""
    size = limit if limit == guards.MAX_BODY_BYTES else limit - guards.FORM_BYTES
    refusal = TooLarge(
        f"What was sent is larger than {size // 2**20:,} MB, the most that can be taken here. "
        "Nothing was stored. Send it in smaller parts."
    )
    return respond(request, 413, refusal)


def _is_a_programs_export(request: Request) -> bool:
    """Return True unless a person has followed a link, and is better sent to sign in."""
    is_followed = "text/html" in request.headers.get("accept", "")
    is_export = getattr(request.scope.get("route"), "name", "") == "export_records"
    return is_export and ("authorization" in request.headers or not is_followed)


def _wants_json(request: Request) -> bool:
    return request.url.path.startswith(JSON_PATHS)


def _page_of(request: Request) -> Page:
    """Return the request's page, or a new one if it never reached a route."""
    return getattr(request.state, "page", None) or Page(request)


def respond(request: Request, status: int, error: Exception) -> Response:
    """Return the error's message as JSON, XML or a page, whichever the caller reads."""
    if request.url.path.startswith(replies.PREFIX):
        return replies.message(str(error), status)
    if not _wants_json(request):
        page = _page_of(request)
        page.refusal = None  # Showing a refused form again may itself be what failed.
        return page.render("refused.html", status=status, message=page.worded(error))
    body = {"detail": str(error), "errors": [asdict(problem) for problem in problems_of(error)]}
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse(body, status, headers)
