"""Turns a template into a response, with the status that a refusal calls for."""

from collections.abc import Mapping
from typing import Any

from fastapi.responses import HTMLResponse

from taskbook import errors
from taskbook.errors import InvalidValues, Problem, Refusal
from taskbook.web import wording
from taskbook.web.templating import templates

STATUSES = {
    errors.NotSignedIn: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.WrongState: 409,
    errors.TooLarge: 413,
    errors.TooFast: 429,
}


def status_of(refusal: Refusal) -> int:
    """Return the HTTP status of a refusal. Input that breaks a rule is 422."""
    return STATUSES.get(type(refusal), 422)


def problems_of(error: Exception | None) -> list[Problem]:
    """Return what is wrong with each field, if the error says."""
    return error.problems if isinstance(error, InvalidValues) else []


def html_response(
    template: str, context: Mapping[str, Any], status: int, refusal: Refusal | None
) -> HTMLResponse:
    """Render a page. Its `problems` are the refusal's messages, by the key of their field."""
    problems = {problem.key: wording.plainly(problem.message) for problem in problems_of(refusal)}
    html = templates.get_template(template).render(context, problems=problems)
    return HTMLResponse(html, status_of(refusal) if refusal else status)
