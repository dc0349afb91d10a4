"""What a book's imported form lacks, and what Taskbook's own terminal cannot do of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.forms.reading import attachments
from taskbook.messages import Message
from taskbook.messages.forms import Detail
from taskbook.tables import Book, FormImport, StoredXForm


@dataclass(frozen=True)
class Standing:
    """How one version of a book stands with its form."""

    version: int
    attachments: Mapping[str, str]
    limitations: Sequence[Message]  # Those of the form itself, whatever files it has.

    @property
    def missing(self) -> list[str]:
        return [name for name, digest in self.attachments.items() if not digest]

    @property
    def unsupported(self) -> list[Message]:
        return [*attachments.missing(self.attachments), *self.limitations]

    @property
    def obstacles(self) -> list[Message]:
        """What makes entry on Taskbook's terminal differ from that in Collect."""
        return [message for message in self.unsupported if not isinstance(message, Detail)]

    @property
    def details(self) -> list[Message]:
        return [message for message in self.unsupported if isinstance(message, Detail)]


def last_import(tx: Session, book: Book) -> FormImport | None:
    imports = select(FormImport).filter_by(book_id=book.id)
    return tx.scalar(imports.order_by(FormImport.version.desc()).limit(1))


def xform_of(tx: Session, imported: FormImport) -> StoredXForm:
    return tx.get_one(StoredXForm, (imported.book_id, imported.version))


def of_book(tx: Session, book: Book) -> Standing:
    imported = last_import(tx, book)
    return Standing(book.version, book.spec.attachments, imported.limitations if imported else [])
