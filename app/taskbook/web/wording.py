"""Puts stored keys into the words that pages use for them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from taskbook.errors import PROBLEMS_IN_A_MESSAGE, InvalidValues, Problem, printable
from taskbook.spec import Spec

# The names of settings and boxes, where they are not their keys.
TITLES = {
    "accepted_error": "Accepted error rate",
    "agree_within": "Experts agree within",
    "audit_percent": "Share audited, %",
    "bands": "Advice",
    "fact_days": "Days until a result is overdue",
    "fact_targets": "Targets that come as late results",
    "forward_split": "Always score on the newest records",
    "goal_error": "Goal",
    "guide": "Grading guide",
    "ignore_dates": "The dates mean nothing",
    "index": "Ranking",
    "keep_outliers": "Keep what looks like typing mistakes",
    "map_tiles": "Map server",
    "offline_answers": "Answers on terminals",
    "order": "Order of a long queue",
    "pinned": "The model is pinned",
    "plan": "Staffing",
    "quorum": "Experts for each verdict",
    "replies": "Send verdicts back",
    "rule_percent": "Most verdicts by rules, %",
    "show_model": "Experts see the model's opinion",
    "since": "First day",
    "slug": "Short name",
    "stop_at_agreement": "Stop when two experts agree",
    "take_over": "The model takes over",
    "tolerances": "Tolerance",
    "tools": "Also offered under Ask",
    "train_from": "Start training",
    "until": "Last day",
    "without_terminals": "Terminals left out",
}
# Steps of a Pydantic error's path that say nothing to a person.
UNSPOKEN = re.compile(r"body|query|path|\[key\]|.*\[.*\]|constrained-\w+|number|choice|boolean")
# Pydantic's sentences, with ours.
SENTENCES = {
    r"String should have at least 1 character\.|Field required\.": "Fill this in.",
    r"String should match pattern '\^\[a-z0-9\].*": (
        "Use up to 50 small Latin letters, digits, hyphens and underscores."
    ),
    r"String should match pattern.*": "It has characters that cannot be used here.",
    r"(?:Input|String|List|Dictionary) should (.*)": r"It must \1",
}
LONGEST_VALUE = 200
# The options that messages name for the command line, with the box of a page that does the same.
BOXES = {
    "missing": "Texts that mean a gap",
    "header": "Row of the header",
    "decimal": "Decimal mark",
    "dates": "Dates",
    "encoding": "Code page",
    "as": "The file is",
    "column": "Use",
    "map": "Use",
    "input": "Role",
    "keep-row": "Import row",
}
OPTION = re.compile(rf"\(--({'|'.join(BOXES)})(?: ([^()]*))?\)")


def title_of(key: str, spec: Spec | None = None) -> str:
    """Return what a page calls a field, a setting, or a place in a form's data.

    >>> title_of("quorum"), title_of("bands.yield.0.up_to")
    ('Experts for each verdict', 'Advice, yield 1, up to')
    """
    fields = (
        {field.key: field for field in (*spec.all_fields.values(), *spec.targets)} if spec else {}
    )
    if key in fields:
        return fields[key].name
    words: list[str] = []
    for step in key.split("."):
        if step.isdigit() and words:
            words[-1] += f" {int(step) + 1}"
        elif step in fields:
            words.append(fields[step].name)
        elif not UNSPOKEN.fullmatch(step):
            words.append(TITLES.get(step, step.replace("_", " ")))
    text = ", ".join(words)
    return text[:1].upper() + text[1:]


def of_refusal(error: Exception, spec: Spec | None) -> str:
    """Return a refusal as a page shows it, which is without any key."""
    if not isinstance(error, InvalidValues):
        return with_boxes(error)
    problems = error.problems[:PROBLEMS_IN_A_MESSAGE]
    return " ".join(dict.fromkeys(_of_problem(problem, spec) for problem in problems))


def _of_problem(problem: Problem, spec: Spec | None) -> str:
    text = str(problem)
    if text == problem.message:
        return plainly(text)  # It says itself where it is.
    title = title_of(problem.key, spec)
    return f"{title}: {plainly(problem.message)}" if title else plainly(problem.message)


def plainly(message: str) -> str:
    for pattern, ours in SENTENCES.items():
        if match := re.fullmatch(pattern, message):
            return match.expand(ours)
    return message


def with_boxes(message: object) -> str:
    """Return a message about a file, with a page's box for each option of the command line.

    >>> with_boxes("Say that it has no header (--header 0).")
    'Say that it has no header (0 under “Row of the header”).'
    """

    def box(option: re.Match[str]) -> str:
        typed = f"{option[2]} " if option[1] in ("header", "missing") and option[2] else ""
        return f"({typed}under “{BOXES[option[1]]}”)"

    return OPTION.sub(box, str(message))


def of_detail(detail: Mapping[str, Any], spec: Spec | None) -> Iterator[str]:
    """Yield what an event of the audit trail says of itself. A change gives both its sides."""
    before = detail.get("before", {})
    for key in sorted(detail.keys() - {"before"}):
        value = _of_value(detail[key], spec)
        if key in before and before[key] != detail[key]:
            yield f"{title_of(key)}: from {_of_value(before[key], spec)} to {value}"
        elif detail[key] != "":
            yield f"{TITLES.get(key, key.replace('_', ' '))}: {value}"


def _of_value(value: Any, spec: Spec | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, "", [], {}):
        return "none"
    if isinstance(value, dict):
        filled = {key: part for key, part in value.items() if part not in (None, "", [], {})}
        parts = (f"{title_of(key, spec)} {_of_value(part, spec)}" for key, part in filled.items())
        return printable(f"({', '.join(parts)})", LONGEST_VALUE)
    if isinstance(value, list):
        return printable(", ".join(_of_value(part, spec) for part in value), LONGEST_VALUE)
    return printable(
        str(value).removesuffix(".0") if isinstance(value, float) else str(value), LONGEST_VALUE
    )
