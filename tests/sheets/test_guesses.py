"""Each column of a new book gets the kind and the role that its user would give it."""

import pytest
from pydantic import ValidationError

from taskbook.errors import Invalid
from taskbook.messages import sheets as messages
from taskbook.sheets import inference
from taskbook.spec.fields.base import KINDS
from tests.sheets.inferred import Inferred, file_of, with_others

TWELVE = range(1, 13)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("sample", "S-1|S-2|S-3", "reference"),
        ("id", "4711|4712|4720", "reference"),
        ("sample_id", "1|2|3", "reference"),
        ("id", "1|2|4|5", "reference"),
        ("Sample no.", "3|1|2", "reference"),
        ("S/N", "41|42|43", "note"),
        ("Lp.", TWELVE, "note"),
        ("day", TWELVE, "number"),
        ("row", "1|2|3|1|2|3", "number"),
        ("record_id", "1|2|3", "subject"),
        ("PatientID", "P1|P2|P3", "subject"),
        ("sample", "1|2|3", "reference"),
        ("code", "ABC|DEF|GHI", "reference"),
        ("code", "ABC|DEF|ABC", "choice"),
        ("plot", "101|102|201", "subject"),
        ("hive_id", "H1|H2|H3", "subject"),
        ("sample_id", "S-1|S-1|S-2", "subject"),
        ("treatment", "T1|T2|T3", "choice"),
        ("x", "01|02|03", "choice"),
        ("sensor", "S1|S2|S3", "subject"),
        ("formula", "H2O|CO2|NH3", "choice"),
        ("Farmer's name", "Amina|Juma|Amina", "note"),
        ("farmer", "Amina Otieno|Juma Kamau|Amina Otieno", "note"),
        ("crop name", "Sweet Potato|Maize|Maize", "choice"),
        ("mobile", "712345678|722345678|712345678", "note"),
        ("x", "+254 712 345678|+254 722 345678", "note"),
        ("mobile", "yes|no|yes", "choice"),
        ("phone", "0.439269256|0.424524733", "number"),
        ("zip", "60614|94110|60614", "choice"),
        ("x", "02139|94110|02139", "choice"),
        ("batch", "900000000000000|910000000000000", "choice"),
        ("income", "60614|94110|60614", "number"),
        ("x", "TRUE|false|NA", "boolean"),
        ("x", "-1.2921 36.8219 1650 4.5|52.520, 13.405", "point"),
        ("x", "IMG_1.JPG|IMG_2.jpeg", "photo"),
    ],
)
def test_a_columns_name_and_cells_give_its_kind(name, cells, kind):
    assert Inferred(with_others(cells, name)).kinds[name] == kind


def test_many_codes_among_fewer_numbers_are_not_taken_for_slips():
    cells = [*range(5000, 6500), *(f"ab{number}x" for number in range(4000))]

    assert Inferred(with_others(cells)).kinds["x"] == "note"


def test_a_counter_is_an_input_if_there_is_no_other():
    book = Inferred(file_of(a=TWELVE, y=[row * 2.5 for row in TWELVE]))

    assert book.proposal.roles == {"a": "input", "y": "target"}


def test_the_patient_is_the_subject_wherever_its_column_is():
    book = Inferred(file_of(site_id="A|A", patient_id="7|8", x="1.5|2", y="3|4"))

    assert book.read.subjects == ["7", "8"]
    assert messages.ColumnsNotInputs(columns=["site_id"], reason="identifier") in book.messages


@pytest.mark.parametrize(
    ("bookkeeping", "reference"),
    [
        ({"_id": "501|502", "_uuid": "a1|b2", "_status": "web|app", "_index": "1|2"}, "_id"),
        ({"KEY": "uuid:1|uuid:2", "SubmitterID": "7|8", "Edits": "0|3", "Status": "a|b"}, "KEY"),
        (
            {"ResponseId": "R_a|R_b", "Duration (in seconds)": "60|75", "Progress": "9|100"},
            "ResponseId",
        ),
        ({"record_id": "1|2", "redcap_event_name": "a|b", "visit_complete": "0|2"}, None),
        ({"Timestamp": "2025/03/10 9:00:00|2025/03/11 9:00:00", "Username": "ann|bob"}, None),
    ],
)
def test_a_survey_tools_bookkeeping_is_context_and_never_the_target(bookkeeping, reference):
    book = Inferred(file_of(area="1.5|2", harvest="3|4", **bookkeeping))

    context = dict.fromkeys(bookkeeping, "context")
    assert book.proposal.roles == {"area": "input", "harvest": "target"} | context
    assert getattr(book.read.spec.reference_field, "key", None) == reference


def test_the_same_names_are_data_in_a_file_from_no_such_tool():
    book = Inferred(file_of(Progress="10|90", Status="well|ill"))

    assert book.proposal.roles == {"Progress": "input", "Status": "target"}


def test_a_column_that_never_varies_is_not_guessed_to_be_the_target():
    assert Inferred(file_of(x="1.5|2|3", y="3|4|6", site="A|a|A")).proposal.roles["y"] == "target"


def test_every_kind_of_field_can_be_chosen():
    cells = {"date": "2025-01-01|2025-01-02", "point": "1, 2|3, 4", "boolean": "y|n"}
    cells |= {"time": "7:30|14:00", "route": "1 2|3 4"}
    kinds = {field.model_fields["type"].default for field in KINDS}

    for kind in kinds - {"notice", "repeat"}:
        book = Inferred(with_others(cells.get(kind, "7|8")), chosen={"kinds": {"x": kind}})
        assert book.field().type == kind


def test_an_unknown_kind_cannot_be_chosen():
    with pytest.raises(ValidationError):
        inference.ColumnChoices(kinds={"x": "colour"})


def test_the_user_can_change_a_role_either_way():
    text = file_of(no="1|2|3", x="1.5|2|3", y="3|4|6", checked="5|7|9")

    book = Inferred(text, chosen={"roles": {"no": "input", "checked": "context"}})

    assert book.proposal.roles == {"no": "input", "x": "input", "y": "target", "checked": "context"}
    assert book.kinds["no"] == book.kinds["checked"] == "number"


def test_a_kind_that_no_model_reads_cannot_be_an_input():
    with pytest.raises(Invalid, match="barcode"):
        Inferred(
            with_others("7|8", "barcode"),
            chosen={"kinds": {"barcode": "reference"}, "roles": {"barcode": "input"}},
        )


def test_a_chosen_reference_takes_the_place_of_the_guessed_one():
    text = file_of(sample="S-1|S-2", id="1|2", x="1.5|2", y="3|4")

    assert Inferred(text, chosen={"kinds": {"id": "reference"}}).read.references == ["1", "2"]


def test_a_column_with_another_name_can_be_mapped_to_a_field():
    book = Inferred(with_others("6.5|7", "ph"))

    book.then(with_others("5.5", "acidity"), chosen={"fields": {"acidity": "ph"}})

    assert book.values("ph") == [5.5]


def test_two_columns_cannot_be_mapped_to_one_field():
    with pytest.raises(Invalid, match="acidity"):
        Inferred(with_others("6.5|7", "ph")).then(
            with_others("5.5", "acidity"), chosen={"fields": {"acidity": "ph", "mass": "ph"}}
        )
