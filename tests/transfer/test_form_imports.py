"""A form becomes a book, and later forms its next versions."""

import io
import json
from zipfile import ZipFile

import pytest

from taskbook.errors import Invalid
from taskbook.forms import writing
from taskbook.services.books import books
from taskbook.spec.filling import Circumstances, Filling
from taskbook.tables import StoredXForm
from tests.support.site import words
from tests.support.xlsforms import choices, import_form, row, xlsform

HEIGHT = row("decimal", "height")
PLANTS = (row("begin_repeat", "plants"), row("integer", "spots"), row("end_repeat"))
PEST = row("select_one_from_file pests.csv", "pest")
PESTS = b"name,label\naphid,Aphid\nmite,Mite\n"


def stored(db, version):
    with db.read() as tx:
        return tx.get_one(StoredXForm, (books.named(tx, "scouting").id, version))


def inputs_of(spec):
    return [(parameter.type, parameter.label) for parameter in spec.parameters]


def inputs(outcome):
    return [parameter.key for parameter in outcome.spec.parameters]


def test_a_changed_form_that_reuses_its_version_is_given_another_once(db):
    import_form(db, "scouting", xlsform([HEIGHT], version="1"))
    changed = xlsform([HEIGHT, row("text", "remark")], version="1")
    import_form(db, "scouting", changed)

    again = import_form(db, "scouting", changed)

    assert not again.is_changed
    assert again.standing.version == 2
    assert stored(db, 1).form_version == "1" != stored(db, 2).form_version
    assert f'version="{stored(db, 2).form_version}"'.encode() in stored(db, 2).xml


@pytest.mark.sqlite_only
def test_a_later_form_keeps_inputs_targets_totals_and_the_subject(db):
    crop = row("select_one crop", "crop")
    first = xlsform([row("text", "plot"), HEIGHT, crop, *PLANTS], choices("crop", "oat", "rye"))
    picks = {"inputs": ["height", "count(plants)", "sum(spots)"], "subject": "plot"}
    import_form(db, "scouting", first, targets={"crop": []}, **picks)
    moved = [row("begin_group", "site"), row("text", "plot"), HEIGHT, crop, row("end_group")]

    later = xlsform([*moved, *PLANTS], choices("crop", "oat", "spelt"))
    outcome = import_form(db, "scouting", later, targets={"crop": []})

    assert inputs(outcome) == ["height", "plants_count", "spots_sum"]
    assert outcome.spec.subject_field.key == "plot"
    assert outcome.spec.fact_targets == {"crop_answer": "crop"}
    assert list(outcome.spec.target("crop").options) == ["oat", "spelt", "rye"]
    assert outcome.spec.branches["crop_answer"].path == ("site", "crop")


@pytest.mark.sqlite_only
def test_a_question_that_changes_its_type_gets_a_new_key_and_then_its_old_one_back(db):
    def form(type):
        rows = [row(type, "height"), row("text", "why", relevant="${height} != ''")]
        return xlsform(rows, choices("size", "low", "tall"))

    import_form(db, "scouting", form("decimal"), inputs=["height"])

    changed = import_form(db, "scouting", form("select_one size"))
    back = import_form(db, "scouting", form("integer"))

    assert inputs(changed) == ["height_2"]
    assert changed.spec.entered["why"].relevant == "${height_2} != ''"
    assert inputs(back) == ["height"]


@pytest.mark.sqlite_only
def test_a_designed_book_takes_its_own_xlsform_back_with_every_key_and_kind(site):
    parameters = [
        {"key": "Soil pH", "type": "number", "min": 0, "max": 14, "unit": "pH"},
        {"key": "wet", "type": "boolean"},
    ]
    before = site.create_book(parameters=parameters, context=[{"key": "plot", "type": "subject"}])
    spec = before.row().spec
    form = writing.workbook(spec, writing.Heading("Soil", "soil", "1"))

    after = import_form(site.db, "soil", form, targets={}).spec

    assert inputs_of(after) == inputs_of(spec)
    assert after.subject_field.key == "plot"


@pytest.mark.sqlite_only
def test_a_total_leaves_out_empty_answers(db):
    spec = import_form(db, "scouting", xlsform(PLANTS), inputs=["count(plants)", "sum(spots)"]).spec

    values = Filling(
        spec, {"plants": [{"spots": 2.0}, {}, {"spots": 5.0}]}, Circumstances()
    ).values()

    assert (values["plants_count"], values["spots_sum"]) == (3, 7)


@pytest.mark.sqlite_only
def test_a_missing_list_is_named_and_can_be_an_input_once_it_is_added(db):
    form = xlsform([PEST])
    first = import_form(db, "scouting", form)
    with pytest.raises(Invalid, match="pests"):
        import_form(db, "scouting", form, inputs=["pest"])

    added = import_form(db, "scouting", form, {"pests.csv": PESTS}, inputs=["pest"])
    later = import_form(db, "scouting", xlsform([PEST, HEIGHT]))

    assert first.standing.missing == ["pests.csv"]
    assert added.standing.unsupported == []
    assert stored(db, 1).xml == stored(db, 2).xml
    assert list(later.spec.parameters[0].options) == ["aphid", "mite"]


@pytest.mark.sqlite_only
def test_the_command_takes_a_zip_and_refuses_an_unrelated_form(taskbook, tmp_path):
    with ZipFile(packed := tmp_path / "form.zip", "w") as archive:
        archive.writestr("form.xlsx", xlsform([PEST, HEIGHT]))
        archive.writestr("form-media/pests.csv", PESTS)
    (other := tmp_path / "other.xlsx").write_bytes(xlsform([row("text", "a")], form_id="other"))

    printed = taskbook("form", "scouting", packed, "--target", "act=yes,no", "--json")

    expected = {"version": 1, "fields": 2, "browser": True, "unsupported": []}
    assert expected.items() <= json.loads(printed.stdout).items()
    assert "--other-form" in taskbook.refusal("form", "scouting", other)


@pytest.mark.sqlite_only
def test_the_pages_publish_a_form_and_take_its_missing_file_later(site):
    admin = site.visitor("admin")
    form = [
        (
            "files",
            (
                "form.xlsx",
                io.BytesIO(xlsform([PEST, HEIGHT, row("rank a", "liked")], choices("a", "b"))),
            ),
        )
    ]
    picks = {"picked": "", "slug": "scouting", "inputs": "height", "publish": "", "follows": "0"}
    admin.submit("/new-form", picks | {"new_target": "act", "new_levels": "yes, no"}, form)
    path = "/books/scouting/design/form"
    before = words(admin.get(path))
    pests = [("files", ("pests.csv", PESTS))]

    stale = admin.submit(path, {"publish": "", "follows": "0"}, pests)
    admin.submit(path, {"publish": "", "follows": "1"}, pests)

    assert "pests.csv" in before
    assert stale.status_code == 422
    assert "pests.csv" not in (after := words(admin.get(path)))
    assert "liked" in after
    assert site.api(site.admin_token).read("/books/scouting/accumulation")["n"] == 1


@pytest.mark.sqlite_only
@pytest.mark.parametrize("start", [b"Name,Label", b"name\tlabel", b"Farms of 2026\nname,label"])
def test_a_list_without_its_column_does_not_replace_one_that_works(db, start):
    form = xlsform([row("select_one_from_file farms.csv", "farm")])
    import_form(db, "farms", form, {"farms.csv": b"name,label\na,Alder\n"})

    with pytest.raises(Invalid, match='no column "name"'):
        import_form(db, "farms", form, {"farms.csv": start + b"\nb,Birch\n"}, targets={})


@pytest.mark.sqlite_only
def test_a_download_is_the_next_version_of_the_form_that_was_imported(site):
    import_form(site.db, "farms", xlsform([row("decimal", "height")], version="1"))

    sent = site.visitor("admin").get("/books/farms/design/xlsform").content
    import_form(site.db, "farms", sent, targets={})

    forms = site.rows(StoredXForm.form_id, StoredXForm.form_version)
    assert forms == [("scouting", "1"), ("scouting", "1-1")]
