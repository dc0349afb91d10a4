"""What an answer says about the values of its case, and how answers show that a model decayed."""

from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from taskbook.messages.base import AnyMessage, Message, from_document

LISTED_LEVELS = 8

# For an attribute that holds a message, and that the API gives in words.
WordedMessage = Annotated[
    Message, PlainValidator(from_document), PlainSerializer(str, return_type=str)
]


class AboutParameter(Message):
    """A base for warnings about one parameter. Their wording calls it `{parameter}`."""

    key: str
    name: str

    def __str__(self) -> str:
        return self.wording.format(parameter=_named(self.key, self.name), **dict(self))


def _named(key: str, name: str) -> str:
    """Return a parameter as both know it: people by its title, and scripts by its key."""
    return f'"{key}"' if name == key else f'{name} ("{key}")'


class ValuesUnknown(Message):
    code = "values_unknown"

    names: dict[str, str]  # The parameters' titles, by key.

    def __str__(self) -> str:
        *others, last = (_named(key, name) for key, name in self.names.items())
        subject = f"{', '.join(others)} and {last} are" if others else f"{last} is"
        return f"{subject} unknown, so the answer is less sure."


class DoesNotApply(AboutParameter):
    code = "does_not_apply"
    wording = "{parameter} does not apply to this case, so it is not used."


class PictureUnusable(AboutParameter):
    code = "picture_unusable"
    wording = 'The picture "{file}" for {parameter} is not used. {cause}'

    file: str
    cause: str


class LevelNeverSeen(AboutParameter):
    code = "level_never_seen"
    wording = '{parameter} is "{level}", which the model has never seen.'

    level: str


class NumberNeverSeen(AboutParameter):
    code = "number_never_seen"
    wording = "The model has never seen a value of {parameter}, and ignores it."


class OutsideSeenRange(AboutParameter):
    """The numbers are text, as their field shows them."""

    code = "outside_seen_range"
    wording = "{parameter} is {value}, outside what the model has seen ({seen})."

    value: str
    seen: str


class SeasonNeverSeen(AboutParameter):
    code = "season_never_seen"
    wording = "{parameter} is {value}, a time of year that the model has never seen."

    value: str


class NoKnownWord(AboutParameter):
    code = "no_known_word"
    wording = "{parameter} has no word that the model knows, so it tells the model nothing."


class PhotoUnlikeAny(AboutParameter):
    code = "photo_unlike_any"
    wording = "{parameter} is unlike any photo that the model has learnt from."


class TooFewPhotos(AboutParameter):
    code = "too_few_photos"
    wording = "The model has seen too few photos of {parameter}, and ignores it."


class NoDecisionOnPhoto(Message):
    code = "no_decision_on_photo"
    wording = 'The model cannot judge "{target}" from such a photo. Take another, or ask an expert.'

    target: str


class NewerThanModel(Message):
    code = "newer_than_model"
    wording = '"{key}" is newer than the model, which ignores it.'

    key: str


class TooLittleKnown(Message):
    code = "too_little_known"
    wording = 'Too little is known of this case to act on "{target}". Fill in more of it.'

    target: str


class Torn(Message):
    code = "torn"

    levels: list[str]

    def __str__(self) -> str:
        return f"The model is torn between {_listed(self.levels)}."


class DecidedByCosts(Message):
    code = "decided_by_costs"

    decision: str
    likeliest: str
    chance: float
    times: float

    def __str__(self) -> str:
        chance = f"{self.chance:.0%}" if self.chance >= 0.01 else "under 1%"
        times = f"{self.times:,.0f}" if self.times >= 100 else f"{self.times:.3g}"
        return (
            f'"{self.likeliest}" is likelier, and the chance of "{self.decision}" is {chance}. '
            f'But missing "{self.decision}" costs {times} times as much, so it is the safer choice.'
        )


class TooRareToJudge(Message):
    code = "too_rare_to_judge"

    levels: list[str]

    def __str__(self) -> str:
        them = "it" if len(self.levels) == 1 else "them"
        return f"The model has too few records of {_listed(self.levels)} to rule {them} out."


def _listed(levels: list[str]) -> str:
    """Return the levels in quotes, with a count in place of the end of a long list."""
    names = [f'"{level}"' for level in levels]
    if len(names) > LISTED_LEVELS:
        names[LISTED_LEVELS - 1 :] = [f"{len(names) - LISTED_LEVELS + 1} more"]
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


class ErrorRose(Message):
    code = "error_rose"
    wording = "It is now typically off by {error:.3g}, against {promised:.3g} in training."

    error: float
    promised: float


class LessOftenRight(Message):
    code = "less_often_right"

    right: float
    promised: float

    def __str__(self) -> str:
        shares = f"{self.right:.0%} of the time, against {self.promised:.0%} in training"
        if round(self.right, 2) < round(self.promised, 2):
            return f"Its likeliest level is now right {shares}."
        return f"It is surer of its mistakes than it was, though it is right {shares}."


class CoverageFell(Message):
    code = "coverage_fell"
    wording = "Its 90% ranges now hold only {coverage:.0%} of the verdicts."

    coverage: float


class Decayed(Message):
    code = "decayed"
    wording = "The model has decayed, so its answers are less sure than they look. {evidence}"

    evidence: AnyMessage
