"""Importing the list of subjects, and editing it by hand."""

import json
import re

import pytest

from taskbook.tables import SubjectList
from tests.subjects.support import LIST, SUBJECTS
from tests.support.site import words


def test_a_list_is_imported_again_after_edits_and_keeps_what_it_has_no_column_for(plots):
    plots.load()
    preview = plots.upload("plot,area,owner\np-1,3,Ann\nP-3,,Bo\nP-4,1,Cy\n")
    assert "2.5 → 3" in words(preview)
    assert "owner" in words(preview)
    assert plots.subject("P-1").values["area"] == 2.5

    plots.confirm(preview, retire_missing="on").raise_for_status()

    assert plots.subject("P-1").values == {"kind": "clay", "area": 3}
    assert plots.subject("P-1").display_name == "Mill field"
    assert plots.subject("P-3").values == {}
    assert plots.subject("P-2").listing == "retired"
    assert plots.book.site.rows(SubjectList.book_id) == []
    plots.load()
    assert plots.subject("P-2").listing == "retired"
    plots.load(restore_retired="on")
    assert plots.subject("P-2").listing == "listed"


@pytest.mark.sqlite_only
def test_a_bad_list_is_refused_by_its_row_and_a_stale_preview_is_not_applied(plots):
    for rows in ("P-1,clay\nP-2,mud", "P-1,clay\np-1,sand", "P-1,clay\n,sand\nP-3,clay"):
        refused = plots.upload(f"plot,kind\n{rows}\n")
        assert refused.is_client_error
        assert "Row 3" in words(refused)
    assert plots.upload("").is_client_error

    preview = plots.upload(LIST)
    plots.upload("plot,kind\nP-9,clay\n")

    assert plots.confirm(preview).status_code == 409
    assert plots.counts() == {}


@pytest.mark.sqlite_only
def test_codes_keep_their_zeros_and_columns_can_be_chosen(plots):
    plots.upload("farmer,number,kind\nAnn,007,clay\nBo,010,sand\n")
    chosen = {"name_column": "number", "display_column": "farmer", "header": "", "dates": ""}

    plots.confirm(plots.do("import", **chosen), **chosen).raise_for_status()

    assert plots.subject("007").display_name == "Ann"


@pytest.mark.sqlite_only
def test_a_subject_is_added_and_edited_by_hand_but_not_over_anothers_edit(plots):
    plots.do("new", name="P-1", **{"value:area": "2,5"})
    seen = plots.subject("P-1").digest

    plots.do("edit", name="P-1", seen=seen, **{"value:area": "", "value:kind": "clay"})

    assert plots.post("edit", name="P-1", seen=seen, **{"value:area": "9"}).status_code == 409
    assert plots.post("new", name=" p-1").status_code == 409
    assert plots.post("new", name="P-2", **{"value:ph": "99"}).is_client_error
    assert plots.subject("P-1").values == {"kind": "clay"}
    assert plots.counts() == {"P-1": 0}


@pytest.mark.sqlite_only
def test_subjects_that_only_records_have_are_shown_and_can_be_listed(plots):
    plots.visit("<b>Stray</b>")
    plots.visit("<b>stray</b> ")

    [link] = re.findall(r'href="([^"]+/subject)"', plots.admin.get(SUBJECTS).text)
    assert "2 visits" in plots.admin.read(link)
    assert "<b>Stray</b>" in plots.admin.read(f"{SUBJECTS}/labels")
    plots.do("from-records")

    assert plots.counts() == {"<b>Stray</b>": 2}
    assert plots.subject("<b>stray</b>").listing == "listed"


@pytest.mark.sqlite_only
def test_the_command_imports_a_list_unless_it_is_a_dry_run(plots, taskbook, tmp_path):
    file = tmp_path / "plots.csv"
    file.write_text(LIST)

    assert (
        json.loads(taskbook("subjects", "soil", file, "--dry-run", "--json").stdout)["added"] == 3
    )
    assert plots.counts() == {}
    taskbook("subjects", "soil", file)

    assert plots.subject("P-2").values == {"kind": "sand"}
