"""A subject in what Collect sent for records that stay: their XML, and their flags' causes."""

from collections.abc import Collection

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.forms import submissions
from taskbook.messages import Verbatim
from taskbook.services.admin.erasure.traces import Traces
from taskbook.services.books import usable
from taskbook.tables import Book, Flag, SentForm

READ_AT_ONCE = 100


def erase(tx: Session, book: Book, traces: Traces, mentioning_ids: Collection[int]) -> None:
    """Delete the XML that names the subject, of these records and of those that were once its."""
    names = traces.names
    record_ids = {*mentioning_ids, *traces.corrected, *(row.record_id for row in traces.conflicts)}
    naming = []
    for some_ids in db.slices(sorted(record_ids)):
        kept = select(SentForm.id, SentForm.xml).where(SentForm.record_id.in_(some_ids))
        naming += [
            form_id
            for form_id, xml in tx.execute(kept.execution_options(yield_per=READ_AT_ONCE))
            if xml and names.are_in(list(submissions.parse(xml).root.itertext()))
        ]
    for some_ids in db.slices(naming):
        tx.execute(update(SentForm).where(SentForm.id.in_(some_ids)).values(xml=None, photos={}))
    for flag in tx.scalars(select(Flag).where(usable.of_book(Flag.record_id, book))):
        if flag.record_id in record_ids and names.are_in(str(flag.cause)):
            flag.cause = Verbatim(text=names.blank(str(flag.cause)))
