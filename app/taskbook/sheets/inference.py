"""Proposes a book for a table: a kind and a role for each column, and then its fields."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ValidationError

from taskbook.errors import Invalid, printable, problems_in
from taskbook.messages import Message
from taskbook.messages.sheets import REASONS, ColumnsNotInputs, PhotosNotRead, Reason
from taskbook.sheets import guesses, new_fields, own_export, prices
from taskbook.sheets.new_fields import FIELD_CLASSES, TARGET_CLASSES
from taskbook.sheets.reading import Reading
from taskbook.sheets.table import SheetColumn, Table
from taskbook.spec import Field, FieldRole, Spec
from taskbook.spec.book import MAX_PARAMETERS
from taskbook.spec.text import folded

COLUMN_LIST_CHARACTERS = 300
ROWS_TO_TELL_A_CONSTANT = 3

_TITLES = {
    "number": "Number",
    "choice": "Levels",
    "multi": "Several levels",
    "boolean": "Yes or no",
    "time": "Time of day",
    "date": "Date",
    "note": "Free text",
    "point": "GPS point",
}
ONLY_FROM_FORMS = ("notice", "repeat")
# What a column of a new book can be read as: any other kind of field, or nothing.
KIND_TITLES = {
    kind: _TITLES.get(kind, kind.capitalize())
    for kind in (*_TITLES, *FIELD_CLASSES)
    if kind not in ONLY_FROM_FORMS
} | {"skip": "Leave out"}


def _known_kind(kind: str) -> str:
    if kind not in (*KIND_TITLES, *ONLY_FROM_FORMS):
        raise ValueError(f"A column's kind is one of: {', '.join(KIND_TITLES)}")
    return kind


ColumnKind = Annotated[str, AfterValidator(_known_kind)]


class ColumnChoices(BaseModel):
    """What the user has said of a file's columns, by their names. The rest is guessed."""

    kinds: dict[str, ColumnKind] = {}
    roles: dict[str, Literal["input", "context"]] = {}
    orders: dict[str, list[str]] = {}  # A choice's levels, least first. Empty if not ordered.
    fields: dict[str, str] = {}  # The key of a book's field, for a column with another name.


@dataclass(frozen=True)
class ProposedColumn:
    """What a new book makes of a column. One that is left out counts as context."""

    kind: ColumnKind
    role: FieldRole
    reason: Reason | None = None  # Why its numbers or words are not an input.


@dataclass(frozen=True)
class ProposedBook:
    """A spec for a table, with each column's kind and role by name, and what was assumed."""

    spec: Spec
    kinds: dict[str, ColumnKind]
    roles: dict[str, FieldRole]
    messages: list[Message]


def target_names(
    table: Table, wanted: Iterable[str], chosen: ColumnChoices | None = None
) -> list[str]:
    """Return the names of the `wanted` columns as the table spells them, or guess if none is."""
    names = [_column_named(table, name).name for name in wanted]
    return names or _guess_targets(table, _as_spelt(table, chosen or ColumnChoices()))


def _as_spelt(table: Table, chosen: ColumnChoices) -> ColumnChoices:
    """Return the choices by the table's own spelling of each name, or refuse an unknown one."""
    respelt = {
        matter: {_column_named(table, name).name: said for name, said in by_name.items()}
        for matter, by_name in chosen
    }
    return chosen.model_copy(update=respelt)


def _column_named(table: Table, name: str) -> SheetColumn:
    if column := table.column(name):
        return column
    listed = printable(", ".join(column.name for column in table.columns), COLUMN_LIST_CHARACTERS)
    raise Invalid(f'There is no column "{printable(name)}". The columns are: {listed}.')


def _guess_targets(table: Table, chosen: ColumnChoices) -> list[str]:
    """Return an export's targets, or a range's middle, or the last column that could be one."""
    by_name = {column.name: column for column in table.columns}
    names = list(by_name)
    added = own_export.added_columns(table)
    exported = [
        column.name
        for column in table.columns
        if {f"{column.name} (source)", f"{column.name} (labels)"} & added.keys()
    ]
    if exported:
        return [name for name in exported if _can_be_learnt(by_name[name])] or exported
    if likely := [name for name in names if folded(name) == "likely"]:
        return likely
    guessed = guesses.guess(table, chosen=chosen.kinds, ranges_of=names)
    possible = [
        name
        for name in reversed(names)
        if guessed[name].kind in TARGET_CLASSES and name not in chosen.roles
    ]
    varied = next((name for name in possible if not _is_constant(by_name[name])), None)
    return [varied] if varied else possible[:1]


def _can_be_learnt(column: SheetColumn) -> bool:
    return bool(column.plain_numbers) or len(set(column.distinct.values()) - {""}) > 1


def _is_constant(column: SheetColumn) -> bool:
    texts = map(folded, filter(None, column.distinct.values()))
    first = next(texts, None)
    if any(text != first for text in texts):
        return False
    return sum(bool(column.distinct[cell]) for cell in column.cells) >= ROWS_TO_TELL_A_CONSTANT


def guess_columns(
    table: Table, targets: Collection[str] = (), chosen: ColumnChoices | None = None
) -> dict[str, ProposedColumn]:
    """Return each column's kind and role, by name. No cell can make this fail, unlike `propose`."""
    chosen = _as_spelt(table, chosen or ColumnChoices())
    # Only levels can be put in order.
    kinds = {name: "choice" for name, order in chosen.orders.items() if order} | chosen.kinds
    proposed = {}
    for name, guess in guesses.guess(table, targets, kinds).items():
        wanted = chosen.roles.get(name)
        if name in targets:
            proposed[name] = ProposedColumn(guess.kind, FieldRole.TARGET)
        elif wanted == "input" and guess.kind != "skip":
            proposed[name] = ProposedColumn(kinds.get(name, guess.as_input), FieldRole.INPUT)
        elif wanted is None and _is_input_unasked(table, name, guess.kind):
            proposed[name] = ProposedColumn(guess.kind, FieldRole.INPUT)
        else:
            proposed[name] = ProposedColumn(guess.kind, FieldRole.CONTEXT, guess.reason)
    if all(column.role is not FieldRole.INPUT for column in proposed.values()):
        undecided = (column for column in table.columns if column.name not in kinds | chosen.roles)
        notes = (column for column in undecided if proposed[column.name].kind == "note")
        if names := prices.column_of_names(targets, notes):
            proposed[names] = ProposedColumn("choice", FieldRole.INPUT)
    return proposed


def _is_input_unasked(table: Table, name: str, kind: ColumnKind) -> bool:
    return new_fields.is_usually_an_input(kind) or (
        kind == "photo" and table.has_pictures_for(name)
    )


def propose(
    table: Table,
    targets: list[str],
    chosen: ColumnChoices,
    series: str = "",
) -> ProposedBook:
    """Return a book that takes every row of the table, or say why there is none.

    `chosen` overrides the guesses. A `series` column brings a target for its later readings.
    """
    if table.header_question:
        raise table.header_question
    chosen = _as_spelt(table, chosen)
    if series:
        chosen.kinds.setdefault(series, "number")
    proposed = guess_columns(table, targets, chosen)
    _check_pictures(table, proposed)
    is_exported = own_export.is_ours(table)
    messages = _why_not_inputs(proposed)
    by_role: dict[FieldRole, list[Field]] = {role: [] for role in FieldRole}
    try:
        for column in table.columns:
            name = column.name
            kind, role = proposed[name].kind, proposed[name].role
            _check_role(name, kind, role)
            if kind != "skip":
                reading = Reading(table, column, name, role is FieldRole.TARGET, is_exported)
                order = chosen.orders.get(name) if kind == "choice" else None
                by_role[role].append(new_fields.make(reading, kind, order, messages))
        spec = _dated_by_first(_spec(by_role, series), proposed)
    except ValidationError as error:
        raise Invalid(f"No book can be made of this table. {problems_in(error)[0]}") from None
    kinds = {name: column.kind for name, column in proposed.items()}
    roles = {name: column.role for name, column in proposed.items()}
    return ProposedBook(spec, kinds, roles, messages)


def _check_pictures(table: Table, proposed: Mapping[str, ProposedColumn]) -> None:
    """Refuse pictures that have no answers, and names of photos that are all there is to read."""
    if all(map(table.has_pictures_for, proposed)):
        raise Invalid(
            "A new book needs the answer for some of its pictures. Sort them into a folder for "
            "each answer, or add a sheet with a column of their names and a column of answers."
        )
    if any(column.role is FieldRole.INPUT for column in proposed.values()):
        return
    for name, column in proposed.items():
        if column.kind == "photo" and not table.has_pictures_for(name):
            raise Invalid(str(PhotosNotRead(column=name)))


def _why_not_inputs(proposed: Mapping[str, ProposedColumn]) -> list[Message]:
    return [
        ColumnsNotInputs(columns=names, reason=reason)
        for reason in REASONS
        if (names := [name for name, column in proposed.items() if column.reason == reason])
    ]


def _check_role(name: str, kind: ColumnKind, role: FieldRole) -> None:
    if role is FieldRole.TARGET and kind not in TARGET_CLASSES:
        raise Invalid(f'The target "{name}" must hold numbers or levels.')
    if role is FieldRole.INPUT and not new_fields.can_be_an_input(kind):
        title = KIND_TITLES[kind]
        raise Invalid(f'"{name}" cannot be an input, as a model cannot read its kind ({title}).')


def _spec(by_role: Mapping[FieldRole, list[Field]], series: str) -> Spec:
    parameters = by_role[FieldRole.INPUT]
    targets = [*new_fields.later_readings(parameters, series), *by_role[FieldRole.TARGET]]
    if not parameters or not targets:
        raise Invalid(
            "A book needs a target, and another column of numbers or levels. Add one, "
            "have a column of names read as levels (--column NAME=choice), "
            "or have the model read a date or a note (--input NAME)."
        )
    if len(parameters) > MAX_PARAMETERS:
        raise Invalid(
            f"The table has {len(parameters):,} inputs, and a model can read {MAX_PARAMETERS}. "
            "Leave some columns out, or keep them only for people."
        )
    return Spec.model_validate(
        {"parameters": parameters, "targets": targets, "context": by_role[FieldRole.CONTEXT]}
    )


def _dated_by_first(spec: Spec, proposed: Mapping[str, ProposedColumn]) -> Spec:
    """Keep the table's first date as that of its records, though a later one is a parameter."""
    first = next((name for name, column in proposed.items() if column.kind == "date"), None)
    if spec.date_field is None or spec.date_field.key == first:
        return spec
    return Spec(**spec.declared | {"order": [name for name in proposed if name in spec.entered]})


def describe_as(field: Field, role: FieldRole) -> str:
    """Say what values a field takes, and whether the model leaves it out."""
    if role is FieldRole.CONTEXT:
        return f"{field.describe()}, not an input"
    return field.describe()


def skipped_columns(kinds: Mapping[str, ColumnKind]) -> list[str]:
    return [name for name, kind in kinds.items() if kind == "skip"]


def series_columns(kinds: Mapping[str, ColumnKind]) -> list[str] | None:
    """Return the columns that could be forecast over time, or None if none holds dates."""
    if "date" not in kinds.values():
        return None
    return [name for name, kind in kinds.items() if kind == "number"]
