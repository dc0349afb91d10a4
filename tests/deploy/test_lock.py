import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
LINES = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
# An index's address or a path would not parse.
PINS = [Requirement(line) for line in LINES if not line.startswith("#")]


def locked_versions(requirement):
    """Return one version, or several where systems differ."""
    name = canonicalize_name(requirement.name)
    return [next(iter(pin.specifier)).version for pin in PINS if pin.name == name]


def unmet(requirements):
    return [
        str(requirement)
        for requirement in requirements
        if not (versions := locked_versions(requirement))
        or not all(map(requirement.specifier.contains, versions))
    ]


def test_the_lock_meets_every_requirement_of_the_image_and_the_tests():
    extras = PROJECT["optional-dependencies"]
    lines = [*PROJECT["dependencies"], *extras["dask"], *extras["onnx"], *extras["dev"]]
    wanted = [Requirement(line) for line in lines if not line.startswith("taskbook")]

    assert unmet(wanted) == [], "Run `make lock`"


def test_the_lock_meets_what_pytorch_needs_besides_cuda():
    needs = [Requirement(line) for line in metadata.requires("torch")]

    # CUDA's packages and the extras have markers.
    assert unmet(need for need in needs if not need.marker) == [], "Mend deploy/lock.toml"


def test_the_lock_names_releases_that_any_system_can_fetch():
    loose_or_local = [
        str(pin)
        for pin in PINS
        if [clause.operator for clause in pin.specifier] != ["=="] or "+" in str(pin.specifier)
    ]

    assert loose_or_local == []
