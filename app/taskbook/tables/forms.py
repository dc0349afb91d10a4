"""The files of a book's form, and those that come with its records."""

from sqlalchemy.orm import Mapped, mapped_column

from taskbook.messages import Message
from taskbook.tables.base import Base, BookId, RecordId


class FormFile(Base):
    """A list or a picture that some version's `Spec.attachments` names by its SHA-256."""

    __tablename__ = "form_files"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class StoredXForm(Base):
    """The XForm that ODK Collect is given for a version of a book. It never changes."""

    __tablename__ = "xforms"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    form_id: Mapped[str]
    form_version: Mapped[str]  # Versions of a book that ask the same questions may share one.
    xml: Mapped[bytes]


class FormImport(Base):
    """Marks a version of a book whose `StoredXForm` is one that an admin imported."""

    __tablename__ = "form_imports"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    limitations: Mapped[list[Message]]  # What Taskbook's own terminal cannot do of the form.


class RecordFile(Base):
    """A recording or a document, which its record's values name."""

    __tablename__ = "record_files"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]
