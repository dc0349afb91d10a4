"""What a run loads. Each of these libraries would add half a second or more to every run."""

import subprocess
import sys

SCRIPT = """
import sys

sys.modules["sklearn"] = None  # Only the benchmarks install it, and LightGBM would load it.

from taskbook.model.dataset import Dataset, Example
from taskbook.services.jobs import registry
from taskbook.spec import Spec
from taskbook.training import pipeline

registry.kinds()
dose, size = ({"key": key, "type": "number", "min": 0, "max": 999} for key in ("dose", "size"))
examples = [Example({"dose": row % 7}, {"size": (row % 11) ** 2}) for row in range(250)]
data = Dataset.of(Spec(parameters=[dose], targets=[size]), examples)
pipeline.train(data, pipeline.TrainingConfig())
print(*{"scipy.stats", "sympy", "torch._dynamo", "fastapi"} & sys.modules.keys())
"""


def test_a_run_loads_no_slow_library_that_it_can_do_without():
    loaded = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)

    assert loaded.split() == []
