import pytest

from tests.support import encoder as stand_ins
from tests.support import photos


@pytest.fixture
def encoder(monkeypatch):
    return stand_ins.stand_in(monkeypatch)


@pytest.fixture
def book(site):
    return site.create_book(**photos.FIELDS)
