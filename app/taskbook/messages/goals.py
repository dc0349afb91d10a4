"""What might help a model that more records will not."""

from taskbook.messages.base import Message


class ExpertsDisagree(Message):
    code = "experts_disagree"
    wording = (
        "Your experts often disagree on the same case, and a model cannot be surer than its "
        "verdicts. A guide for them, or a larger quorum, may help."
    )


class RecordsContradict(Message):
    code = "records_contradict"
    wording = (
        "{records:,} records have the same parameters as another, but a different verdict. "
        "Correct those that are mistakes, or add a parameter that tells them apart."
    )
    records: int


class OftenMissing(Message):
    code = "often_missing"
    wording = '"{parameter}" is empty in {share:.0%} of the records. Filling it in may help.'
    parameter: str
    share: float


class RareLevel(Message):
    code = "rare_level"
    wording = (
        'Only {share:.1%} of the verdicts are "{level}". '
        "Seeking out such cases teaches the model more than the usual ones do."
    )
    level: str
    share: float


class NewParameter(Message):
    code = "new_parameter"
    wording = (
        "Ask your experts what they go by that the form does not record, and add it as a parameter."
    )
