from taskbook.services.insights import tallies
from taskbook.worker import checks
from tests.support.samples import soil_rows
from tests.support.site import new_record, words


def test_a_large_books_pages_use_the_workers_count_and_say_when_it_is_behind(
    site, book, terminal, monkeypatch
):
    monkeypatch.setattr(tallies, "LARGE_BOOK", 5)
    admin = site.visitor("admin")
    book.fill(soil_rows(8))
    checks.refresh_tally(site.db, book.row())
    assert "counted in the background" not in admin.read("/books/soil/progress")

    terminal.submit(new_record())

    page = admin.get("/books/soil/progress")
    assert "8 records 8 usable" in words(page)
    assert "counted in the background" in words(page)
    assert book.counts() == (9, 8)
