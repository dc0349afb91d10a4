"""What a training run says: its stage, its warnings, and why its model was held back.

Fields are named by their titles, as they were when the run began.
"""

from taskbook.messages.base import Message, counted

LISTED_LEVELS = 8


# Stages


class Starting(Message):
    code = "starting"
    wording = "Starting"


class Preparing(Message):
    code = "preparing"
    wording = "Preparing the records"


class Fitting(Message):
    code = "fitting"
    wording = "Training"


class TeachersLearning(Message):
    code = "teachers_learning"
    wording = "Training the teachers"


class StudentLearning(Message):
    code = "student_learning"
    wording = "Teaching the small network that will answer"


class Scoring(Message):
    code = "scoring"
    wording = "Scoring on unseen records"


class ScoringFold(Message):
    code = "scoring_fold"
    wording = "Scoring on unseen records, part {fold} of {folds}"

    fold: int
    folds: int


class Calibrating(Message):
    code = "diagnosing"
    wording = "Measuring how sure its answers are, and what they lean on"


class Comparing(Message):
    code = "comparing"
    wording = "Comparing it with the model that serves"


class AnalysesWait(Message):
    code = "analyses_wait"
    wording = "Waiting for a worker that has nothing to train"


class Analysing(Message):
    code = "analysing"
    wording = "Analysing, step {step} of {steps}"

    step: int
    steps: int


# Warnings, which go with every answer. `static/terminal/opinion.js` words them too.


class TargetNotLearnt(Message):
    code = "target_not_learnt"
    wording = '"{target}" has too few verdicts to be learnt, so it is not answered.'

    target: str


class TargetNotScored(Message):
    code = "target_not_scored"
    wording = '"{target}" has too few verdicts to check the model against.'

    target: str


class WeakModel(Message):
    code = "weak_model"
    wording = 'The model is weak for "{target}": little better than one fixed answer.'

    target: str


class TargetLeaked(Message):
    code = "target_leaked"
    wording = (
        '"{parameter}" all but gives "{target}" away. If it is not known '
        "before the answer is needed, the score is too good to be true."
    )

    parameter: str
    target: str


# What the model could not learn, for the admin


class AlwaysEmpty(Message):
    code = "always_empty"
    wording = '"{parameter}" is always empty, so the model ignores it.'

    parameter: str


class NeverVaries(Message):
    code = "never_varies"
    wording = '"{parameter}" never varies, so the model ignores it.'

    parameter: str


class MostlyEmpty(Message):
    code = "mostly_empty"
    wording = '"{parameter}" is empty in {share:.0%} of the records.'

    parameter: str
    share: float


class RareLevels(Message):
    code = "rare_levels"

    field: str
    levels: list[str]
    fewer_than: int

    def __str__(self) -> str:
        listed = ", ".join(self.levels[:LISTED_LEVELS])
        if len(self.levels) > LISTED_LEVELS:
            listed += " and more"
        return f'"{self.field}" has fewer than {self.fewer_than} records at: {listed}.'


class TooFewSubjects(Message):
    code = "too_few_subjects"
    wording = "There are too few subjects to hold any out: the score says nothing of a new one."


class FewCasesRepeated(Message):
    code = "few_cases_repeated"
    wording = "The records are a few cases repeated: the score says nothing of another case."


class OutliersLeftOut(Message):
    code = "outliers_left_out"

    target: str
    records: int

    def __str__(self) -> str:
        return (
            f'"{self.target}" was left out in {counted(self.records, "record")}, where it is so '
            "far from the rest that it looks like a typing mistake or a code for a missing value."
        )


class ErrorsFollowDate(Message):
    code = "errors_follow_date"
    wording = (
        'Something that the parameters do not show changes "{target}" over time. So the model is '
        "set to the level of the newest records, and its score and ranges come from those."
    )

    target: str


# Why a finished run's model did not begin to serve


class WorseThanServing(Message):
    code = "worse_than_serving"
    wording = "It scored clearly worse than the serving model on the same unseen records."


class EarlierModelPinned(Message):
    code = "earlier_model_pinned"
    wording = "An earlier model was pinned."
