import pytest

from tests.support.site import GRADE, SOIL

PH, KIND = SOIL["parameters"]


def test_a_new_book_has_version_1_and_both_milestones(book):
    assert book.admin.read("")["version"] == 1
    assert book.admin.read("/accumulation") == {
        "n": 2,
        "k_kolmogorov": 25,
        "k_dense": 75,
        "records": 0,
        "usable": 0,
        "forecast": None,
    }


def test_a_taken_slug_is_refused(site, book):
    assert site.api(site.admin_token).post("/books", json=SOIL).status_code == 409


def test_context_fields_do_not_count_in_n(site):
    book = site.create_book(context=[{"key": "note", "type": "note"}])

    assert book.admin.read("/accumulation")["n"] == 2


def test_a_key_cannot_change_its_kind_even_after_being_retired(book):
    book.publish(parameters=[PH])

    response = book.admin.post(
        "/versions", json={"parameters": [PH, PH | {"key": "kind"}], "targets": SOIL["targets"]}
    )

    assert response.status_code == 409
    assert "permanent" in response.text


@pytest.mark.parametrize(("kept", "status"), [(["poor", "good"], 201), (["poor", "fair"], 409)])
def test_a_targets_level_can_go_only_if_no_record_has_it(site, kept, status):
    book = site.create_book(targets=[GRADE])
    book.fill([({"ph": 1}, {"grade": "good"})])

    response = book.admin.post(
        "/versions", json={"parameters": [PH], "targets": [GRADE | {"levels": kept}]}
    )

    assert response.status_code == status
