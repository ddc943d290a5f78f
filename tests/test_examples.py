"""Every example in the manual is run, in a fresh home with a model server on loopback.

A comment on the line above an example changes that. With `<!-- file: PATH -->` it is saved in the home and
loaded from there. With `<!-- needs: WHAT -->` it cannot run here, and its commands are only parsed.
"""

import asyncio
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import click
import pytest
from PIL import Image

from limpet.cli.main import cli
from limpet.settings.loading import validate
from limpet.tools.plugins import ENTRY_POINT_GROUP
from tests.fakes.model_server import ModelServer
from tests.fakes.service import KEY, serving

ROOT = Path(__file__).parent.parent
FENCED = re.compile(
    r"^(?: *<!-- (needs|file): (.*?) -->\n)? *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL
)
ONLY_SHOWN = ("text", "json", "yaml", "mermaid")


class Example(NamedTuple):
    page: str
    mark: str
    detail: str
    language: str
    text: str


EXAMPLES = [
    Example(page.name, *found)
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for found in FENCED.findall(page.read_text(encoding="utf-8"))
]


def each_example(language, mark="", pages=None):
    chosen = [
        each
        for each in EXAMPLES
        if each.language in language.split() and each.mark == mark and each.page in (pages or [each.page])
    ]
    return pytest.mark.parametrize("example", chosen, ids=lambda each: each.page)


@pytest.fixture
def shell(configure, tmp_path):
    """Runs a script in a git repository that holds the files which the examples name."""
    folder = tmp_path / "work"
    folder.mkdir()
    Image.new("RGB", (8, 8)).save(folder / "photo.png")
    (folder / "questions.txt").write_text("where is the boat?\n")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def run(script):
        command = ["bash", "-euo", "pipefail", "-c", script]
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, check=False, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("git init -q && git add --intent-to-add questions.txt")
    with ModelServer() as server:
        provider = {"name": "openai-compatible", "base_url": server.base_url}
        configure(provider=provider, agent={"model": "test-model"}, memory={"embed_provider": "none"})
        yield run


def test_no_example_escapes():
    checked = {("sh", ""), ("sh", "needs"), ("powershell", "needs"), ("console", ""), ("toml", "")}
    unchecked = [
        each
        for each in EXAMPLES
        if (each.language, each.mark) not in checked
        and each.mark != "file"
        and each.language not in ONLY_SHOWN
        # The example of a domain is run by tests/integrations/test_domains.py.
        and not (each.language == "python" and each.page in ("python.md", "api.md", "domains.md"))
    ]
    assert unchecked == []


@each_example("sh")
def test_commands_run(example, shell):
    shell(example.text)


@each_example("console")
def test_commands_print_what_is_shown(example, shell):
    for step in example.text.split("$ ")[1:]:
        command, _, shown = step.partition("\n")
        assert shell(command) == shown


@each_example("sh powershell", "needs")
def test_commands_that_cannot_run_here_exist(example):
    for line in re.findall(r"(?:^ *|&& |\| )limpet ([^|&<>\n]*)", example.text, re.MULTILINE):
        command, words = cli, shlex.split(line, comments=True)
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
        assert command, line
        assert command.make_parser(click.Context(command)).parse_args(words)[1] == [], line


@each_example("toml")
def test_settings_are_valid(example):
    assert validate(tomllib.loads(example.text), source=example.page)


@each_example("python", pages=["python.md"])
def test_programs_run(example, model, capsys):
    exec(example.text, {"__name__": "__main__"})
    assert "Noted." in capsys.readouterr().out


@each_example("python", pages=["api.md"])
async def test_clients_reach_the_service(example, model, capsys, monkeypatch):
    monkeypatch.setenv("LIMPET_SERVER_KEY", KEY)
    async with serving() as service:
        await asyncio.to_thread(exec, example.text.replace("http://127.0.0.1:8765", service.url), {})
    assert capsys.readouterr().out == "Noted.\n"


@each_example("python toml markdown", "file")
async def test_files_are_loaded(example, limpet, paths):
    file = paths.config / example.detail
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(example.text, encoding="utf-8")
    match Path(example.detail).parts:
        case ["agents", _]:
            assert limpet.parts.specialists.get(file.stem).examples
        case ["tools", _]:
            assert file.stem in [each.name for each in await limpet.toolbox.everything()]
        case ["skills", name, _]:
            assert name in [each.name for each in limpet.parts.skills.list()]
        case _:
            assert ENTRY_POINT_GROUP in tomllib.loads(example.text)["project"]["entry-points"]
