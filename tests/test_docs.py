import re
from pathlib import Path

import pytest
import typer

from taskbook.cli import commands
from taskbook.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_setting_and_command_is_documented():
    names = [f"TASKBOOK_{name.upper()}" for name in Settings.model_fields]
    names += [f"taskbook {name}" for name in typer.main.get_command(commands.app).commands]

    manual = (ROOT / "docs" / "running.md").read_text(encoding="utf-8")

    assert [name for name in names if f"`{name}" not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path
        assert target.exists(), path
        if anchor:
            # A heading's anchor has no question mark.
            text = target.read_text(encoding="utf-8").lower().replace("?", "")
            assert f"# {anchor.replace('-', ' ')}\n" in text


def test_every_path_that_the_architecture_names_exists():
    text = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    paths = set(re.findall(r"`([a-z]+/[a-z_/.]*|tests/formats/\w+)`", text))

    assert len(paths) > 50
    homes = (ROOT, ROOT / "app" / "taskbook")
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == []
