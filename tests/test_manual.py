"""The manual and the example configs keep up with the program."""

import re
from pathlib import Path

import pytest
import typer

from psorbf.cli.main import app, run_program
from psorbf.config.validation import setting_keys

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
SETTINGS = PAGES[ROOT / "docs" / "settings.md"]


def test_every_setting_is_documented():
    assert [key for key in setting_keys() if f"`{key}`" not in SETTINGS] == []


@pytest.mark.parametrize(("name", "command"), typer.main.get_command(app).commands.items())
def test_every_command_and_flag_is_documented(name, command):
    assert f"`psorbf {name} " in SETTINGS
    flags = [flag for option in command.params for flag in option.opts if flag.startswith("--")]
    assert [flag for flag in flags if not any(flag in text for text in PAGES.values())] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target].lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


@pytest.mark.parametrize("config", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.name)
def test_every_config_runs(config, tmp_path):
    assert run_program(["optimize", "--config", str(config), "--out", str(tmp_path)]) == 0
    (report,) = tmp_path.glob("*/report.json")
    assert "Could not draw" not in report.read_text("utf-8")
