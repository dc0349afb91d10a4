"""Operators, experts and an admin work on one book in a random order, fixed by a seed.

To try other seeds: `WALK_SEEDS=100:120 pytest tests/walk`. A failure prints the steps to it.
"""

import os

import pytest

from tests.walk.walker import Walk

LENGTH = 70
# Any seed must pass. These soon take every kind of step, and so are quick.
USUAL_SEEDS = {"sqlite": 3, "postgresql": 0}
OTHER_SEEDS = range(*map(int, os.environ.get("WALK_SEEDS", "0:0").split(":")))


@pytest.mark.parametrize("seed", OTHER_SEEDS or ["usual"])
@pytest.mark.long
def test_whatever_people_do_no_record_is_out_of_sight_and_no_value_is_lost(site, engine, seed):
    walk = Walk(site, f"{engine} {USUAL_SEEDS[engine] if seed == 'usual' else seed}")

    walk.go(LENGTH)
    walk.finish()
