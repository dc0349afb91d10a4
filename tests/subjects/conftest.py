import pytest

from tests.subjects.support import plot_book


@pytest.fixture
def plots(site):
    return plot_book(site)
