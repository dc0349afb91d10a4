"""A book whose loss follows the season, the years, and some words of a note."""

import math
import random
from datetime import date, timedelta

FIELDS = {
    "parameters": [
        {"key": "day", "type": "date", "required": False},
        {"key": "remark", "type": "note", "required": False},
    ],
    "targets": [{"key": "loss", "type": "number", "min": -100, "max": 200}],
    "context": [],
}
FILLERS = ["north", "corner", "checked", "today", "rows", "Ivanova"]
# Each with what it adds to the loss.
SIGNS = {"rust": 20, "здоровые": -15, "叶片发黄": 20, "": 0}


def seasonal_loss(day):
    """It peaks at New Year."""
    return 40 + 15 * math.cos(2 * math.pi * day.timetuple().tm_yday / 365)


def rows(count, days=3 * 365, rise_a_year=0):
    """Return (values, verdicts) pairs from so many days after 1 January 2021."""
    draw = random.Random(0)
    made = []
    for _ in range(count):
        passed, sign = draw.randrange(days), draw.choice(list(SIGNS))
        day = date(2021, 1, 1) + timedelta(passed)
        remark = " ".join([*draw.sample(FILLERS, 2), sign]).strip()
        loss = seasonal_loss(day) + SIGNS[sign] + rise_a_year * passed / 365 + draw.gauss(0, 2)
        made.append(({"day": day.isoformat(), "remark": remark}, {"loss": round(loss, 1)}))
    return made
