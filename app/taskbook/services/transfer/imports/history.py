"""Finding imports, past and under way, for the pages that show them."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskbook.errors import NotFound
from taskbook.messages.imports import ImportUndone
from taskbook.methods import accumulation
from taskbook.services.books import access, importing
from taskbook.services.books.access import Right, Visit
from taskbook.services.transfer.imports import loading, undoing, uploads
from taskbook.services.transfer.imports.choices import Choices, Reading, join_list
from taskbook.services.transfer.imports.previews import ColumnPreview, Preview
from taskbook.sheets import inference
from taskbook.tables import Book, CellConflict, Import, Job, Role, User

LISTED = 100
FIELD_PREFIX = "field:"


@dataclass(frozen=True)
class ImportView:
    """One import, with what its user may still choose while it is previewed."""

    stored: Import
    visit: Visit | None  # None until a new book has been made of the file.
    preview: Preview
    choices: Choices | None  # None if the file came from the command line.
    open_conflicts: int
    job: Job | None  # The one that is at work on it.

    @property
    def is_under_way(self) -> bool:
        return self.stored.status in (*loading.UNDER_WAY, *importing.HALF_DONE)

    @property
    def undone(self) -> ImportUndone | None:
        return undoing.outcome_of(self.stored)

    @property
    def k_dense(self) -> int | None:
        """The records that a full model of the previewed book needs."""
        return accumulation.k_dense(self.preview.n) if self.preview.n else None

    @property
    def series_columns(self) -> list[str] | None:
        """The columns that could be forecast over time, or None if the file has no dates."""
        return inference.series_columns(self.preview.kinds)

    @property
    def remembered_gaps(self) -> Sequence[str] | None:
        return Reading.of(self.visit.book if self.visit else None).hints.missing

    def use_of(self, column: ColumnPreview) -> str:
        """Return which of the `uses` a column has now, or "" if the user must choose."""
        return FIELD_PREFIX + column.field if self.visit and column.field else column.kind or ""

    def uses(self, column: ColumnPreview) -> dict[str, str]:
        """Return what the user may have a column read as, each with its title."""
        if self.visit is None:
            return {str(kind): title for kind, title in inference.KIND_TITLES.items()}
        spec = self.visit.book.spec
        taken = {other.field for other in self.preview.columns if other is not column}
        uses = {} if column.kind else {"": "Choose"}
        if column.field:
            uses[FIELD_PREFIX + column.field] = column.field  # It may be retired.
        uses |= {
            FIELD_PREFIX + field.key: field.name for field in spec.fields if field.key not in taken
        }
        if spec.reference_field is None or self.use_of(column) == "reference":
            uses["reference"] = "The record's reference"
        return uses | {"skip": "Leave out"}

    @staticmethod
    def as_list(items: Sequence[str] | None) -> str:
        """Return the text of a box that holds a list."""
        return join_list(items or [])


def view(tx: Session, user: User, import_id: int) -> ImportView:
    """Return an import to an admin of its book or, while it has no book, of the server."""
    stored = tx.get(Import, import_id)
    if stored is None or (stored.book_id is None and user.role is not Role.ADMIN):
        raise NotFound("There is no such import, or you have no part in it.")
    visit = None
    if stored.book_id:
        visit = access.visit(tx, user, tx.get_one(Book, stored.book_id).slug, Right.MANAGE)
    choices = Choices.model_validate(stored.choices) if stored.choices else None
    preview = Preview.model_validate(stored.preview or {})
    conflicts = select(func.count()).where(CellConflict.import_id == import_id)
    job = tx.get(Job, (importing.ENDING_JOB, import_id)) or tx.get(Job, (uploads.JOB, import_id))
    return ImportView(stored, visit, preview, choices, tx.execute(conflicts).scalar_one(), job)


def of_book(tx: Session, book: Book) -> Sequence[Import]:
    """Return a book's latest imports, newest first."""
    newest_first = select(Import).filter_by(book_id=book.id).order_by(Import.id.desc())
    return tx.scalars(newest_first.limit(LISTED)).all()
