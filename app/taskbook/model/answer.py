"""What a bundle says of a case: the value, how sure it is, why, and what it has not seen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from taskbook.messages.answers import PhotoUnlikeAny, WordedMessage
from taskbook.methods.arrays import Floats
from taskbook.model import coding, reasons
from taskbook.model.bundle import Bundle
from taskbook.model.cases import check_photos_encoded, doubts, unused
from taskbook.model.decisions import Costs
from taskbook.model.heads import Head
from taskbook.model.target_answers import TargetAnswer
from taskbook.spec import Spec, Values
from taskbook.spec.skipping import skipped_inputs


@dataclass
class Answer:
    """It is `unsure` if a parameter is warned of, or if some target has nothing to act on."""

    run: int
    provisional: bool
    unsure: bool
    warnings: list[WordedMessage]
    targets: dict[str, TargetAnswer]

    def to_document(self) -> dict[str, Any]:
        """Return its attributes, with the warnings in words, as the API gives them."""
        return vars(self) | {"warnings": list(map(str, self.warnings))}


def answer(
    run: int,
    bundle: Bundle,
    cases: Sequence[Values],
    explain: bool,
    costs: Mapping[str, Costs] | None = None,
    form: Spec | None = None,
) -> Iterator[Answer]:
    """Answer checked cases, in order. To `explain` them costs far more than to answer.

    `costs` are by target. Each photo must be an `EncodedPhoto`. `form` is the book's spec, whose
    logic a bundle lacks: what it skips in a case is not warned of.
    """
    spec = bundle.spec
    check_photos_encoded(spec, cases)
    x = coding.cases(spec, cases)
    unknown = coding.unknown(spec, x)
    predictions = bundle.model.predict(x)
    variances = bundle.model.variances(x)
    contributions_by_case = bundle.contributions(x)
    answered = bundle.answered
    by_target = {
        head.target.key: calibration.answers(
            head.target,
            x,
            predictions[:, head.columns],
            unknown,
            variances[:, head.position],
            (costs or {}).get(head.target.key, {}),
        )
        for head, calibration in answered
    }
    for case, codes, predicted in zip(cases, x, predictions, strict=True):
        targets = {key: next(answers) for key, answers in by_target.items()}
        if explain:
            contributions = next(contributions_by_case)
            by_note = reasons.word_effects(bundle.model, case, codes)
            for head, _ in answered:
                _explain(targets[head.target.key], spec, head, predicted, contributions, by_note)
        skipped = skipped_inputs(form, case) if form else ()
        doubted = doubts(spec, bundle.seen, case, codes.tolist(), skipped)
        if any(isinstance(doubt, PhotoUnlikeAny) for doubt in doubted):
            for target_answer in targets.values():
                target_answer.withhold()
        unsure = bool(doubted) or any(target.to_act_on is None for target in targets.values())
        warnings = [*bundle.warnings, *doubted, *unused(spec, case)]
        yield Answer(run, bundle.provisional, unsure, warnings, targets)


def _explain(
    target_answer: TargetAnswer,
    spec: Spec,
    head: Head,
    predicted: Floats,
    contributions: Floats,
    by_note: Mapping[str, reasons.WordEffects],
) -> None:
    """Add the reasons for a number's value, or for the likeliest level's probability."""
    column = head.columns.start + int(predicted[head.columns].argmax())
    keys = [parameter.key for parameter in spec.parameters]
    target_answer.contributions = dict(zip(keys, contributions[:, column].tolist(), strict=True))
    target_answer.typical = float(predicted[column] - contributions[:, column].sum())
    target_answer.words = {key: effects.strongest(column) for key, effects in by_note.items()}
