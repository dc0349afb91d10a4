"""Why a book's SQL view lacks its newest fields."""

from taskbook.messages.alerts import AlertKind, AlertMessage
from taskbook.messages.base import AnyMessage, Message


class ViewInUse(Message):
    code = "view_in_use"
    wording = "Another program has kept a query or a transaction open on it."


class ViewOutdated(AlertMessage):
    code = "view_outdated"
    kind = AlertKind.VIEW_OUTDATED
    cause_key = "{version}"
    wording = (
        "The SQL view {view} could not be given the fields of version {version}. {cause} "
        "The book itself is not affected. The next version that is published tries again."
    )

    view: str
    version: int
    cause: AnyMessage
