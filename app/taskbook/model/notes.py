"""Says why an answer has no decision, or has another than its likeliest level."""

from collections.abc import Collection, Sequence

from taskbook.messages import Message
from taskbook.messages.answers import (
    DecidedByCosts,
    NoDecisionOnPhoto,
    PhotoUnlikeAny,
    TooLittleKnown,
    TooRareToJudge,
    Torn,
)
from taskbook.model.coding import level_name
from taskbook.model.decisions import USUAL_COST, Costs
from taskbook.model.target_answers import ChoiceAnswer, TargetAnswer
from taskbook.spec import Target


def on_answer(
    target: Target, answer: TargetAnswer, costs: Costs, warnings: Sequence[Message]
) -> list[Message]:
    """Return what must be read with the answer to a case with these warnings. Mostly nothing."""
    if any(isinstance(warning, PhotoUnlikeAny) for warning in warnings):
        return [NoDecisionOnPhoto(target=target.name)]
    if answer.too_little_known:
        return [TooLittleKnown(target=target.name)]
    if not isinstance(answer, ChoiceAnswer):
        return []
    notes: list[Message] = []
    if answer.decision is None:
        notes.append(Torn(levels=titles(target, answer.plausible)))
    elif answer.decision != answer.value:
        decided, likeliest = level_name(answer.decision), level_name(answer.value)
        by_costs = DecidedByCosts(
            decision=target.show(answer.decision),
            likeliest=target.show(answer.value),
            chance=answer.probabilities[decided],
            times=costs.get(decided, USUAL_COST) / costs.get(likeliest, USUAL_COST),
        )
        notes.append(by_costs)
    named = {*answer.plausible, None if answer.decision is None else level_name(answer.decision)}
    if too_rare := titles(target, set(answer.too_rare) - named):
        notes.append(TooRareToJudge(levels=too_rare))
    return notes


def titles(target: Target, names: Collection[str]) -> list[str]:
    """Return the titles of the levels with these names, in the target's order."""
    return [target.show(level) for level in target.options if level_name(level) in names]
