import json
import re

import pytest

from taskbook.errors import WrongState
from taskbook.services.editing import drafts, lost_levels
from taskbook.services.editing.drafts import ModelEffect
from taskbook.spec import Spec
from tests.records.support import DEPTH, KIND, PH
from tests.support.samples import soil_rows, train_here
from tests.support.site import GRADE, SOIL, words

DESIGN = "/books/soil/design"


def designed(**changes):
    """Return the soil book's spec as the designer sends it."""
    return json.dumps({"parameters": SOIL["parameters"], "targets": SOIL["targets"]} | changes)


def effects_of_draft(book):
    row = book.row()
    with book.site.db.read() as tx:
        return drafts.effects(tx, row, row.draft)


def test_a_key_cannot_change_its_kind_even_after_being_retired(book):
    book.publish(parameters=[PH])

    response = book.admin.post(
        "/versions", json={"parameters": [PH, PH | {"key": "kind"}], "targets": SOIL["targets"]}
    )

    assert response.status_code == 409
    assert book.admin.read("")["version"] == 2


@pytest.mark.parametrize(("kept", "status"), [(["poor", "good"], 201), (["poor", "fair"], 409)])
def test_a_targets_level_can_go_only_if_no_record_has_it(site, kept, status):
    book = site.create_book(targets=[GRADE])
    book.fill([({"ph": 1}, {"grade": "good"})])

    response = book.admin.post(
        "/versions", json={"parameters": [PH], "targets": [GRADE | {"levels": kept}]}
    )

    assert response.status_code == status


def test_a_draft_takes_effect_only_when_published_and_only_once(book, admin):
    admin.submit(DESIGN, spec=designed(parameters=[PH]))
    assert book.row().version == 1

    admin.submit(f"{DESIGN}/publish")

    assert list(book.row().spec.entered) == ["ph"]
    assert admin.submit(f"{DESIGN}/publish").status_code == 409
    assert book.row().version == 2


@pytest.mark.sqlite_only
def test_the_review_of_a_move_to_context_lowers_k_and_retires_nothing(book, admin):
    moved = designed(parameters=[KIND], context=[PH | {"required": True}], order=["ph", "kind"])

    review = admin.submit(DESIGN, spec=moved)

    effects = effects_of_draft(book)
    assert effects.after.n == 1
    assert effects.after.k_dense < effects.before.k_dense
    assert effects.obstacles == []
    assert effects.on_model is ModelEffect.NONE_SERVES
    [of_the_move] = effects.on_records
    assert '"ph"' in of_the_move
    assert of_the_move in words(review)
    assert f"{DESIGN}/publish" in review.text


@pytest.mark.sqlite_only
def test_the_review_says_when_a_new_field_has_anothers_title(book, admin):
    doubled = designed(context=[{"key": "second", "title": "ph", "type": "note"}])

    assert '2 fields are titled "ph"' in words(admin.submit(DESIGN, spec=doubled))


@pytest.mark.sqlite_only
def test_only_a_change_of_parameters_outdates_the_serving_model(book, admin):
    book.fill(soil_rows(40))
    train_here(book)
    expected = [
        ({"context": [DEPTH]}, ModelEffect.STILL_FITS),
        ({"order": ["kind", "ph"]}, ModelEffect.STILL_FITS),
        ({"parameters": [PH], "context": [KIND]}, ModelEffect.OUTDATED),
    ]

    for changes, effect in expected:
        assert admin.submit(DESIGN, spec=designed(**changes)).status_code == 200
        assert effects_of_draft(book).on_model is effect, changes


@pytest.mark.sqlite_only
@pytest.mark.parametrize("spec", ["", "[1]", "{}"])
def test_a_bad_design_is_refused_and_saves_no_draft(book, admin, spec):
    assert admin.submit(DESIGN, spec=spec).status_code == 422
    assert book.row().draft is None


def test_a_new_book_takes_the_staffing_that_the_planner_passed_on(site, admin):
    admin.submit("/new-book?terminals=7&quorum=3", spec=designed(), title="Soil", slug="soil")

    policy = site.api(site.admin_token).read("/books/soil/policy")
    assert policy["quorum"] == 3
    assert policy["plan"]["terminals"] == 7


@pytest.mark.sqlite_only
def test_replies_are_chosen_with_a_new_book_and_changed_in_its_settings(site, admin):
    api = site.api(site.admin_token)
    assert 'name="replies"' in admin.get("/new-book?terminals=7").text

    admin.submit("/new-book?terminals=7", spec=designed(), title="A", slug="soil", replies="True")
    assert api.read("/books/soil/policy")["replies"] is True

    admin.submit("/books/soil/settings", replies="False").raise_for_status()
    assert api.read("/books/soil/policy")["replies"] is False


@pytest.mark.sqlite_only
def test_a_refused_design_names_the_question_and_no_path(book, admin):
    acid = PH | {"title": "Acidity"}
    plot = KIND | {"key": "plot", "title": "Plot", "source": {"name": "plots"}}
    in_repeat = {"key": "rows", "type": "repeat", "fields": [acid | {"max": "1,000"}]}
    faults = [
        ({"parameters": [acid | {"min": "low"}]}, "ph"),
        ({"parameters": [acid | {"min": 99}]}, "ph"),
        ({"parameters": [acid | {"relevant": "1 +"}]}, "ph"),
        ({"parameters": [acid | {"constraint": "rond(.) > 1"}]}, "ph"),
        ({"parameters": [acid | {"fact_for": "yield"}]}, "ph"),
        ({"parameters": [KIND], "context": [in_repeat]}, "ph"),
        ({"context": [plot], "attachments": {"plots.csv": "0" * 64}}, "plot"),
    ]

    for changes, key in faults:
        page = admin.submit(DESIGN, spec=designed(**changes))

        problems = json.loads(re.search("data-problems='([^']*)'", page.text)[1])
        assert list(problems) == [key]
        assert re.search(r"Acidity|plots\.csv", problems[key])
        assert not re.search(r"\.0\.", words(page))
    assert book.row().draft is None


def test_a_level_that_is_first_used_between_the_check_and_the_publishing_is_kept(site):
    book = site.create_book(targets=[GRADE])
    [record] = book.fill([({"ph": 5}, {})])
    draft = Spec(parameters=SOIL["parameters"], targets=[GRADE | {"levels": ["fair", "good"]}])
    checked = lost_levels.check(site.db, book.row().id, draft)
    book.member("ann").label(record, "poor", "grade")

    with pytest.raises(WrongState, match='labelled "poor"'), site.db.write() as tx:
        drafts.publish_spec(tx, None, book.row(), draft, checked)
