"""What a form says of a record, on the device and when the server checks it later."""

from datetime import datetime, timedelta, timezone

import pytest

from taskbook.spec import Spec
from taskbook.spec.expressions import lists, paths
from taskbook.spec.filling import Circumstances, Filling

NOW = datetime(2026, 3, 4, 23, 30, tzinfo=timezone(timedelta(hours=-5)))
ON_DEVICE = Circumstances(now=NOW)


def form(*fields, **more):
    return Spec(parameters=[], context=list(fields), targets=[number("y", min=0, max=9)], **more)


def number(key, **logic):
    return {"key": key, "type": "number", **logic}


def note(key, **logic):
    return {"key": key, "type": "note", **logic}


def repeat(key, *fields, **logic):
    return {"key": key, "type": "repeat", "fields": list(fields), **logic}


def test_a_field_may_depend_on_one_below_it():
    spec = form(number("double", calculation="${n} * 2"), number("n"))

    assert Filling(spec, {"n": 4, "double": 1}).values() == {"double": 8, "n": 4}


def test_a_long_chain_of_calculations_is_worked_out():
    chain = [number(f"n{at}", calculation=f"${{n{at + 1}}} + 1") for at in range(600)]

    assert Filling(form(*chain, number("n600")), {"n600": 0}).nodes["n0"].value == 600


def test_an_answer_in_a_skipped_group_is_dropped_and_reads_as_blank():
    spec = form(
        {"key": "sick", "type": "boolean"},
        number("spots", group="signs", required=True),
        number("days", shown_if={"key": "sick", "levels": [True]}),
        number("total", calculation="coalesce(${spots}, -1)"),
        groups=[{"key": "signs", "relevant": "${sick} = 'yes'"}],
    )

    filling = Filling(spec, {"sick": False, "spots": 3, "days": 2})

    assert filling.values() == {"sick": False, "total": -1}
    assert not filling.nodes["spots"].is_required


def test_what_rests_on_the_clock_is_trusted_later_and_what_follows_from_it_is_checked():
    spec = form(
        {"key": "sown", "type": "date"},
        number("days", calculation="today() - ${sown}"),
        number("weeks", calculation="int(${days} div 7)"),
    )
    sent = {"sown": "2026-02-01", "days": 15, "weeks": 9}

    later = Filling(spec, sent)

    assert Filling(spec, sent, ON_DEVICE).nodes["days"].value == 31
    assert later.values() == {"sown": "2026-02-01", "days": 15, "weeks": 2}
    assert [node.is_calculated for node in later.walk()] == [False, False, True]


@pytest.mark.parametrize(
    "untold",
    ["digest('a', 'MD5')", "pulldata('absent', 'a', 'b', 'c')", "random()", "${last-saved#a}"],
)
def test_what_cannot_be_told_is_asked_unconstrained_and_kept(untold):
    logic = dict.fromkeys(["relevant", "constraint", "calculation", "required_if"], f"{untold} = 7")

    node = Filling(form(number("a", **logic)), {"a": 5}).nodes["a"]

    assert (node.relevance, node.is_required, node.meets_constraint) == (None, False, True)
    assert node.value == 5


def test_a_level_with_a_space_is_one_choice():
    spec = form(
        {"key": "signs", "type": "multi", "levels": ["leaf", "leaf spot"]},
        number("count", calculation="count-selected(${signs})"),
        number("spots", relevant="selected(${signs}, 'leaf spot')"),
        number("leaves", relevant="selected(${signs}, 'leaf')"),
    )

    values = Filling(spec, {"signs": ["leaf spot"], "spots": 2, "leaves": 3}).values()

    assert values == {"signs": ["leaf spot"], "count": 1, "spots": 2}


def test_a_trusted_truth_is_not_mistaken_for_text():
    spec = form(note("late", calculation="today() > 5"), number("n", relevant="not(${late})"))

    assert Filling(spec, {"late": "0", "n": 1}).values() == {"late": "0", "n": 1}


def test_once_and_chance_keep_their_first_values():
    spec = form(
        number("n"), number("first", calculation="once(${n})"), note("id", calculation="uuid()")
    )
    first = Filling(spec, {"n": 1}, ON_DEVICE).values()

    assert Filling(spec, first | {"n": 2}, ON_DEVICE).values() == first | {"n": 2}


def test_defaults_triggers_counts_and_prompts_are_worked_out_in_their_own_row():
    plant = repeat(
        "plant",
        number("height", prompt="Plant ${at} of ${n}", prompts={"es": "Planta ${at}"}),
        number("at", calculation="position(..)"),
        number("cut", triggers=[{"key": "height", "value": "${height} div 2"}]),
        count="${n}",
    )
    spec = form(number("n", default="${last-saved#n} + 1"), plant)
    values = {"n": 2, "plant": [{"height": 4}, {"height": 10}]}

    filling = Filling(spec, values, Circumstances(now=NOW, last_saved={"n": 6}, language="es"))
    height = filling.nodes["plant"].rows[1].nodes["height"]

    assert filling.nodes["n"].default == 7
    assert filling.nodes["plant"].count == 2
    assert height.prompt == "Planta 2"
    assert [(node.place, value) for node, value in filling.triggered_by(height)] == [
        (("plant", 1, "cut"), 5)
    ]


def test_a_lookup_in_a_long_list_reads_only_its_own_rows():
    rows = [{"name": f"p{at}", "farm": str(at // 3)} for at in range(50_000)]
    source = {"name": "plots", "filter": "farm = ${farm} and name != 'p7'"}
    spec = form(
        number("farm"),
        {"key": "plot", "type": "choice", "levels": [], "source": source},
        note("a", calculation="instance('plots')/root/item[name = ${plot}]/farm"),
        note("b", calculation="pulldata('plots', 'farm', 'name', ${plot})"),
    )

    filling = Filling(spec, {"farm": 2, "plot": "p8"}, Circumstances({"plots": rows}))
    plot = filling.nodes["plot"]

    assert filling.values() == {"farm": 2, "plot": "p8", "a": "2", "b": "2"}
    assert [row["name"] for row in plot.offered] == ["p6", "p8"]
    assert [plot.offers(key) for key in ("p6", "p7", "p9", "none")] == [True, False, False, False]
    assert paths.MOST_STEPS - filling.steps_left < 4 * lists.LONGEST_UNINDEXED


@pytest.mark.parametrize(
    ("pattern", "holds"),
    [(r"(a)\1", None), ("(?<=a)b", None), ("a++", None), (r"[\d*+]+", False), (r"\++", False)],
)
def test_the_server_enforces_only_the_patterns_that_a_terminal_runs(pattern, holds):
    expression = f"regex(., '{pattern}')"
    filling = Filling(form(note("text", constraint=expression)), {"text": "z"})

    assert filling.nodes["text"].holds(expression) is holds


@pytest.mark.parametrize(
    "costly",
    [
        "regex(${text}, '(a|aa)+b?c')",
        "regex(${text}, '((a{999}){999}){999}')",
        "count(${row}[count(${row}[count(${row}[true()]) > 0]) > 0]) = 0",
        "join(join(${text}, ${row}), ${row}) = ''",
    ],
)
def test_a_costly_expression_is_given_up(costly):
    spec = form(note("text", constraint=costly), repeat("row", number("n")))
    filling = Filling(spec, {"text": "a" * 80 + "!c", "row": [{}] * 200})
    filling.steps_left = 20_000
    filling.seconds_for_patterns = 0.02

    assert filling.nodes["text"].holds(costly) is None
