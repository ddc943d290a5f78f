"""The questions that come once, on a terminal, before the first turn."""

from contextlib import aclosing
from pathlib import Path

import click

import limpet
from limpet.cli.common import say
from limpet.home import Home
from limpet.models.proposal import propose
from limpet.paths import Paths
from limpet.settings.loading import FOLDER_FILE

PROJECT_MARKERS = (".git", FOLDER_FILE, "pyproject.toml", "package.json", "Cargo.toml", "go.mod", "Makefile")


async def welcome() -> None:
    async with aclosing(Home(Paths.discover())) as home:
        await confirm_model(home)
        _ask_about_folder(home, Path.cwd().resolve())


async def confirm_model(home: Home) -> None:
    proposal = await propose(home.parts().settings, home.keys)
    if proposal is None:
        return
    from limpet.settings.saving import save_settings

    say(proposal.explanation)
    if _key("Press Enter to go on, or any other key to stop and run `limpet setup`. ") not in "\r\ny":
        raise click.Abort
    save_settings(home.paths, proposal.changes)


def _ask_about_folder(home: Home, folder: Path) -> None:
    project = next((each for each in (folder, *folder.parents) if _is_project(each)), None)
    if project is None or home.grants.is_trusted(folder) is not None:
        return
    say(f"May Limpet work in {project}? It could then read and change files there, with undo.")
    home.grants.set_trust(project, _key("[y]es or [n]o; `limpet grants` changes it later. ") == "y")


def _is_project(folder: Path) -> bool:
    """Not the home folder, which holds everything, nor the one that Limpet's own code runs from."""
    holds_too_much = any(
        each.resolve().is_relative_to(folder) for each in (Path.home(), Path(limpet.__file__))
    )
    return not holds_too_much and any((folder / marker).exists() for marker in PROJECT_MARKERS)


def _key(question: str) -> str:
    click.echo(question, err=True, nl=False)
    key = click.getchar()
    click.echo(err=True)
    return key[:1].lower()
