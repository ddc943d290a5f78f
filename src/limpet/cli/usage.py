"""`limpet usage`."""

from collections.abc import Mapping

import click
from msgspec.structs import asdict

from limpet.cli.common import print_json, print_table, with_home
from limpet.cli.options import json_option
from limpet.cli.wording import glimpse
from limpet.core.ledger import Total
from limpet.core.wording import dollars
from limpet.home import Home, Parts
from limpet.schedule.runs import Runs

CHATS_SHOWN = 10


@click.command()
@click.option("--days", type=click.IntRange(1, 3660), default=30, show_default=True, help="How far back.")
@json_option
@with_home
async def usage(home: Home, days: int, as_json: bool) -> None:
    """Show tokens and cost by day, chat and purpose."""
    parts = home.parts()
    ledger = parts.ledger
    tables: dict[str, Mapping[str, Total] | Mapping[str | None, Total]] = {
        "day": ledger.by_day(days),
        "session": ledger.by("session", days),
        "purpose": ledger.by("purpose", days),
        "model": ledger.by("model", days),
    }
    if as_json:
        lists = {
            f"by_{name}": [{name: key, **asdict(total)} for key, total in table.items()]
            for name, table in tables.items()
        }
        print_json({"today": ledger.today(), "caps": parts.settings.budget, **lists})
        return
    click.echo(today_line(parts))
    for name, table in tables.items():
        rows = list(table.items())
        if name == "session":
            name, rows = "chat", [(_chat_name(parts, key), total) for key, total in rows[:CHATS_SHOWN]]
        if rows:
            click.echo()
            header = (name.upper(), "CALLS", "IN", "CACHE READ", "CACHE WRITE", "OUT", "COST")
            print_table(header, [(key, *_cells(total)) for key, total in rows])


def today_line(parts: Parts) -> str:
    today, caps = parts.ledger.today(), parts.settings.budget
    tokens = today.input_tokens + today.output_tokens
    line = f"Today: {dollars(today.cost)} of {dollars(caps.daily_usd)}, {tokens:,}"
    line += " tokens" if caps.daily_tokens is None else f" of {caps.daily_tokens:,} tokens"
    if today.unpriced_tokens:
        line += f" ({today.unpriced_tokens:,} of them at an unknown price)"
    return f"{line}. Caching saved {dollars(today.saved)}." if today.saved > 0 else f"{line}."


def cost_of(total: Total) -> str:
    known = dollars(total.cost)
    return known if not total.unpriced_tokens else f"{known} + unknown" if total.cost else "unknown"


def _chat_name(parts: Parts, session_id: str | None) -> str:
    if session_id is None:
        return "(no chat)"
    found = parts.sessions.get(session_id) or Runs(parts.home.database).get(session_id)
    return glimpse(f"{session_id} {found.title if found else '(deleted)'}", 44)


def _cells(total: Total) -> list[str]:
    counts = (
        total.calls,
        total.input_tokens,
        total.cache_read_tokens,
        total.cache_write_tokens,
        total.output_tokens,
    )
    return [*(f"{count:,}" for count in counts), cost_of(total)]
