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
from taskbook.spec import Spec
from taskbook.tables import Book, SpecVersion, StoredXForm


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
    if book and pack.form is None:
        if not pack.files:
            pack.required_form()
        converted = xform = served = None
    else:
        converted = _converted(pack, last)
        xform = XForm.parse(converted.xml)
        with db.read() as tx:
            served = _served(tx, book, xform)

    if xform and served and converted and not (last and last.xml == served.xml):
        design, limitations = form.read(xform)
        title = xform.title or xform.id
        proposal = Proposal(book.version if book else 0, design, title, served, True, limitations)
        proposal.warnings = converted.warnings
        if book:
            _follow(db, book, proposal, last)
    else:
        assert book, "only a book has an earlier form"
        proposal = Proposal(book.version, Design.of(book.spec))
        if imported and last:
            proposal.limitations = imported.limitations
            if imported.version == book.version:
                proposal.served = Served(last.form_id, last.form_version, last.xml)

    def read_stored(digest: str) -> bytes | None:
        with db.read() as tx:
            return form_files.read(tx, book, digest) if book else None

    files = (converted.files if converted else {}) | pack.files
    proposal.files = attachments.attach(proposal.design, files, read_stored)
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


def _follow(db: Database, book: Book, proposal: Proposal, last: StoredXForm | None) -> None:
    """Make a new form follow the book's versions, and notice if it is another form altogether."""
    versions = select(SpecVersion.spec).filter_by(book_id=book.id)
    with db.read() as tx:
        specs: Sequence[Spec] = tx.scalars(versions.order_by(SpecVersion.version.desc())).all()
    design = proposal.design
    asked = NodeTree(XForm.parse(last.xml)).by_path if last else None
    succession.follow(design, specs, asked)
    assert proposal.served
    form_id = proposal.served.form_id
    if last and last.form_id == form_id:
        return
    if last:
        design.notes.append(
            f'This form has the id "{form_id}", and the book\'s had "{last.form_id}". Collect '
            "takes it for another form. What was filled in on the old one still arrives."
        )
    kept = sum(field["key"] in book.spec.entered for field in design.fields)
    if 2 * kept < len(book.spec.entered):
        proposal.doubt = (
            f'"{form_id}" seems to be another form than that of "{book.title}": it has only '
            f"{kept} of its {len(book.spec.entered)} fields."
        )
