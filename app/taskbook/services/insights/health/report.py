"""A book's data health, as it is stored for the page to show."""

from pydantic import BaseModel

from taskbook.messages import AnyMessage
from taskbook.messages.health import TerminalDiffers
from taskbook.methods.arrays import Ints
from taskbook.services.jobs.analyses import Result

MOST_LISTED = 10
MOST_LINKED = 500
# Terminals are compared on a sample of this many records.
COMPARED_ROWS = 20_000
# Steepness compares every pair of this many records, so its work grows with the square.
PAIRED_ROWS = 4000


class Findings:
    """Collects lists of records that the table can open, each under a name.

    A name is made from what it stands for, so that a link still holds after the next analysis.
    """

    def __init__(self) -> None:
        self.ids_by_name: dict[str, list[int]] = {}

    def add(self, ids: Ints, name: str = "") -> str:
        """Keep these records and return their name. One record, or a pair, is named by its ids."""
        name = name or "-".join(map(str, ids))
        self.ids_by_name[name] = ids[:MOST_LINKED].tolist()
        return name


class Histogram(BaseModel):
    """Counts in equal bins from `low` to `high`."""

    low: float
    high: float
    counts: list[int]

    @property
    def heights(self) -> list[float]:
        """Each count as a share of the largest."""
        largest = max(self.counts) or 1
        return [count / largest for count in self.counts]


class LevelCounts(BaseModel):
    by_title: list[tuple[str, int]]

    @property
    def largest(self) -> int:
        return max(count for _, count in self.by_title) or 1


class Distribution(BaseModel):
    """What one model column holds: a `histogram` or `levels`, unless it is a date or a note."""

    field_key: str
    name: str
    gap_share: float
    histogram: Histogram | None = None
    levels: LevelCounts | None = None
    remark: AnyMessage | None = None


class Contradiction(BaseModel):
    """Records with equal parameters and different verdicts."""

    target_name: str
    records: int
    verdicts: list[str]  # The two extremes.
    error_floor: float | None  # None for levels.
    finding: str


class SteepPair(BaseModel):
    slope: float
    verdicts: list[str]
    finding: str


class TargetSteepness(BaseModel):
    """A target's Lipschitz constant, `plain` and with an allowance for noise."""

    target_name: str
    records: int
    plain: float
    noise: float | None  # ε, in the target's unit. None for levels.
    noise_is_estimated: bool
    with_noise: float
    pairs: list[SteepPair]

    @property
    def is_sampled(self) -> bool:
        return self.records == PAIRED_ROWS


class Suggestion(BaseModel):
    """The number that the rest of a record suggests for one of its cells."""

    name: str
    unit: str
    observed: float | None  # None for a gap.
    proposed: float
    finding: str


class Filling(BaseModel):
    """The errors are shares of the error of filling with the mean."""

    fitted_on: int
    linear_error: float
    nonlinear_error: float
    gaps: int
    filled: list[Suggestion]
    doubtful: list[Suggestion]


class Colouring(BaseModel):
    """One model column's value in each cell of the map, or None where it has none."""

    key: str
    name: str
    level_titles: list[str] | None
    values: list[float | None]  # The mean, or the position of the commonest level.


class MapCell(BaseModel):
    records: int
    finding: str


class KohonenMap(BaseModel):
    side: int
    fitted_on: int
    cells: list[MapCell]  # Row by row.
    colourings: list[Colouring]

    def colouring(self, key: str) -> Colouring | None:
        """Return the colouring with this key, or else the first."""
        matching = [colouring for colouring in self.colourings if colouring.key == key]
        return next(iter(matching or self.colourings), None)


class Health(Result):
    kind = "health"

    records: int  # Those that were checked, which in a large book are the newest.
    sample_records: int
    distributions: list[Distribution] = []
    odd_terminals: list[TerminalDiffers] = []
    copies: int = 0
    contradicted: int = 0  # Records in any contradiction, listed or not.
    contradictions: list[Contradiction] = []
    steepness: list[TargetSteepness] = []
    filling: Filling | None = None
    map: KohonenMap | None = None
    findings: dict[str, list[int]] = {}  # Records' ids, as `Findings` collects them.

    @property
    def worries(self) -> int:
        """How many kinds of trouble were found."""
        doubtful = self.filling.doubtful if self.filling else []
        troubles = [self.contradicted, self.copies, self.odd_terminals, doubtful]
        return len([trouble for trouble in troubles if trouble])

    @property
    def compared_records(self) -> int:
        return min(self.records, COMPARED_ROWS)
