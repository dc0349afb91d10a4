"""The demo's books, and the rows that fill them."""

import csv
import random
from dataclasses import dataclass
from typing import Any

from taskbook.demo.examples import data


@dataclass(frozen=True)
class Story:
    """A book of the demo: how it is declared, and the rows that its terminals enter."""

    declaration: dict[str, Any]
    policy: dict[str, Any]
    rows: list[dict[str, Any]]  # Each has "terminal" beside its parameters and target.
    past_rows: int  # So many were entered before the demo starts.


def _number(
    key: str, title: str, unit: str, low: float, high: float, **more: Any
) -> dict[str, Any]:
    """Return the declaration of a number field."""
    named = {"key": key, "title": title, "type": "number", "unit": unit}
    return {**named, "min": low, "max": high, **more}


def _shuffled_rows(name: str) -> list[dict[str, Any]]:
    """Return the rows of one of the demo's tables, in the same random order each time."""
    rows = [
        {key: text if text.isalpha() else float(text) for key, text in row.items()}
        for row in csv.DictReader(data(name).decode().splitlines())
    ]
    random.Random(0).shuffle(rows)
    return rows


def penguins() -> Story:
    """Return a book whose target is a level, and which is three verdicts short of K."""
    declaration = {
        "slug": "penguins",
        "title": "Penguin species",
        "description": "Real measurements by Kristen Gorman and Palmer Station LTER. "
        "The terminals and the experts are simulated.",
        "parameters": [
            _number(
                "bill_length_mm",
                "Bill length",
                "mm",
                20,
                80,
                usual_min=30,
                usual_max=62,
                titles={"ru": "Длина клюва"},
            ),
            _number(
                "bill_depth_mm",
                "Bill depth",
                "mm",
                8,
                30,
                usual_min=12,
                usual_max=23,
                titles={"ru": "Высота клюва"},
            ),
            _number(
                "flipper_length_mm", "Flipper length", "mm", 140, 270, titles={"ru": "Длина крыла"}
            ),
        ],
        "targets": [
            {
                "key": "species",
                "title": "Species",
                "type": "choice",
                "levels": [{"key": "Adelie", "title": "Adélie"}, "Chinstrap", "Gentoo"],
            }
        ],
    }
    guide = (
        "Gentoo: flippers over about 205 mm, and a shallow bill.\n"
        "Of the others, Chinstrap has the longer bill, over about 44 mm."
    )
    rows = [row | {"terminal": f"{row['island']} Island"} for row in _shuffled_rows("penguins")]
    policy = {"guide": guide, "offline_answers": True}
    return Story(declaration, policy, rows, past_rows=226)


def concrete() -> Story:
    """Return a book whose target is a number, with bands and a goal."""

    def amount(key: str, title: str, most: float) -> dict[str, Any]:
        return _number(key, title, "kg/m³", 0, most, section="The mix")

    declaration = {
        "slug": "concrete",
        "title": "Concrete strength",
        "description": "Real mixes and strengths from I-Cheng Yeh (2006). "
        "The terminals and the experts are simulated.",
        "parameters": [
            amount("cement", "Cement", 700),
            amount("blast_furnace_slag", "Blast furnace slag", 500),
            amount("fly_ash", "Fly ash", 300),
            amount("water", "Water", 300),
            amount("superplasticizer", "Superplasticizer", 50),
            amount("coarse_aggregate", "Coarse aggregate", 1400),
            amount("fine_aggregate", "Fine aggregate", 1200),
            _number("age", "Age", "days", 1, 400, section="The test"),
        ],
        "targets": [_number("compressive_strength", "Compressive strength", "MPa", 0, 100)],
    }
    bands = [
        {"up_to": 25, "name": "Weak", "advice": "An example of advice: check the mix."},
        {"up_to": 55, "name": "Ordinary"},
        {"name": "Strong"},
    ]
    goal = {"kind": "within", "target": "compressive_strength", "amount": 7}
    policy = {"goal": goal, "bands": {"compressive_strength": bands}, "offline_answers": True}
    mixes = _shuffled_rows("concrete")
    plants = random.Random(0).choices(
        ["Plant A", "Plant B", "Mobile lab"], weights=[5, 3, 1], k=len(mixes)
    )
    rows = [mix | {"terminal": plant} for mix, plant in zip(mixes, plants, strict=True)]
    return Story(declaration, policy, rows, past_rows=700)
