"""What a book's admins are alerted to."""

from datetime import date
from enum import StrEnum
from typing import ClassVar, Literal

from taskbook.messages.base import AnyMessage, Message, counted


class AlertKind(StrEnum):
    """Webhooks are sent these values."""

    TERMINAL_SILENT = "terminal silent"
    BACKLOG_GROWING = "backlog growing"
    MILESTONE_REACHED = "milestone"
    RUN_FAILED = "run failed"
    MODEL_SERVING = "model serving"
    MODEL_DECAYED = "model decayed"
    INPUTS_DRIFTED = "inputs drifted"
    ERASURE_WAITS = "erasure waits"
    OUTLIERS_FOUND = "outliers found"
    PHOTO_DAMAGED = "photo damaged"
    TAKEOVER_STOPPED = "takeover stopped"
    VIEW_OUTDATED = "view outdated"


class AlertMessage(Message):
    kind: ClassVar[AlertKind]
    # Filled in like `wording`. It stays the same while the cause does, so each is raised once.
    cause_key: ClassVar[str]

    @property
    def key(self) -> str:
        return self.cause_key.format(**dict(self))


class TerminalSilent(AlertMessage):
    code = "terminal_silent"
    kind = AlertKind.TERMINAL_SILENT
    cause_key = "{terminal} {since}"
    wording = 'The terminal "{name}" has entered nothing since {since:%d %B}.'

    terminal: int
    name: str
    since: date


class BacklogGrowing(AlertMessage):
    code = "backlog_growing"
    kind = AlertKind.BACKLOG_GROWING
    cause_key = "{day:%G-%V}"  # Once a week.
    wording = "The backlog is growing: {waiting:,} records wait, up {growth:,} in a week."

    day: date
    waiting: int
    growth: int


class MilestoneReached(AlertMessage):
    code = "milestone_reached"
    kind = AlertKind.MILESTONE_REACHED
    cause_key = "{records}"
    wording = "Reached {records:,} usable records, enough for a {model} model."

    records: int
    model: Literal["provisional", "full"]


class PhotoUndecodable(AlertMessage):
    code = "photo_undecodable"
    kind = AlertKind.PHOTO_DAMAGED
    cause_key = "{day}"  # Once a day.
    wording = "A photo is damaged, so the model takes it as unknown."

    day: date


class RunFailed(AlertMessage):
    code = "run_failed"
    kind = AlertKind.RUN_FAILED
    cause_key = "{run}"
    wording = "Run {run} failed. {cause}"

    run: int
    cause: AnyMessage


class ModelPromoted(AlertMessage):
    code = "model_promoted"
    kind = AlertKind.MODEL_SERVING
    cause_key = "{promotion}"
    wording = "Run {run} now serves. It learnt from {records:,} records."

    promotion: int
    run: int
    records: int


class ModelDecayed(AlertMessage):
    code = "model_decayed"
    kind = AlertKind.MODEL_DECAYED
    cause_key = "{run}"
    wording = "Run {run} has decayed. {evidence}"

    run: int
    evidence: AnyMessage


class InputsDrifted(AlertMessage):
    code = "inputs_drifted"
    kind = AlertKind.INPUTS_DRIFTED
    cause_key = "{run}"

    run: int
    parameters: list[str]

    def __str__(self) -> str:
        names = ", ".join(self.parameters)
        return f"New cases differ from those that run {self.run} learnt from, in: {names}."


class OutliersFound(AlertMessage):
    """It holds no reference or value, as it outlives an erasure. The page looks those up."""

    code = "outliers_found"
    kind = AlertKind.OUTLIERS_FOUND
    cause_key = "{run} {key_of_target}"

    run: int
    key_of_target: str
    target: str
    records: int

    def __str__(self) -> str:
        return (
            f'Run {self.run} left out "{self.target}" in {counted(self.records, "record")}, where '
            "it looks like a typing mistake or a code for a missing value. "
            "See Model, How good it is."
        )


class ErasureWaits(AlertMessage):
    code = "erasure_waits"
    kind = AlertKind.ERASURE_WAITS
    cause_key = "{run} {pinned}"

    run: int
    pinned: bool

    def __str__(self) -> str:
        cause = "it is pinned" if self.pinned else "no new model could replace it"
        return (
            f"Run {self.run} learnt from an erased subject, and still serves, as {cause}. "
            "Release it under Records, Erasure."
        )
