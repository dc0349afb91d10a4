"""What a model leans on, which parameters give a target away, and what the data cannot teach."""

from collections.abc import Iterator, Sequence

import numpy as np

from taskbook.messages import Message
from taskbook.messages import training as messages
from taskbook.methods.arrays import Flags, Floats
from taskbook.model import coding
from taskbook.model.dataset import Dataset
from taskbook.model.grouping import Grouping
from taskbook.model.heads import Head
from taskbook.model.report import Significance
from taskbook.spec.columns import CategoricalColumn, ModelColumn
from taskbook.training.held_out import HeldOut

SHUFFLED_ROWS = 2000
# Fewer rows than this are shuffled several times, as one shuffle would be noisy.
ROWS_FOR_ONE_SHUFFLE = 500
SHUFFLES_OF_FEW_ROWS = 3
LEAST_ERROR = 1e-9
# Parameters can go if shuffling them all raises the error by less than this share.
HARMLESS_RISE = 0.02
# A model whose error rises by more than this without one parameter is nearly perfect.
NEARLY_PERFECT_RISE = 100
# A parameter leaks if it alone leaves less than this share of a constant answer's error.
LEAK_ERROR = 0.1
FEWEST_ROWS_FOR_LEAK = 30
# A parameter with fewer rows a value than this is taken as continuous.
ROWS_OF_A_LEVEL = 3
MOSTLY_EMPTY = 0.8
FEWEST_AT_A_LEVEL = 3


class _Shuffler:
    """Measures permutation importance on held-out rows."""

    def __init__(self, held: HeldOut) -> None:
        self.held = held
        rows = len(held.data)
        shuffles = SHUFFLES_OF_FEW_ROWS if rows < ROWS_FOR_ONE_SHUFFLE else 1
        random = np.random.default_rng(0)
        self.orders = [random.permutation(rows) for _ in range(shuffles)]
        self.errors_before = np.maximum(self._errors(held), LEAST_ERROR)

    def rise(self, parameters: Sequence[int]) -> float:
        """Return the largest share by which a target's error grows if these are shuffled."""
        x = self.held.data.x
        is_shuffled = np.isin(self.held.data.spec.column_owners, parameters)
        inputs = (np.where(is_shuffled, x[order], x) for order in self.orders)
        errors = [self._errors(self.held.with_inputs(shuffled)) for shuffled in inputs]
        return float((np.mean(errors, axis=0) / self.errors_before).max(initial=1)) - 1

    def with_harmless(self, spare: list[int], more: list[int], harmless: float) -> list[int]:
        """Return `spare` with as many `more` as can go with them.

        Of two that say the same, each seems spare until the other has gone.
        """
        if not more or self.rise(spare + more) < harmless:
            return spare + more
        if len(more) == 1:
            return spare
        half = len(more) // 2
        with_first_half = self.with_harmless(spare, more[:half], harmless)
        return self.with_harmless(with_first_half, more[half:], harmless)

    @staticmethod
    def _errors(held: HeldOut) -> Floats:
        return np.array([held.error(head) for head in held.data.heads if len(held.losses(head))])


def significance(held: HeldOut) -> Significance:
    """Return how far the error rises when each parameter is shuffled, and which could all go."""
    spec = held.data.spec
    shuffler = _Shuffler(held.sample(SHUFFLED_ROWS))
    rises = [shuffler.rise([position]) for position in range(spec.n)]
    # A nearly perfect model's error is so small that any jitter is a large share of it.
    harmless = HARMLESS_RISE * max(1, max(rises) / NEARLY_PERFECT_RISE)
    idle = [position for position in np.argsort(rises)[:-1].tolist() if rises[position] < harmless]
    spare = shuffler.with_harmless([], idle, harmless)
    names = list(spec.distinct_names.values())
    return Significance(
        rises=sorted(zip(names, rises, strict=True), key=lambda named: -named[1]),
        spare=[names[position] for position in spare],
    )


def leaks(data: Dataset) -> Iterator[Message]:
    """Warn of each parameter that all but gives a target away."""
    spec = data.spec
    if spec.n == 1:
        return  # Then that is just its job.
    independent = _independent_rows(data)
    for head in data.heads:
        rows = data.scorable[:, head.position] & independent
        x, y = data.x[rows], data.y[rows, head.position]
        if len(y) < FEWEST_ROWS_FOR_LEAK or not np.ptp(y):
            continue
        for parameter, columns in zip(spec.parameters, coding.parameter_columns(spec), strict=True):
            # That a date or a note says much is why it was made a parameter.
            is_plain = spec.columns[columns.start].is_plain
            if is_plain and _error_alone(head, x[:, columns], y) < LEAK_ERROR:
                yield messages.TargetLeaked(parameter=parameter.name, target=head.target.name)


def _independent_rows(data: Dataset) -> Flags:
    """Return one row of each case, as a copy would vouch for its twin; or all, if cases are few."""
    if data.split_rule.grouping is Grouping.RECORD:
        return np.ones(len(data), bool)
    _, first_rows = np.unique(np.nan_to_num(data.x, nan=np.inf), axis=0, return_index=True)
    return np.isin(np.arange(len(data)), first_rows)


def _error_alone(head: Head, codes: Floats, y: Floats) -> float:
    """Return the least error of answering by a parameter's columns, together or any one alone."""
    column_sets = [codes]
    if codes.shape[1] > 1:
        column_sets += np.hsplit(codes, codes.shape[1])
    return min(_neighbour_error(head, columns, y) for columns in column_sets)


def _neighbour_error(head: Head, codes: Floats, y: Floats) -> float:
    """Sort the rows by `codes` (rows, columns), and answer each by its neighbour."""
    # Ties are broken at random, as a file may be sorted by its target.
    order = np.lexsort((np.random.default_rng(0).random(len(y)), *codes.T))
    ordered = np.nan_to_num(codes[order], nan=np.inf)
    same_as_next = (ordered[1:] == ordered[:-1]).all(axis=1)
    distinct_values = 1 + np.count_nonzero(~same_as_next)
    # Going from one level to the next is no miss. Between neighbouring numbers it is.
    is_continuous = bool(distinct_values > len(y) / ROWS_OF_A_LEVEL)
    return head.neighbour_error(y[order], same_as_next | is_continuous, is_continuous)


def unlearnt(data: Dataset) -> Iterator[Message]:
    """Tell the admin what no model could learn from this dataset."""
    spec = data.spec
    yield from _idle_parameters(data)
    columns = [*spec.columns, *(target.column for target in spec.targets)]
    for column, codes in zip(columns, [*data.x.T, *data.y.T], strict=True):
        if rare := _rare_levels(column, codes):
            yield messages.RareLevels(field=column.name, levels=rare, fewer_than=FEWEST_AT_A_LEVEL)
    if data.split_rule.grouping is Grouping.VALUES_DESPITE_SUBJECTS:
        yield messages.TooFewSubjects()
    if data.split_rule.grouping is Grouping.RECORD:
        yield messages.FewCasesRepeated()


def _idle_parameters(data: Dataset) -> Iterator[Message]:
    spec = data.spec
    codes = np.nan_to_num(data.x, nan=np.inf)
    used = set(np.array(spec.column_owners)[(codes != codes[0]).any(axis=0)].tolist())
    gap_shares = coding.parameter_gaps(spec, data.x).mean(axis=0)
    for position, parameter in enumerate(spec.parameters):
        if position not in used and gap_shares[position] == 1:
            yield messages.AlwaysEmpty(parameter=parameter.name)
        elif position not in used:
            yield messages.NeverVaries(parameter=parameter.name)
        elif gap_shares[position] > MOSTLY_EMPTY:
            yield messages.MostlyEmpty(parameter=parameter.name, share=gap_shares[position])


def _rare_levels(column: ModelColumn, codes: Floats) -> list[str]:
    if not isinstance(column, CategoricalColumn):
        return []
    counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(column.levels))
    return [column.titles[code] for code in np.flatnonzero(counts < FEWEST_AT_A_LEVEL)]
