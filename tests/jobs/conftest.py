import pytest

from taskbook.services.jobs import registry
from tests.jobs.support import Retitling, ask_again


@pytest.fixture
def retitling(site, book, monkeypatch):
    monkeypatch.setattr(registry, "_KINDS", dict(registry.kinds()))
    job = Retitling()
    ask_again(site)
    return job
