"""Why the model has stopped answering alone."""

from taskbook.messages.alerts import AlertKind, AlertMessage
from taskbook.messages.base import AnyMessage, Message, counted


class AuditFailed(Message):
    code = "audit_failed"

    errors: int
    checked: int
    accepted: float

    def __str__(self) -> str:
        return (
            f"The audit failed: the model was wrong in {self.errors:,} of "
            f"{counted(self.checked, 'checked record')} in a row, where "
            f"{100 * self.accepted:g}% is accepted. It stays off until an admin turns it on."
        )


class AuditNeglected(Message):
    code = "audit_neglected"
    wording = (
        "{waiting:,} records of the audit have waited over {days} days for a verdict. "
        "The model takes over again when the experts have caught up."
    )

    waiting: int
    days: int


class ServingModelDecayed(Message):
    code = "takeover_decayed"
    wording = "Run {run} has decayed. The model takes over again when a sound one serves."

    run: int


class NoModelServes(Message):
    code = "takeover_no_model"
    wording = "No model serves. The model takes over again when one does."


class NothingSureEnough(Message):
    code = "takeover_no_bar"
    wording = (
        "Run {run} cannot be shown to keep to the accepted error rate on any cases. "
        "The model takes over again when a run can, or a higher rate is accepted."
    )

    run: int


class TakeoverStopped(AlertMessage):
    code = "takeover_stopped"
    kind = AlertKind.TAKEOVER_STOPPED
    cause_key = "{stop}"
    wording = "The experts get every record again, with those that the model had kept. {cause}"

    stop: int
    cause: AnyMessage
