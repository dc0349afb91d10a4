"""The search for an expert's next record, which holds no lock."""

from taskbook.services.labels import offering
from tests.labels.support import add_open_records, next_case


def test_a_record_that_another_expert_takes_during_the_search_is_passed_over(book, monkeypatch):
    first, second = add_open_records(book, 2)
    ann, bo = book.visitor("ann"), book.visitor("bo")
    search = offering._first_to_offer

    def search_and_be_overtaken(*arguments):
        found = search(*arguments)
        monkeypatch.setattr(offering, "_first_to_offer", search)
        assert next_case(bo) == first["id"]
        return found

    monkeypatch.setattr(offering, "_first_to_offer", search_and_be_overtaken)

    assert next_case(ann) == second["id"]
