"""Reading expressions, and the check of a form's logic before it is published."""

import pytest

from taskbook.errors import Invalid, WrongState
from taskbook.services.books import books
from taskbook.services.editing import drafts
from taskbook.spec.expressions import BadExpression, parse, references, unparse
from tests.spec.test_filling import form, note, number, repeat


@pytest.mark.parametrize(
    "text",
    [
        "1 - (2 - 3) * -(4 + 0.00001) div 5 mod 6",
        '(${a b} or ${last-saved#c}) and . != "it\'s"',
        "${r}[position() = 2]/x + ../y + /data/g/z[. > 1] + current()/../w",
        "instance('a')/root/item[or = div]/and",
        "jr:choice-name(${a}, '${a}')",
    ],
)
def test_a_tree_is_written_as_it_was_read(text):
    assert unparse(parse(text)) == text


@pytest.mark.parametrize(
    "text",
    ["", "1 +", "(1", "a b", "1 == 1", "“a”", "//a", "f(1)/a", "9" * 400, "-" * 4000 + "1"],
    ids=lambda text: text[:8],
)
def test_what_is_no_expression_is_refused(text):
    with pytest.raises(BadExpression):
        parse(text)


def test_many_alternatives_are_not_too_deep():
    assert len(parse(" or ".join(["${a} = 1"] * 400))) == 800


def test_an_expression_says_what_it_names():
    found = references(parse("f(${a}, instance('x')/root/item[n = ${b}], pulldata('y', 1, 2, 3))"))

    assert (found.fields, found.lists, found.unknown_functions) == ({"a", "b"}, {"x", "y"}, {"f"})


def test_a_plain_book_has_no_logic():
    spec = form(number("a"), note("b", title="In ${"))

    assert (spec.has_logic, spec.trees, spec.logic_problems()) == (False, {}, [])


def nested(depth):
    return [{"key": f"g{at}", "group": f"g{at + 1}"} for at in range(depth)] + [
        {"key": f"g{depth}"}
    ]


@pytest.mark.parametrize(
    ("fields", "groups", "code"),
    [
        ([number("a", relevant="1 +")], [], "bad_expression"),
        ([number("a", constraint="${nobody} > 1")], [], "bad_expression"),
        ([number("a", default="../nobody")], [], "bad_expression"),
        ([number("a", prompt="Of ${nobody}")], [], "bad_expression"),
        ([number("a", triggers=[{"key": "nobody"}])], [], "bad_expression"),
        ([number("a", calculation="instance('none')/root/item")], [], "bad_expression"),
        ([number("a", calculation="if(1, 2)")], [], "bad_expression"),
        ([note("a", constraint="regex(., '[')")], [], "bad_expression"),
        ([note("a", constraint="regex(., '(?R)')")], [], "bad_expression"),
        ([number("a", calculation=". + 1")], [], "cycle"),
        ([number("a", calculation="/data/b"), number("b", relevant="${a} > 1")], [], "cycle"),
        ([number("a", group="g")], [{"key": "g", "relevant": "${a} > 1"}], "cycle"),
        ([number("a"), number("b", node="a")], [], "same_key"),
        ([number("a", group="g")], [], "no_group"),
        ([number("a", group="g")], [{"key": "g", "group": "g"}], "group_loop"),
        (
            [number("a", group="g"), repeat("r", number("b", group="g"))],
            [{"key": "g"}],
            "split_group",
        ),
        ([number("a", group="g0")], nested(25), "too_deep"),
    ],
)
def test_unsound_logic_is_a_problem(fields, groups, code):
    assert [problem.code for problem in form(*fields, groups=groups).logic_problems()] == [code]


@pytest.mark.sqlite_only
def test_unsound_logic_is_published_neither_first_nor_later(db):
    unsound = form(number("a", title="Height", relevant="${nobody} = 1"))
    about = {"slug": "plants", "title": "Plants"}

    with db.write() as tx:
        with pytest.raises(Invalid, match="Height"):
            books.create(tx, None, books.NewBook(**unsound.declared, **about))
        book = books.create(tx, None, books.NewBook(**form(number("a")).declared, **about))
        with pytest.raises(WrongState, match="Height"):
            drafts.publish_spec(tx, None, book, unsound)

        assert book.version == 1


def test_a_row_may_read_the_one_before_and_an_unknown_function_is_only_named():
    before = "${r}[position() = position(current()/..) - 1]/total"
    spec = form(
        repeat("r", number("n"), number("total", calculation=f"${{n}} + coalesce({before}, 0)")),
        note("hash", calculation="digest(/data/meta/instanceID, 'MD5')"),
    )

    assert spec.logic_problems() == []
    assert spec.unknown_functions == {"hash": ["digest"]}
