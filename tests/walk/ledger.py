"""The walk's own account of what the server has acknowledged. It uses none of Taskbook's code."""

from collections import Counter
from dataclasses import dataclass, field

FIELDS = ("depth", "width")
LARGEST = 500  # Only Collect can send more.
# The answer to this field is a fact on this target.
FACT_FIELD, FACT_TARGET = "found", "grade"
# So far apart that two numbers agree only if they are equal, as two levels do.
ANSWERS = {"yield": (10, 90), "grade": ("poor", "good")}
EXPERTS = ("ann", "bo", "cy")
DAYS = ("2026-04-01", "2026-04-02", "2026-04-03")
AFTER_ALL_DAYS = "9999-01-01"


@dataclass
class Case:
    """A record. No number is typed twice in a walk, so each can be followed by itself."""

    id: str
    # The numbers that nobody has knowingly typed over or turned down.
    kept: set[int]
    day: str  # Of its entry.
    is_question: bool = False
    is_from_collect: bool = False
    is_restored: bool = False
    is_withdrawn: bool = False
    asker_withdrew: bool = False
    accepted: set[int] = field(default_factory=set)  # Although they are out of range.
    # As the server last showed them.
    values: dict = field(default_factory=dict)
    verdicts: dict = field(default_factory=dict)
    # By target: the votes that stood at that time, or None under a ruling or a fact.
    votes: dict = field(default_factory=dict)

    @property
    def is_from_phone(self):
        return not (self.is_question or self.is_from_collect)

    @property
    def faults(self):
        """The values that are out of range and have not been accepted, by key."""
        too_large = {key: self.values[key] for key in FIELDS if self.values[key] > LARGEST}
        return {key: value for key, value in too_large.items() if value not in self.accepted}

    def fact_on(self, target):
        return self.values.get(FACT_FIELD) if target == FACT_TARGET else None

    def note_correction(self, seen, typed):
        self.kept -= {seen[key] for key in typed}
        self.kept |= set(typed.values())


@dataclass
class Save:
    """The votes or the ruling of one press. Its comment is unique, and so names it."""

    comment: str
    author: str
    case: Case
    judged: dict  # The values that its page showed.
    answers: dict  # By target. None is "cannot tell".
    is_ruling: bool = False
    batch: str | None = None  # Its submission, if it is from the gallery, which stores no comment.

    @property
    def stands(self):
        return self.judged == self.case.values


@dataclass
class Ledger:
    quorum: int
    experts: list[str] = field(default_factory=lambda: list(EXPERTS))  # Those in the book now.
    cases: dict[str, Case] = field(default_factory=dict)
    saves: dict[str, Save] = field(default_factory=dict)  # By comment, less those taken back.
    # The last day that each filter or part asks for, by user.
    filters: dict[str, str] = field(default_factory=dict)
    parts: list[tuple[str, str]] = field(default_factory=list)

    @property
    def in_book(self):
        return [case for case in self.cases.values() if not case.is_withdrawn]

    @property
    def flagged(self):
        return [case for case in self.in_book if case.faults]

    @property
    def voters(self):
        """Those who are expected to open the queue: the admin too, if needed or given a part."""
        admin_votes = len(self.experts) < self.quorum or "admin" in dict(self.parts)
        return [*self.experts, "admin"] if admin_votes else self.experts

    def standing(self, case, target):
        on_case = (save for save in self.saves.values() if save.case is case)
        return [save for save in on_case if save.stands and target in save.answers]

    def has_answered(self, name, case, target):
        return any(save.author == name for save in self.standing(case, target))

    def is_kept_from(self, name, case, target):
        """Return True if the votes that the target still needs are all given to other people."""
        given_to = {user for user, day in self.parts if case.day <= day}
        present = given_to & {*self.experts, "admin"}
        expected = [user for user in present if not self.has_answered(user, case, target)]
        votes = self.votes(case, target).total()
        return name not in given_to and len(expected) >= max(self.quorum - votes, 1)

    def last_save(self, name):
        """Return what the user's Undo should take back, or None."""
        own = (save for save in reversed(self.saves.values()) if save.author == name)
        return next((save for save in own if save.stands and not save.case.is_withdrawn), None)

    def votes(self, case, target):
        """Return how many last words give each value, or None if they are outranked."""
        saves = self.standing(case, target)
        if case.fact_on(target) or any(save.is_ruling for save in saves):
            return None
        last_words = {save.author: save.answers[target] for save in saves}
        return Counter(value for value in last_words.values() if value is not None)

    def allowed_verdicts(self, case, target):
        """Return what the verdict may have become. None among them means that it may be open."""
        if fact := case.fact_on(target):
            return {fact}
        votes = self.votes(case, target)
        if votes is None:
            rulings = [save for save in self.standing(case, target) if save.is_ruling]
            return {rulings[-1].answers[target]}
        majority = {value for value, count in votes.items() if count > votes.total() / 2}
        # Whatever the quorum has become, a verdict stands while it has all the votes that it had.
        earlier = case.votes.get(target)
        is_upheld = case.verdicts.get(target) in majority and earlier and votes >= earlier
        if majority and (is_upheld or votes.total() >= self.quorum):
            return majority
        return majority | {None}
