"""How often the audit of a model that has taken over fails it wrongly, and how soon rightly.

    python -m benchmarks.audit

Errors are simulated as independent. The peer is the obvious test: a one-sided binomial test at 5%
of all the audited records so far, repeated after each.
"""

from collections.abc import Callable

import numpy as np
from scipy.stats import binom

from taskbook.methods import cusum
from taskbook.methods.arrays import Flags, Floats

AUDITS = 2000
RECORDS = 1000
LONGEST_WAIT = 4000
RATES = (0.02, 0.05, 0.1)

# Says, after each case of each audit, whether it has failed at an accepted rate.
Test = Callable[[Flags, float], Flags]


def by_cusum(is_wrong: Flags, accepted: float) -> Flags:
    return cusum.evidence(is_wrong, accepted) >= cusum.LIMIT


def by_binomial(is_wrong: Flags, accepted: float) -> Flags:
    most_errors = binom.ppf(0.95, np.arange(1, is_wrong.shape[1] + 1), accepted)
    return np.asarray(is_wrong.cumsum(axis=1) > most_errors)


def errors(*stretches: tuple[int, float]) -> Flags:
    """Return audits that go through stretches of so many records, each at its true rate."""
    rates = np.concatenate([np.full(length, rate) for length, rate in stretches])
    return np.random.default_rng(0).random((AUDITS, len(rates))) < rates


def false_alarms(test: Test, accepted: float, true_rate: float) -> float:
    return float(test(errors((RECORDS, true_rate)), accepted).any(axis=1).mean())


def delays(test: Test, accepted: float, good_records: int) -> Floats:
    """Return the records from a doubling of the accepted rate to the alarm, in each audit."""
    alarms = test(errors((good_records, accepted / 2), (LONGEST_WAIT, 2 * accepted)), accepted)
    after = alarms[~alarms[:, :good_records].any(axis=1), good_records:]
    return np.where(after.any(axis=1), after.argmax(axis=1) + 1, np.inf)


def main() -> None:
    print("| Accepted | Test | False, at half | False, at it | Delay | Delay, late |")
    for accepted in RATES:
        for name, test in (("CUSUM", by_cusum), ("Binomial", by_binomial)):
            cells = [f"{accepted:.0%}", name]
            for true_rate in (accepted / 2, accepted):
                cells.append(f"{false_alarms(test, accepted, true_rate):.1%}")
            for good_records in (0, RECORDS):
                waits = delays(test, accepted, good_records)
                median, most = np.quantile(waits, [0.5, 0.9], method="higher")
                cells.append(f"{median:,.0f} ({most:,.0f})")
            print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
