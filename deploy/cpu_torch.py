"""Install PyTorch's CPU build into the Python that runs this. Run it before installing Taskbook.

On Linux, the default index has only the build with CUDA: several GB that Taskbook never uses.
If no CPU build can be had, this says so and succeeds, and Taskbook's install fetches that one.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

LOCK = Path(__file__).parents[1] / "constraints.txt"
TORCH_INDEX = os.environ.get("TORCH_INDEX") or "https://download.pytorch.org/whl/cpu"
# Left alone, pip waits minutes for a host that a firewall hides.
GIVE_UP_SOON = ("--retries", "1", "--timeout", "10")


def cpu_build() -> str:
    """Return the requirement for the CPU build of the locked release."""
    [version] = re.findall(r"^torch==(\S+)", LOCK.read_text(encoding="utf-8"), re.MULTILINE)
    return f"torch=={version}+cpu"


def pip_install(*arguments: str) -> subprocess.CompletedProcess[str]:
    """Install one package without those it needs, which PyTorch's index has only in part."""
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
    return subprocess.run(
        [*command, *GIVE_UP_SOON, *arguments], capture_output=True, text=True, check=False
    )


def main() -> None:
    if sys.platform != "linux":
        return  # The default build has no CUDA there.
    requirement = cpu_build()
    print(f"Installing {requirement}, about 200 MB.", file=sys.stderr)
    # It may be installed already, or be in a mirror or folder that pip is set to use.
    if pip_install(requirement).returncode == 0:
        return
    attempt = pip_install("--index-url", TORCH_INDEX, requirement)
    if attempt.returncode != 0:
        print(
            f"{attempt.stderr}\n"
            "PyTorch's CPU build could not be installed, so the next step will fetch the build "
            "with CUDA. It works as well, but takes several GB. To avoid that, set TORCH_INDEX to "
            "an index that has the CPU build, or PIP_FIND_LINKS to a folder with it.",
            file=sys.stderr,
        )


if __name__ == "__main__":
    main()
