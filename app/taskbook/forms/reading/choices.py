"""A question's levels, and the lists that they and the form's expressions come from."""

import re
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import Element

from taskbook.forms import lists
from taskbook.forms.reading.document import XForm, attachment_at
from taskbook.forms.reading.logic import LAST_SAVED, Logic
from taskbook.forms.reading.nodes import Node
from taskbook.forms.reading.texts import ShowOutput, Texts, Wording, shortened
from taskbook.spec.expressions import BadExpression, parse, unparse
from taskbook.spec.levels import MAX_LEVELS, Source
from taskbook.spec.text import single_spaced

ITEMSETS = "itemsets"
LONGEST_LEVEL_TITLE = 2000
SEARCH = re.compile(r"search\(.*\)")
TRANSLATED_COLUMN = re.compile(r"\s*jr:itext\(\s*([\w.-]+)\s*\)\s*")
SEARCH_TESTS = {"contains": "contains", "startswith": "starts-with", "endswith": "ends-with"}

Declared = dict[str, Any]


def list_names(form: XForm) -> dict[str, str]:
    """Return the name under which each instance that lies outside the form is read, by its id."""
    sources = {name: instance.get("src", "") for name, instance in form.instances.items()}
    return {
        name: source if source == LAST_SAVED else lists.stem(attachment_at(source))
        for name, source in sources.items()
        if source == LAST_SAVED or attachment_at(source)
    }


class Choices:
    """Reads the choices of one form."""

    def __init__(self, form: XForm, texts: Texts, logic: Logic) -> None:
        self._form = form
        self._texts = texts
        self._logic = logic

    @cached_property
    def _inline(self) -> dict[str, list[lists.Row]]:
        return {
            name: [
                {cell.tag: (cell.text or "").strip() for cell in item}
                for item in instance.findall("*/*")
            ]
            for name, instance in self._form.instances.items()
            if not instance.get("src")
        }

    def lists_read(self) -> dict[str, list[lists.Row]]:
        """Return the lists inside the form that its filters and expressions read."""
        return {
            name: list(map(self._labelled, rows))
            for name, rows in self._inline.items()
            if name in self._logic.lists_read
        }

    def list_files(self) -> list[str]:
        """Return the names of the lists that the form must be given."""
        sources = (instance.get("src", "") for instance in self._form.instances.values())
        declared = list(filter(None, map(attachment_at, sources)))
        undeclared = self._logic.lists_read - set(self._inline) - set(map(lists.stem, declared))
        return [*declared, *(f"{name}.csv" for name in sorted(undeclared))]

    def _labelled(self, row: lists.Row) -> lists.Row:
        if "itextId" not in row:
            return row
        cells = {column: text for column, text in row.items() if column != "itextId"}
        return cells | {"label": self._texts.by_id(row["itextId"], lambda _: "…").text}

    def of(self, node: Node, control: Element, show: ShowOutput) -> Declared:
        """Return a question's `levels` and `source`, or raise `BadExpression`."""
        itemset = control.find("itemset")
        if control.tag == "trigger":
            return {"levels": [{"key": "OK"}]}
        if query := control.get("query"):
            return self._of_query(query, node)
        if search := SEARCH.search(node.appearance):
            return self._of_search(search[0], node, control)
        if itemset is not None:
            return self._of_itemset(itemset, node, show)
        levels = [
            _level(
                item.findtext("value", ""),
                self._texts.of(item.find("label"), show),
                self._texts.picture_of(item.find("label")),
            )
            for item in control.iter("item")
        ]
        if not 0 < len(levels := _distinct(levels)) <= MAX_LEVELS:
            raise BadExpression(f"There are {len(levels):,} of them.")
        return {"levels": levels}

    def _of_itemset(self, itemset: Element, node: Node, show: ShowOutput) -> Declared:
        name, tests = self._list_and_tests(itemset.get("nodeset", ""), node)
        key_column, title_column = (
            next((part.get("ref", tag).strip() for part in itemset.findall(tag)), tag)
            for tag in ("value", "label")
        )
        translated = TRANSLATED_COLUMN.fullmatch(title_column)
        levels = _distinct(
            [
                _level(
                    row.get(key_column, ""),
                    self._texts.by_id(row.get(translated[1], ""), show),
                    self._texts.picture_by_id(row.get(translated[1], "")),
                )
                if translated
                else _level(row.get(key_column, ""), Wording.plain(row.get(title_column, "")))
                for row in self._inline.get(name, [])
            ]
        )
        if len(levels) > MAX_LEVELS:
            levels = []
        if levels and not tests:
            return {"levels": levels}
        columns = {
            "key_column": key_column,
            "title_column": "label" if translated else title_column,
        }
        return {"levels": levels, "source": self._source(name, tests) | columns}

    def _of_query(self, query: str, node: Node) -> Declared:
        """Read `select_one_external`, whose lists all share one file."""
        name, tests = self._list_and_tests(query, node)
        in_list = parse(f"list_name = {unparse(name)}")
        return {"levels": [], "source": self._source(ITEMSETS, [in_list, *tests])}

    def _of_search(self, search: str, node: Node, control: Element) -> Declared:
        """Read the old appearance `search()`, whose one item names a file's columns."""
        items = control.findall("item")
        name, *arguments = self._logic.keyed(parse(search), node)[2:] or [None]
        if isinstance(name, str):
            self._logic.lists_read.add(name.removesuffix(".csv"))  # Collect needs it in any case.
        if len(items) != 1 or not isinstance(name, str) or len(arguments) not in (0, 3, 5):
            raise BadExpression("Its search() has choices of its own, or is not a plain one.")
        how, *pairs = arguments or ["matches"]
        tests: list[Any] = []
        for column, value in zip(pairs[::2], pairs[1::2], strict=True):
            cell = parse(str(column))
            function = None if tests else SEARCH_TESTS.get(str(how))
            tests.append(["call", function, cell, value] if function else ["ops", cell, "=", value])
        title_columns = self._texts.of(items[0].find("label"), str).text
        columns = {
            "key_column": items[0].findtext("value", "").strip(),
            "title_column": title_columns.partition(",")[0],
        }
        return {"levels": [], "source": self._source(name.removesuffix(".csv"), tests) | columns}

    def _list_and_tests(self, nodeset: str, node: Node) -> tuple[str, list[Any]]:
        """Return the list that an expression picks rows of, and the tests that they must pass."""
        tree: Any = parse(nodeset)
        match tree:
            case ["call", "randomize", rows, *_]:
                tree = rows
        match self._logic.keyed(tree, node):
            case ["path", "list", name, [*_, [_, *tests]]]:
                return name, [test for test in tests if test != ["call", "true"]]
        raise BadExpression("They are the answers in a repeat.")

    def _source(self, name: str, tests: list[Any]) -> Declared:
        joined = [part for test in tests for part in ("and", test)][1:]
        tree = ["ops", *joined] if len(tests) > 1 else next(iter(tests), None)
        row_filter = "" if tree is None else self._logic.written(tree)
        self._logic.lists_read.add(name)
        return Source(name=name, filter=row_filter).model_dump()


def _level(key: str, wording: Wording, picture: str = "") -> Declared:
    titles = wording.map(lambda text: shortened(single_spaced(text), LONGEST_LEVEL_TITLE))
    return {"key": key.strip(), "picture": picture, **titles.declared("title")}


def _distinct(levels: list[Declared]) -> list[Declared]:
    """Keep the first level with each key. A cascade may list one under several parents."""
    by_key: dict[str, Declared] = {}
    for level in levels:
        if level["key"]:
            by_key.setdefault(level["key"], level)
    return list(by_key.values())
