"""`limpet config`."""

import tomllib
from contextlib import closing
from pathlib import Path
from typing import Any

import click
import msgspec

from limpet.cli.common import say, with_home
from limpet.database import Database
from limpet.errors import UsageError
from limpet.home import Home
from limpet.paths import Paths
from limpet.schedule.store import Schedule
from limpet.settings import SettingsError, load_settings
from limpet.settings.public import public_settings
from limpet.settings.saving import save_settings


@click.group()
def config() -> None:
    """Show or change settings."""


@config.command()
@with_home
async def show(home: Home) -> None:
    """Print the settings in force here as JSON, without secrets."""
    settings = home.parts(home.origin("terminal", Path.cwd()).project).settings
    click.echo(home.scrub(msgspec.json.format(msgspec.json.encode(public_settings(settings))).decode()))


@config.command()
def path() -> None:
    """Print where the settings file is."""
    click.echo(Paths.discover().settings)


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
def set_(key: str, value: str) -> None:
    """Change one setting, as in: limpet config set budget.daily_usd 10

    A list is written as in the file: limpet config set web.allow_hosts '["wiki.lan"]'
    """
    try:
        typed = tomllib.loads(f"value = {value}")["value"]
        _save(key, typed)
    except (tomllib.TOMLDecodeError, SettingsError):
        _save(key, value)  # Text needs no quotes here, even when it looks like a number.


@config.command()
@click.argument("key")
def unset(key: str) -> None:
    """Put one setting back to its default."""
    _save(key, None)


def _save(key: str, value: Any) -> None:
    if "." not in key:
        raise UsageError(f"Name the table too, as in budget.daily_usd; {key!r} alone is not a setting.")
    for name in reversed(key.split(".")):
        value = {name: value}
    paths = Paths.discover()
    save_settings(paths, value)
    if key == "user.timezone":
        with closing(Database(paths.database)) as database:
            Schedule(database).follow_zone(load_settings(paths).user.timezone)
    say("Saved.")
