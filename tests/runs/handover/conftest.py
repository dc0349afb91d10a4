import pytest

from taskbook.services.runs import routing
from tests.runs.handover.support import Lots, turn_on
from tests.support.samples import serve_wavy_model


@pytest.fixture
def ready(book, monkeypatch):
    """The soil book, with a model that could take over every ordinary case."""
    monkeypatch.setattr(routing, "_lots", Lots())
    serve_wavy_model(book)
    book.set_policy(accepted_error=0.1)
    return book


@pytest.fixture
def taken(ready):
    turn_on(ready).raise_for_status()
    return ready
