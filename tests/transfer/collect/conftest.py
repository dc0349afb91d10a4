import pytest

from tests.transfer.collect.support import FIELDS, Phone


@pytest.fixture
def book(site):
    return site.create_book(**FIELDS)


@pytest.fixture
def phone(book):
    return Phone(book)


@pytest.fixture
def admin(book):
    return book.site.visitor("admin")
