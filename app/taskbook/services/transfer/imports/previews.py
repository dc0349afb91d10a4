"""What a user checks before confirming an upload. It is stored, so its shape is a format."""

from itertools import islice

from pydantic import BaseModel

from taskbook.errors import printable
from taskbook.messages import AnyMessage
from taskbook.services.transfer.imports import contents
from taskbook.services.transfer.imports.choices import Choices, with_remembered
from taskbook.services.transfer.imports.planning import new_book_targets
from taskbook.services.transfer.imports.plans import Plan
from taskbook.services.transfer.imports.summaries import Summary
from taskbook.sheets import inference, new_fields, rows
from taskbook.sheets.decoding import CodePageSample
from taskbook.sheets.inference import ColumnKind
from taskbook.sheets.odk import submissions
from taskbook.sheets.table import SheetColumn, Table
from taskbook.spec import Field, FieldRole, Spec
from taskbook.tables import Book, Contents

EXAMPLES = 4
LONGEST_EXAMPLE = 30
LEFT_OUT_LISTED = 200


class ColumnPreview(BaseModel):
    name: str
    examples: list[str]
    kind: ColumnKind | None  # None if the book has no field for it, and the user must choose.
    role: FieldRole = FieldRole.CONTEXT
    field: str | None = None  # The key of the field that reads it.
    is_fixed: bool = False  # It is part of a range or of our export, so there is nothing to choose.
    can_be_input: bool = False
    levels: list[str] = []  # In their order, if it is a choice.
    is_ordered: bool = False
    read_as: str = ""  # How its field describes itself. Empty if the column is not read.


class Preview(BaseModel):
    """A file's columns, and either what importing it would change or why it cannot be imported."""

    rows: int = 0
    columns: list[ColumnPreview] = []
    sheets: list[str] = []
    header_row: int | None = None
    problem: AnyMessage | None = None
    doubt: AnyMessage | None = None  # Why the user must say whether the file is a copy.
    code_pages: list[CodePageSample] = []  # To choose among, if the file is not Unicode.
    notes: list[AnyMessage] = []  # On how it was read. A summary has them too.
    n: int | None = None
    only_facts: bool = False
    summary: Summary | None = None
    keepable_rows: list[int] = []  # Those left out that the user may call data.
    pictures_read: tuple[int, int] | None = None  # So many of so many, while they are decoded.

    @property
    def kinds(self) -> dict[str, ColumnKind]:
        """Each column's kind, by name."""
        return {column.name: column.kind for column in self.columns if column.kind}


def of_new_book(table: Table, choices: Choices) -> Preview:
    """Return as much as can be shown with no plan, so that a refused file's choices can change."""
    targets = new_book_targets(table, choices)
    guessed = inference.guess_columns(table, targets, choices.of_columns)
    columns = [
        ColumnPreview(
            name=column.name,
            examples=_examples(column),
            kind=guessed[column.name].kind,
            role=guessed[column.name].role,
        )
        for column in table.columns
    ]
    return _of_table(table, columns)


def of_book(table: Table, choices: Choices, book: Book, spec: Spec) -> Preview:
    """Like `of_new_book`, for a book whose fields have been those of `spec`."""
    choices, _ = with_remembered(choices, table, book, spec)
    return _of_table(table, _columns(table, spec, choices))


def of_plan(table: Table, plan: Plan) -> Preview:
    """Return how a plan reads a table."""
    preview = _of_table(table, columns_of(table, plan))
    preview.n = plan.spec.n
    preview.notes = plan.notes
    preview.only_facts = plan.contents is Contents.RESULTS
    preview.keepable_rows = [left.row for left in table.left_out[:LEFT_OUT_LISTED]]
    return preview


def add_summary(preview: Preview, summary: Summary) -> None:
    preview.summary = summary.model_copy(update={"left_out": summary.left_out[:LEFT_OUT_LISTED]})


def columns_of(table: Table, plan: Plan) -> list[ColumnPreview]:
    """Return what a plan makes of each column of its table."""
    columns = _columns(table, plan.rows.spec, plan.choices)
    for column in columns:
        if column.name == plan.reference_column:
            column.kind = "reference"
        column.kind = column.kind or "skip"
    return columns


def _of_table(table: Table, columns: list[ColumnPreview]) -> Preview:
    return Preview(
        rows=len(table.rows),
        columns=columns,
        sheets=list(table.sheets),
        header_row=table.header_row,
    )


def _columns(table: Table, spec: Spec, choices: Choices) -> list[ColumnPreview]:
    if export := submissions.recognise(table, spec, choices):
        # A level's or a coordinate's column is read with the first of its question.
        firsts = {key: question.columns[0] for key, question in export.questions.items()}
        matched = {key: firsts[key] for key in firsts if spec.entered[key].holds_a_value}
        matched |= export.targets
        unread = {column.name for column in export.unknown}
    else:
        matched = rows.match(table, spec.fields, choices)
        unread = {column.name for column in contents.unread_columns(table, spec, matched)}
    fields = {matched[field.key].name: field for field in spec.fields if field.key in matched}
    columns = []
    for column in table.columns:
        name, chosen = column.name, choices.kinds.get(column.name)
        preview = ColumnPreview(name=name, examples=_examples(column), kind=None)
        if name in fields and chosen != "skip":
            _describe(preview, fields[name], spec)
        elif name in fields or name in unread:
            preview.kind = chosen if chosen in ("skip", "reference") else None
        else:
            preview.kind, preview.is_fixed = "skip", True
        columns.append(preview)
    return columns


def _describe(preview: ColumnPreview, field: Field, spec: Spec) -> None:
    preview.kind = field.type
    preview.role = spec.roles[field.key]
    preview.field = field.key
    preview.can_be_input = new_fields.can_be_an_input(field.type)
    preview.levels = [level for level in field.options if isinstance(level, str)]
    preview.is_ordered = getattr(field, "is_ordered", False)
    preview.read_as = inference.describe_as(field, preview.role)


def _examples(column: SheetColumn) -> list[str]:
    filled = filter(None, column.distinct.values())
    return [printable(text, LONGEST_EXAMPLE) for text in islice(filled, EXAMPLES)]
