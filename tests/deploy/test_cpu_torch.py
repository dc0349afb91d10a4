"""The README's install, with real pip, against indexes of empty stand-ins for PyTorch."""

import os
import re
import subprocess
import sys
import venv
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pip
import pytest

from tests.support.site import free_port

ROOT = Path(__file__).parents[2]
LOCK = ROOT / "constraints.txt"
[VERSION] = re.findall(r"^torch==(\S+)", LOCK.read_text(encoding="utf-8"), re.MULTILINE)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has two builds")


def publish(index, name, version, needs=()):
    """Put a wheel with no code in an index's folder."""
    (index / name).mkdir(parents=True, exist_ok=True)
    headers = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    headers += [f"Requires-Dist: {need}" for need in needs]
    about = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(index / name / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{about}/METADATA", "\n".join(headers))
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{about}/RECORD", "")


class Machine:
    """An empty virtual environment, whose pip knows only the two indexes on this server."""

    def __init__(self, folder, url, paths_asked):
        self.paths_asked = paths_asked
        venv.create(folder, symlinks=True)
        self.python = folder / "bin" / "python"
        [self.packages] = folder.glob("lib/*/site-packages")
        (self.packages / "pip").symlink_to(Path(pip.__file__).parent)
        self.environment = {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_NO_CACHE_DIR": "1",
            "PIP_INDEX_URL": f"{url}/default",
            "TORCH_INDEX": f"{url}/pytorch",
        }

    def run(self, *arguments):
        command = [self.python, *arguments]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stderr

    def run_script(self):
        return self.run(ROOT / "deploy" / "cpu_torch.py")

    def install_the_rest(self):
        self.run("-m", "pip", "install", "--constraint", LOCK, "torch")

    def installed(self):
        return {folder.stem for folder in self.packages.glob("*.dist-info")}


@pytest.fixture
def machine(tmp_path):
    publish(tmp_path / "default", "cuda", "1")
    publish(tmp_path / "default", "common", "1")
    for version in (VERSION, "99"):
        publish(tmp_path / "default", "torch", version, needs=["common", "cuda"])
        publish(tmp_path / "pytorch", "torch", f"{version}+cpu", needs=["common"])
    paths_asked = []

    class Indexes(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            paths_asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Indexes, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield Machine(tmp_path / "venv", f"http://127.0.0.1:{server.server_port}", paths_asked)
        finally:
            server.shutdown()


def test_an_ordinary_machine_gets_the_locked_cpu_build_and_no_cuda(machine):
    machine.run_script()
    machine.install_the_rest()

    assert machine.installed() == {f"torch-{VERSION}+cpu", "common-1"}


def test_a_build_that_pip_finds_by_itself_spares_pytorchs_index(machine, tmp_path):
    machine.environment["PIP_FIND_LINKS"] = str(tmp_path / "pytorch" / "torch")

    machine.run_script()

    assert machine.installed() == {f"torch-{VERSION}+cpu"}
    assert [path for path in machine.paths_asked if path.startswith("/pytorch")] == []


def test_without_pytorchs_index_the_install_warns_and_takes_the_default_build(machine):
    machine.environment["TORCH_INDEX"] = f"http://127.0.0.1:{free_port()}"

    said = machine.run_script()
    machine.install_the_rest()

    assert "several GB" in said
    assert said.count("Retrying") == 1
    assert machine.installed() == {f"torch-{VERSION}", "common-1", "cuda-1"}
