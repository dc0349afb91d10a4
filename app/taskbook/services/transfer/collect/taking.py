"""Stores what Collect sends exactly once: a new form, another part of it, a retry or an edit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import IO

from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.errors import NotFound, Unavailable, WrongState
from taskbook.services.books.access import Visit
from taskbook.services.editing import bases, corrections
from taskbook.services.editing.bases import Base
from taskbook.services.editing.corrections import Change
from taskbook.services.editing.merging import Names
from taskbook.services.events import changes
from taskbook.services.labels import entered_facts, waiting
from taskbook.services.records import conflicts, files, flags, intake, photos
from taskbook.services.records.flags import Cause
from taskbook.services.records.receipts import Checked
from taskbook.services.transfer.collect import (
    arrivals,
    checking,
    late_photos,
    phones,
    sent_forms,
    timing,
)
from taskbook.services.transfer.collect.arrivals import Arrival
from taskbook.services.transfer.collect.sent_forms import Chain
from taskbook.spec import Spec, Values
from taskbook.tables import Record, RecordStatus, Revision, SentForm, Terminal

BEING_IMPORTED = "An import is bringing in this very record."


class Outcome(Enum):
    """After each of these, the phone may forget the form."""

    STORED = auto()
    FLAGGED = auto()
    CONFLICT = auto()


def take(db: Database, visit: Visit, xml: bytes, parts: Mapping[str, IO[bytes]]) -> Outcome:
    """Store a submission and the files that came with it, by name. Safe to repeat."""
    arrival = arrivals.unpack(db, visit.book, xml, parts)
    with db.write() as tx:
        # Posts take turns with each other, and with corrections and erasures.
        waiting.lock(tx, visit.book)
        phones.note_contact(tx, visit)
        return _Taker(tx, visit, arrival).take()


class _Taker:
    """Stores one arrival."""

    def __init__(self, tx: Session, visit: Visit, arrival: Arrival) -> None:
        self.tx = tx
        self.visit = visit
        self.book = visit.book
        self.arrival = arrival
        self.submission = arrival.submission

    def take(self) -> Outcome:
        tx, submission = self.tx, self.submission
        known = sent_forms.record_named(tx, self.book, submission.instance)
        record = known or self._edited_record()
        if record is None:
            record, form = self._create()
        elif record.status is RecordStatus.STAGED:
            raise Unavailable(BEING_IMPORTED)
        elif tx.get(Revision, (record.id, record.revision)) is None:
            return Outcome.STORED  # It has been erased, and must not come back.
        else:
            self._name_files(record)
            chain = sent_forms.of_record(tx, record)
            if repeated := chain.with_digest(self.arrival.digest):
                form = repeated
                self._add_late_photos(record, chain, form)
            else:
                self._bring_back_if_undone(record)
                form = self._compare(record, chain) if known else self._edit(record, chain)
        if form.xml is not None:
            files.store(tx, record.id, self.arrival.files)
        if form.conflicted:
            return Outcome.CONFLICT
        return Outcome.FLAGGED if record.status is RecordStatus.FLAGGED else Outcome.STORED

    def _edited_record(self) -> Record | None:
        if self.submission.replaces is None:
            return None
        record = sent_forms.record_named(self.tx, self.book, self.submission.replaces)
        if record is None:
            raise NotFound("This edits a form that has not arrived. Send that one first.")
        sent_forms.note_edit(self.tx, record, self.submission.instance)
        return record

    def _name_files(self, record: Record) -> None:
        """Give a new name to each recording that replaces one of its name, so that both stay."""
        arrival = self.arrival
        names = {
            name: files.name_for(self.tx, record, name, data)
            for name, data in arrival.files.items()
            if name not in arrival.unreadable
        }
        self.arrival = replace(
            arrival,
            digests=arrival.digests | names,
            files={names.get(name, name): data for name, data in arrival.files.items()},
        )

    def _create(self) -> tuple[Record, SentForm]:
        tx, filled = self.tx, self.arrival.filled
        checked, causes = self._check({})
        new = timing.as_entered(self.submission.instance, filled.version, filled.answers.times)
        record_id = intake.submit_checked(tx, self.visit.actor, self.book, new, checked)
        if record_id is None:
            raise Unavailable(BEING_IMPORTED)
        record = tx.get_one(Record, record_id)
        flags.add(tx, record, causes + self._unreadable(checked.values, {}))
        entered_facts.catch_up(tx, self.book, Record.id == record_id)
        if new.entered_at is None:
            timing.spread_batch(tx, tx.get_one(Terminal, self.visit.actor.id))
        return record, self._keep(record, 1, self.arrival.digests)

    def _compare(self, record: Record, chain: Chain) -> SentForm:
        """Take other XML under a known id. The values that came first stand."""
        tx = self.tx
        first = tx.get_one(Revision, (record.id, 1)).values
        rival = chain.taken_as(self.submission.instance)
        if rival is None and not chain.taken:
            return self._adopt(record, chain, first)
        reading = rival and sent_forms.read_again(tx, self.book, chain, rival)
        checked, _ = self._check(chain.photos_of(rival) if rival else {})
        status = conflicts.compare(tx, record.id, reading[0] if reading else first, checked, None)
        return self._keep(record, None, self.arrival.digests, conflicted=status == "conflict")

    def _adopt(self, record: Record, chain: Chain, first: Values) -> SentForm:
        """Take the form of a record that an old export has brought, perhaps with no photos."""
        bare, _ = checking.check(self.tx, self.book, self.arrival.filled, {})
        agrees = _agree(self.arrival.filled.spec, bare.values, first)
        if not agrees:
            conflicts.compare(self.tx, record.id, first, bare, None)
        form = self._keep(record, 1, {}, conflicted=not agrees)
        self._add_late_photos(record, Chain([*chain.forms, form]), form)
        return form

    def _edit(self, record: Record, chain: Chain) -> SentForm:
        """Merge what the edit changed in the form before it, as with any other correction."""
        tx, book = self.tx, self.book
        edited = chain.taken[-1] if chain.taken else None
        if edited and edited.instance != self.submission.replaces:
            raise WrongState("This edits a form that has been edited since. Nothing was stored.")
        revision = tx.get_one(Revision, (record.id, (edited and edited.revision) or 1))
        reading = edited and sent_forms.read_again(tx, book, chain, edited)
        old_values, old_causes = reading or (revision.values, [])
        inherited = chain.photos_of(edited) if edited else {}
        checked, causes = self._check(inherited)
        change = Change(
            replaces=revision.number,
            base=Base(revision, bases.digests_of(old_values)),
            checked=checked,
            names=Names(),
            user_id=None,
            saved_at=clock.now(),
            needs_review=not corrections.may_correct(tx, self.visit, record),
        )
        status = corrections.store(tx, self.visit, record, change)
        if not change.needs_review:
            flags.drop(tx, record, [cause for cause in old_causes if cause not in causes])
            new_causes = checking.brought_by_edit(
                self.arrival.filled.spec,
                before=(old_values, old_causes),
                after=(checked.values, causes),
                stored=tx.get_one(Revision, (record.id, record.revision)).values,
            )
            flags.add(tx, record, new_causes + self._unreadable(checked.values, inherited))
            flags.review(tx, book, [record.id])
        return self._keep(record, record.revision, self.arrival.digests, status == "conflict")

    def _add_late_photos(self, record: Record, chain: Chain, form: SentForm) -> None:
        tx = self.tx
        late = {
            name: digest
            for name, digest in self.arrival.digests.items()
            if name not in form.photos or (digest and not form.photos[name])
        }
        if not late or form.xml is None:
            return
        earlier = chain.photos_of(form)
        late_photos.add(tx, self.book, record, chain, form, late)
        arrived = self.arrival.photos
        wanted = arrived.keys() & late.values()
        photos.store(tx, record.id, {digest: arrived[digest] for digest in wanted})
        if form.revision is not None:
            current = tx.get_one(Revision, (record.id, record.revision))
            flags.add(tx, record, self._unreadable(current.values, earlier))
            flags.review(tx, self.book, [record.id])

    def _bring_back_if_undone(self, record: Record) -> None:
        """Keep a form from being lost in a record that the Undo of an import has hidden."""
        if record.status_before_undo:
            record.status = record.status_before_undo
            record.status_before_undo = None
            changes.note_records(self.tx, self.book.id, [record.id])

    def _check(self, inherited: Mapping[str, str]) -> tuple[Checked, list[Cause]]:
        digests = {**inherited, **self.arrival.digests}
        checked, causes = checking.check(self.tx, self.book, self.arrival.filled, digests)
        return replace(checked, photos=self.arrival.photos), causes

    def _unreadable(self, values: Values, earlier: Mapping[str, str]) -> list[Cause]:
        """Return a cause for each picture that cannot be read, unless it has come before."""
        counts = flags.count_values(self.arrival.filled.spec, values)
        return [
            Cause(problem, counts[problem.key])
            for name, problem in self.arrival.unreadable.items()
            if name not in earlier
        ]

    def _keep(
        self,
        record: Record,
        revision: int | None,
        digests: Mapping[str, str],
        conflicted: bool = False,
    ) -> SentForm:
        form = SentForm(
            record_id=record.id,
            digest=self.arrival.digest,
            instance=self.submission.instance,
            xml=self.submission.xml,
            version=self.arrival.filled.version,
            revision=revision,
            conflicted=conflicted,
            photos=dict(digests),
        )
        self.tx.add(form)
        self.tx.flush()
        return form


def _agree(spec: Spec, sent: Values, exported: Values) -> bool:
    """Return True if an export has each answer that a person gave, however it spells the rest."""
    for key, value in sent.items():
        field = spec.all_fields[key]
        if field.inner_fields:
            rows: Sequence[Values] = exported.get(key, [])
            pairs = zip(value, rows, strict=False)
            if len(rows) != len(value) or not all(_agree(spec, *pair) for pair in pairs):
                return False
        elif value != exported.get(key, []) and not (field.automatic or field.calculation):
            return False
    return True
