"""A parameter that the form skips is not called unknown."""

import pytest

from taskbook.spec import Spec
from taskbook.spec.skipping import skipped_inputs
from tests.support.samples import serve_wavy_model
from tests.support.site import SOIL, words

PH, KIND = SOIL["parameters"]
DUG = {"key": "dug", "type": "choice", "levels": ["yes", "no"], "required": False}
IF_DUG = {"relevant": "${dug} = 'yes'"}
CHAINED = Spec(
    parameters=[
        PH | {"relevant": "${deep} = 1"},
        KIND | {"group": "pit"},
    ],
    context=[
        DUG,
        {"key": "depth", "type": "number", "required": False} | IF_DUG,
        {"key": "deep", "type": "number", "calculation": "if(${depth} > 5, 1, 0)"},
    ],
    groups=[{"key": "pit"} | IF_DUG],
    targets=SOIL["targets"],
)


@pytest.mark.parametrize(
    ("values", "skipped"),
    [
        ({"dug": "no"}, {"ph", "kind"}),
        ({"dug": "no", "kind": "clay"}, {"ph"}),
        ({"dug": "yes", "depth": 2}, {"ph"}),
        ({"dug": "yes", "depth": 9}, set()),
        ({"dug": "yes"}, set()),
        ({"dug": None}, set()),
        ({"dug": {"not": "a level"}}, set()),
    ],
)
def test_only_known_answers_rule_a_parameter_out(values, skipped):
    assert skipped_inputs(CHAINED, values) == skipped


@pytest.mark.sqlite_only
def test_an_answer_warns_only_of_a_gap_that_the_form_would_ask_about(book):
    serve_wavy_model(book)
    book.publish(parameters=[PH | IF_DUG, KIND], context=[DUG])

    def warnings(**context):
        case = {"values": {"ph": None, "kind": "clay"} | context}
        return " ".join(book.admin.call("POST", "/answers", case)["warnings"])

    assert "unknown" not in warnings(dug="no")
    assert '"ph" is unknown' in warnings(dug="yes")
    assert '"ph" is unknown' in warnings()


@pytest.mark.sqlite_only
def test_the_ask_page_says_that_a_skipped_parameter_does_not_apply(site, book):
    serve_wavy_model(book)
    book.publish(parameters=[PH, KIND | {"relevant": "${ph} > 7"}])

    def page(ph):
        boxes = {"value:ph": ph, "value:kind": ""}
        return words(site.visitor("admin").submit("/books/soil/ask", boxes))

    assert "kind (does not apply)" in page("6")
    assert "kind (unknown)" in page("8")
