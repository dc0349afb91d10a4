"""Works out the spec that a form would give a book. Nothing is stored."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.errors import Invalid, printable
from taskbook.forms.reading import attachments, form, succession, workbooks
from taskbook.forms.reading.design import Design
from taskbook.forms.reading.document import XForm
from taskbook.forms.reading.nodes import NodeTree
from taskbook.messages import Message
from taskbook.services.books import books, form_files
from taskbook.services.transfer.form_imports import standing
from taskbook.services.transfer.form_imports.packs import Pack
from taskbook.tables import Book, FormImport, SpecVersion, StoredXForm


@dataclass(frozen=True)
class Served:
    """An XForm as Collect is to be given it."""

    form_id: str
    form_version: str
    xml: bytes


@dataclass
class Proposal:
    """What a book would become. The admin's picks are still to be applied to `design`."""

    follows: int  # The book's version that this was worked out from, or 0 for a new book.
    design: Design
    title: str = ""
    # None if Collect's form is not the imported one any more, and is to stay so.
    served: Served | None = None
    is_new_form: bool = False
    limitations: Sequence[Message] = ()
    files: list[bytes] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # pyxform's.
    # Why it seems to be the wrong form for the book, if it does.
    doubt: str = ""


def propose(db: Database, slug: str | None, pack: Pack) -> Proposal:
    """Return what a pack would make of the book with this slug, or of a new one.

    A book that exists may be given only attachments.
    """
    with db.read() as tx:
        book = books.find(tx, slug) if slug else None
        imported = standing.last_import(tx, book) if book else None
        last = standing.xform_of(tx, imported) if imported else None
    if book and pack.form is None and pack.files:
        proposal, files = _as_it_is(book, imported, last), pack.files
    else:
        converted = _converted(pack, last)
        files = converted.files | pack.files
        xform = XForm.parse(converted.xml)
        with db.read() as tx:
            served = _served(tx, book, xform)
        if book and last and last.xml == served.xml:
            proposal = _as_it_is(book, imported, last)
        else:
            proposal = _of_new_form(db, book, last, xform, served)
            proposal.warnings = converted.warnings

    def read_stored(digest: str) -> bytes | None:
        with db.read() as tx:
            return form_files.read(tx, book, digest) if book else None

    proposal.files = attachments.attach(proposal.design, files, read_stored)
    if book and book.draft:
        proposal.design.notes.append("The designer's saved draft does not get these changes.")
    return proposal


def _as_it_is(book: Book, imported: FormImport | None, last: StoredXForm | None) -> Proposal:
    """Return a proposal that keeps the book's form, with whatever the designer made of it."""
    proposal = Proposal(book.version, Design.of(book.spec))
    if imported and last:
        proposal.limitations = imported.limitations
        if imported.version == book.version:
            proposal.served = Served(last.form_id, last.form_version, last.xml)
    return proposal


def _of_new_form(
    db: Database, book: Book | None, last: StoredXForm | None, xform: XForm, served: Served
) -> Proposal:
    design, limitations = form.read(xform)
    proposal = Proposal(
        follows=book.version if book else 0,
        design=design,
        title=xform.title or xform.id,
        served=served,
        is_new_form=True,
        limitations=limitations,
    )
    if book is None:
        return proposal
    versions = select(SpecVersion.spec).filter_by(book_id=book.id)
    with db.read() as tx:
        specs = tx.scalars(versions.order_by(SpecVersion.version.desc())).all()
    succession.follow(design, specs, NodeTree(XForm.parse(last.xml)).by_path if last else None)
    if last is None or last.form_id != xform.id:
        proposal.doubt = _doubt(book, design, xform.id)
    if last and last.form_id != xform.id:
        design.notes.append(
            f'This form has the id "{xform.id}", and the book\'s had "{last.form_id}". Collect '
            "takes it for another form. What was filled in on the old one still arrives."
        )
    return proposal


def _converted(pack: Pack, last: StoredXForm | None) -> workbooks.Converted:
    name, data = pack.required_form()
    if workbooks.is_workbook(data):
        # A form with no id takes its file's name, and must not become another by a renaming.
        return workbooks.convert(data, last.form_id if last else PurePosixPath(name).stem)
    if PurePosixPath(name).suffix.lower().startswith(".xls"):
        raise Invalid(f'"{printable(name)}" is not a workbook. Save it again as XLSX.')
    return workbooks.Converted(data)


def _served(tx: Session, book: Book | None, xform: XForm) -> Served:
    """Return the form under its own version, unless it has none or another form had that."""
    if xform.version:
        xml = xform.served(xform.version)
        rivals = select(StoredXForm.version).where(StoredXForm.xml != xml)
        rivals = rivals.filter_by(form_id=xform.id, form_version=xform.version)
        if book is None or tx.scalar(rivals.filter_by(book_id=book.id).limit(1)) is None:
            return Served(xform.id, xform.version, xml)
    digest = hashlib.sha256(xform.xml).hexdigest()[:8]
    version = f"{xform.version}-{digest}" if xform.version else digest
    return Served(xform.id, version, xform.served(version))


def _doubt(book: Book, design: Design, form_id: str) -> str:
    """Say that a form seems to be the wrong one, if it has under half of the book's fields."""
    kept = sum(field["key"] in book.spec.entered for field in design.fields)
    if 2 * kept >= len(book.spec.entered):
        return ""
    return (
        f'"{form_id}" seems to be another form than that of "{book.title}": it has only '
        f"{kept} of its {len(book.spec.entered)} fields."
    )
