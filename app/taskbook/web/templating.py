"""The Jinja environment, with the filters and names that every template has."""

from importlib.resources import files

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from taskbook.services.books.access import Right
from taskbook.web import filters, links, wording

templates = Environment(
    loader=FileSystemLoader(str(files("taskbook.templates"))),
    autoescape=True,
    undefined=StrictUndefined,
    lstrip_blocks=True,
)
templates.filters.update(filters.BY_NAME)
templates.globals.update(Right=Right, static_url=links.static_url, describe_event=wording.of_detail)
