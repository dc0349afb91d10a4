"""ZIPs of sheets and pictures, and importing them in this process."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

from taskbook.services.books import books
from taskbook.services.transfer import zip_exports
from taskbook.services.transfer.imports import loading
from taskbook.services.transfer.imports.choices import Choices, hints_for
from taskbook.sheets import archives
from taskbook.sheets.level_folders import FolderColumns


def packed(files, method=ZIP_DEFLATED):
    """Return a ZIP of these texts or bytes, by their paths."""
    file = io.BytesIO()
    with ZipFile(file, "w", method) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return file.getvalue()


def unpacked(data):
    with ZipFile(io.BytesIO(data)) as archive:
        return {path: archive.read(path) for path in archive.namelist()}


def load(site, files, slug="leaves", progress=None, **choices):
    """Import a ZIP of these files, and return the finished import. A dry run must foresee it."""
    chosen = Choices(slug=slug, **choices)
    with site.db.read() as tx:
        book = books.find(tx, slug)
    columns = FolderColumns.of(book and book.spec, chosen.targets)
    with archives.open_zip(io.BytesIO(packed(files)), hints_for(book, chosen), columns) as table:
        plan = loading.plan_table(site.db, table, chosen, "file.zip")
        with site.db.read() as tx:
            foreseen = loading.dry_run(tx, plan)
        finished = loading.load_now(site.db, None, plan, progress)
    assert finished.summary == foreseen
    return finished


def exported(book, plain=False):
    """Return the files in a book's export, by their paths."""
    return unpacked(b"".join(zip_exports.chunks(book.site.db, book.row(), plain)))
