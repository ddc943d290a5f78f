"""The options that several commands take."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from limpet.cli.completion import chat_ids

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
json_lines_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
events_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the protocol's events, one a line."
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Don't ask first.")
agent_option = click.option("--agent", metavar="NAME", help="Talk to a specialist.")
session_option = click.option(
    "--session",
    "session_id",
    metavar="ID",
    help="Go on in this chat, or start one with this id.",
    shell_complete=chat_ids,
)


def limit_option(default: int = 30, most: int = 1_000_000) -> Callable[[F], F]:
    return click.option(
        "--limit", type=click.IntRange(1, most), default=default, show_default=True, help="The most to show."
    )


def zone_name(typed: str) -> str | None:
    """The time zone that was given by its name or its city, in any case."""
    from zoneinfo import available_timezones

    wanted = typed.strip().replace(" ", "_").casefold()
    zones = {zone.casefold(): zone for zone in available_timezones()}
    by_city = [zone for name, zone in zones.items() if name.endswith(f"/{wanted}")]
    return zones.get(wanted) or (by_city[0] if len(by_city) == 1 else None)
