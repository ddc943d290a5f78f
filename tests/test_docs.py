"""The manual stays true."""

import re
from pathlib import Path

import pytest

from limpet.server.commands.base import Command
from scripts import references

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "".join(page.read_text(encoding="utf-8") for page in PAGES)


@pytest.mark.parametrize("name", references.REFERENCES)
def test_the_references_are_those_that_the_code_gives(name):
    written = (ROOT / "docs" / name).read_text(encoding="utf-8")
    assert written == references.page(name), "Run scripts/references.py"


def test_every_command_and_option_is_explained():
    unexplained = re.findall(r"^\| `(-.*)` \| +(?:\[.*\] )?\|$", references.page("commands.md"), re.MULTILINE)
    assert unexplained == []


def test_every_message_of_the_protocol_is_described():
    names = [each.__struct_config__.tag for each in Command.__subclasses__()]
    assert [name for name in names if f"`{name}`" not in MANUAL] == []


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {"", *(re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text(encoding="utf-8"))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert target.suffix != ".md" or anchor in anchors(target), f"{name}#{anchor}"
