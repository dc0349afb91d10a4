"""Reads a posted form into a Pydantic model, and shows the form again if it is refused."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import wraps
from types import UnionType
from typing import (
    IO,
    Annotated,
    Any,
    NamedTuple,
    ParamSpec,
    Self,
    TypeVar,
    Union,
    get_args,
    get_origin,
)

from fastapi import Request, Response
from pydantic import BaseModel, BeforeValidator, ValidationError
from pydantic.fields import FieldInfo
from starlette.datastructures import FormData, UploadFile

from taskbook.errors import Invalid, InvalidValues, Problem, Refusal, printable, problems_in
from taskbook.sheets import limits
from taskbook.spec.fields.base import BadValue
from taskbook.spec.typed_numbers import read_number, read_whole_number

FormModel = TypeVar("FormModel", bound=BaseModel)
Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")
NumberReader = Callable[[str], float]

VALUE_PREFIX = "value:"
NUMBER_READERS: dict[Any, NumberReader] = {int: read_whole_number, float: read_number}


class Upload(NamedTuple):
    """A file that came with a form."""

    name: str
    data: bytes


@dataclass(frozen=True)
class Boxes:
    """Marks a `dict` that holds every box whose name starts with `prefix`, by the rest of it."""

    prefix: str


# The text in the boxes of a book's fields, by key, for `spec.book.parse_typed`.
TypedValues = Annotated[dict[str, str], Boxes(VALUE_PREFIX)]
# True if a button or a tick of this name was sent, whatever its value. Give it the default False.
Sent = Annotated[bool, BeforeValidator(lambda _: True)]
# Marks an optional value whose box may be left empty: `Annotated[date | None, EmptyIsNone]`.
EmptyIsNone = BeforeValidator(lambda text: text or None)
# Ticks come with one empty entry, so that a list is sent even when none is ticked.
Ticks = Annotated[list[Value], BeforeValidator(lambda texts: [text for text in texts if text])]


class NumberProblem(Problem):
    """A box holds no number, or an unclear one. The message quotes its text, and not its name."""

    def __str__(self) -> str:
        return self.message


class Form:
    """What a browser posted. It is empty, and false, for a GET."""

    def __init__(self, data: FormData | None = None) -> None:
        self._data = data or FormData()

    @classmethod
    def of_query(cls, request: Request) -> Self:
        """Return the boxes of a form that is sent in the address."""
        return cls(FormData(request.query_params))

    def __bool__(self) -> bool:
        return bool(self._data)

    def __contains__(self, name: str) -> bool:
        return name in self._data

    def read(self, model: type[FormModel], /, **given: Any) -> FormModel:
        """Return the form as a checked model, or raise `InvalidValues`.

        Each attribute is read from the box with its name or alias, unless it is `given`. A `list`
        takes every box of that name, an `Upload` takes a file, and `Boxes` takes a family of boxes.
        An `int` or a `float` is read by the rule in `spec.typed_numbers`.

        >>> class Case(BaseModel):
        ...     tags: list[int] = []
        ...     values: TypedValues
        >>> Form(FormData([("tags", "1"), ("tags", "2"), ("value:ph", "6,5")])).read(Case)
        Case(tags=[1, 2], values={'ph': '6,5'})
        """
        posted = {}
        readers = {}
        for attribute, field in model.model_fields.items():
            name = field.alias or attribute
            if name not in given and (value := self._value_for(name, field)) is not None:
                posted[name] = value
                if reader := _number_reader(field.annotation):
                    readers[name] = reader
        numbers, problems = self._read_numbers(readers)
        try:
            checked = model.model_validate(posted | numbers | given)
        except ValidationError as error:
            unread = {problem.key for problem in problems}
            problems += [problem for problem in problems_in(error) if problem.key not in unread]
        if problems:
            raise InvalidValues(problems)
        return checked

    def numbers(self, names: Iterable[str]) -> dict[str, float]:
        """Return the number in each of these boxes that is not empty, or raise `InvalidValues`."""
        numbers, problems = self._read_numbers(dict.fromkeys(names, read_number))
        if problems:
            raise InvalidValues(problems)
        return numbers

    def _read_numbers(
        self, readers: Mapping[str, NumberReader]
    ) -> tuple[dict[str, float], list[Problem]]:
        """Read each box with its reader. Return the numbers, and what is wrong with the rest."""
        numbers = {}
        problems: list[Problem] = []
        for name, read in readers.items():
            try:
                if text := self.text(name).strip():
                    numbers[name] = read(text)
            except BadValue as error:
                problems.append(NumberProblem(name, error.code, str(error)))
        return numbers, problems

    def _value_for(self, name: str, field: FieldInfo) -> object:
        """Return what the form holds for one attribute of a model, or None if it has nothing."""
        for mark in field.metadata:
            if isinstance(mark, Boxes):
                wants_files = Upload in get_args(field.annotation)
                return self._uploads(mark.prefix) if wants_files else self.boxes(mark.prefix)
        if field.annotation is Upload:
            return self.upload(name)
        if name not in self:
            return None
        return self.texts(name) if get_origin(field.annotation) is list else self.text(name)

    def text(self, name: str) -> str:
        """Return the text of one box, or "" if it was not sent."""
        value = self._data.get(name, "")
        return value if isinstance(value, str) else ""

    def texts(self, name: str) -> list[str]:
        """Return the text of every box with this name."""
        return [value for value in self._data.getlist(name) if isinstance(value, str)]

    def boxes(self, prefix: str = VALUE_PREFIX) -> dict[str, str]:
        """Return the text of each box whose name has this prefix, by the rest of its name.

        A multi-select's ticks share a name, after an empty box. Each gives a line.
        """
        sent: dict[str, list[str]] = {}
        for name, value in self._data.multi_items():
            if name.startswith(prefix):
                texts = sent.setdefault(name.removeprefix(prefix), [])
                texts.append(value if isinstance(value, str) else "")
        return {
            name: texts[-1] if texts[0] else "\n".join(texts[1:]) for name, texts in sent.items()
        }

    def has_file(self, name: str) -> bool:
        """Return True if a file was chosen. A browser sends a nameless one when none was."""
        file = self._data.get(name)
        return isinstance(file, UploadFile) and bool(file.filename)

    def upload(self, name: str = "file") -> Upload:
        """Return the chosen file, or refuse if there is none or it is too large."""
        file_name, file = self.stream(name)
        limits.check_size(file.seek(0, os.SEEK_END))
        file.seek(0)
        return Upload(file_name, file.read())

    def uploads(self, name: str) -> list[Upload]:
        """Return every file that was chosen in a box that takes several."""
        files = (file for file in self._data.getlist(name) if isinstance(file, UploadFile))
        return [
            Upload(printable(file.filename, 255), file.file.read())
            for file in files
            if file.filename
        ]

    def stream(self, name: str = "file") -> tuple[str, IO[bytes]]:
        """Return the chosen file's name and the file, still unread, or refuse if there is none."""
        file = self._data.get(name)
        if not isinstance(file, UploadFile) or not file.filename:
            raise Invalid("Choose a file first.")
        return printable(file.filename), file.file

    def _uploads(self, prefix: str) -> dict[str, Upload]:
        names = (name for name in self._data if name.startswith(prefix) and self.has_file(name))
        return {name.removeprefix(prefix): self.upload(name) for name in names}


def _number_reader(annotation: Any) -> NumberReader | None:
    """Return what reads a box for this type, if it is a number's, even an optional one."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return _number_reader(get_args(annotation)[0])
    return NUMBER_READERS.get(annotation)


def on_refusal(
    show_form: Callable[..., Response],
) -> Callable[[Callable[Arguments, Response]], Callable[Arguments, Response]]:
    """Make a route answer a refusal by showing its form again, with what was typed and why.

    `show_form` gets those of the route's arguments that it has names for. One must be `page`.
    """
    wanted = inspect.signature(show_form).parameters

    def decorate(route: Callable[Arguments, Response]) -> Callable[Arguments, Response]:
        @wraps(route)
        def run_or_show_form(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Response:
            try:
                return route(*args, **kwargs)
            except Refusal as refusal:
                shared: dict[str, Any] = {name: kwargs[name] for name in wanted if name in kwargs}
                shared["page"].refusal = refusal
                return show_form(**shared)

        return run_or_show_form

    return decorate
