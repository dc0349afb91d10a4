"""A seeded walk: it chooses steps, loses replies, and checks the book after each step."""

from collections.abc import Generator
from functools import partial
from itertools import count
from random import Random

from sqlalchemy import delete

from taskbook.tables import Claim
from tests.walk import (
    checks,
    form_steps,
    gallery_steps,
    label_steps,
    question_steps,
    queue_steps,
    steps,
)
from tests.walk.desks import Desks
from tests.walk.ledger import ANSWERS, FACT_FIELD, FACT_TARGET, Ledger

WEIGHTS = {
    steps.enter: 4,
    steps.correct_on_phone: 4,
    steps.reconnect: 4,
    steps.correct_as_admin: 3,
    steps.review_conflict: 4,
    steps.send_back: 2,
    label_steps.label_next: 10,
    label_steps.label_any: 4,
    label_steps.label_by_api: 3,
    gallery_steps.grade_in_gallery: 5,
    label_steps.undo: 3,
    label_steps.take_back_any: 2,
    label_steps.rule: 6,
    label_steps.change_ruling: 6,
    steps.revoke: 1,
    steps.enrol_again: 5,
    steps.change_quorum: 2,
    steps.withdraw_or_restore: 1.5,
    steps.leave_or_return: 1.5,
    queue_steps.filter_queue: 1.5,
    queue_steps.give_part: 2.5,
    queue_steps.take_back_part: 1,
    queue_steps.switch_takeover: 1,
    queue_steps.send_to_experts: 0.5,
    question_steps.ask: 2,
    question_steps.answer_experts: 1.5,
    question_steps.withdraw_question: 0.7,
    form_steps.send_from_collect: 4,
    form_steps.edit_in_collect: 3,
    form_steps.accept_flag: 3,
    form_steps.mend_flag: 4,
    form_steps.change_fact_answer: 1.5,
}
UNTAKEN_BOOST = 6
LONGEST_STORY = 1000
MOST_ROUNDS_TO_FINISH = 20


class NothingToPickError(Exception):
    """The step cannot be taken as things are."""


class Walk:
    def __init__(self, site, seed):
        self.random = Random(seed)
        self.ledger = Ledger(quorum=self.pick([1, 2, 3]))
        self.desks = Desks(site, self.ledger.quorum)
        self.phone = self.desks.phone
        self.story = []
        self._untaken = set(WEIGHTS)
        self._numbers = count(1)
        self._comments = count(1)
        self._open_pages = []
        self._late_copies = []
        self._is_finishing = False
        self.tell(f"seed {seed}, quorum {self.ledger.quorum}")

    def go(self, length):
        """Take steps until the story has this many lines, and every kind of step has been taken."""
        while len(self.story) < length or self._untaken:
            assert len(self.story) < LONGEST_STORY, f"these were never possible: {self._untaken}"
            if self._open_pages and self.happens(0.08):
                self._run(*self._take_one(self._open_pages))
            elif self._late_copies and self.happens(0.05):
                line, request = self._take_one(self._late_copies)
                self.tell(f"a late copy arrives of line {line}")
                request()
                self._check()
            else:
                self._start(self._choose_step())

    def finish(self):
        """Have everyone do only what their screens ask of them, until every record is settled."""
        self._is_finishing = True
        for _ in range(MOST_ROUNDS_TO_FINISH):
            if all(len(case.verdicts) == len(ANSWERS) for case in self.ledger.in_book):
                return
            self.tell("ten minutes pass, and every claim lapses")
            with self.desks.site.db.write() as tx:
                tx.execute(delete(Claim))
            if self.phone.sent_back():
                self._start(steps.reconnect)
                self._start(steps.confirm_sent_back)
            self._start(form_steps.accept_flag)
            for name in self.ledger.voters:
                if name in self.ledger.filters:
                    self._start(queue_steps.clear_filter, name)
                self._start(label_steps.label_next, name)
            self._start(label_steps.rule, "admin")
        raise AssertionError("doing all that the screens ask does not settle the book")

    def tell(self, line):
        """Add a line to the story, which pytest prints if the walk fails."""
        self.story.append(line)
        print(len(self.story), line.replace("00000000-0000-0000-0000-00000000000", "record "))

    def has_taken(self, step):
        return step not in self._untaken

    def happens(self, chance):
        return self.random.random() < chance

    def pick(self, options):
        if not options:
            raise NothingToPickError
        return self.random.choice(options)

    def pick_user(self):
        return self.pick([*self.ledger.experts, "admin"])

    def is_member(self, name):
        return name == "admin" or name in self.ledger.experts

    def new_number(self):
        return next(self._numbers)

    def new_comment(self):
        return f"note-{next(self._comments)}"

    def answers(self, targets):
        """Return an expert's answer on each target. None is "cannot tell"."""
        if self.happens(0.15):
            return dict.fromkeys(targets)
        return {key: None if self.happens(0.1) else self.pick(ANSWERS[key]) for key in targets}

    def fact_answer(self, chance=0.2):
        """Return values that have an answer to the field that gives a fact, or else none."""
        return {FACT_FIELD: self.pick(ANSWERS[FACT_TARGET])} if self.happens(chance) else {}

    def send(self, request, late_too=False):
        """Make a request and return its result. Sometimes repeat it, as after a lost reply.

        With `late_too`, the copy of a request that was not refused may come after other steps.
        """
        result = request()
        if self.happens(0.25):
            self.tell("  and again")
            request()
        if late_too and result is not False and self.happens(0.3):
            self._late_copies.append((len(self.story), request))
        return result

    def post(self, name, path, boxes, late_too=False):
        return self.send(partial(self.desks.post, name, path, boxes), late_too)

    def _choose_step(self):
        weights = [
            weight * UNTAKEN_BOOST if step in self._untaken else weight
            for step, weight in WEIGHTS.items()
        ]
        return self.random.choices(list(WEIGHTS), weights)[0]

    def _start(self, step, *arguments):
        lines = len(self.story)
        try:
            rest = step(self, *arguments)
            if isinstance(rest, Generator):
                next(rest)
        except (NothingToPickError, StopIteration):
            return
        if rest and not self._is_finishing and self.happens(0.2):
            self.tell(f"a page is left open, to {step.__name__}")
            self._open_pages.append((step, rest))
        elif rest or len(self.story) > lines:
            self._run(step, rest)

    def _run(self, step, rest):
        """Take what is left of a step, if anything is, and check the book."""
        if rest:
            next(rest, None)
        self._untaken.discard(step)
        if step is not steps.correct_on_phone:  # The server knows nothing of it yet.
            self._check()

    def _check(self):
        checks.nothing_is_lost(self.desks, self.ledger)
        checks.nothing_is_out_of_sight(self.desks, self.ledger)
        checks.the_phone_hears_every_verdict(self.phone, self.ledger)

    def _take_one(self, waiting):
        return waiting.pop(self.random.randrange(len(waiting)))
