"""The tables of chats and memories, which commands and the terminal's slash commands both print."""

from collections.abc import Sequence
from datetime import tzinfo

from limpet.cli.common import print_table, say, when
from limpet.core.origin import OWNER_SCOPE
from limpet.home import Parts
from limpet.memory.quoting import day, excerpt
from limpet.memory.records import Hit, Kind, Memory

SHORT_ID = 8
ROW_TOKENS = 60
SCREENFUL = 50
KINDS_BY_OPTION: dict[str, tuple[Kind, ...]] = {
    "": ("note",),
    "--auto": ("fact", "summary"),
    "--all": ("note", "fact", "summary"),
}


def print_sessions(parts: Parts, limit: int) -> None:
    waiting = {entry.session for entry in parts.home.audit.waiting()}
    zone = parts.settings.user.zone
    rows = [
        (each.id, when(each.updated, zone), each.title + " (waits for your approval)" * (each.id in waiting))
        for each in parts.sessions.recent(limit)
    ]
    _print(("ID", "LAST USED", "TITLE"), rows, "No chats yet.")


def print_hits(hits: Sequence[Hit], zone: tzinfo, query: str) -> None:
    """A long text is shown where it matches the query."""
    rows = [
        (*_columns(hit.memory, zone), f"{hit.score:.2f}", in_brief(hit.memory, zone, query)) for hit in hits
    ]
    _print(("ID", "Date", "Kind", "Score", "Text"), rows, "Nothing found.")


def print_newest(parts: Parts, kinds: Sequence[Kind], limit: int | None) -> None:
    listed = parts.memory.list(kinds=kinds, limit=limit)
    print_memories(listed, parts.settings.user.zone)
    if older := parts.memory.count(kinds=kinds) - len(listed):
        say(f"And {older:,} older. `limpet memories --limit N` shows more, and `limpet search` finds one.")


def print_memories(listed: Sequence[Memory], zone: tzinfo) -> None:
    rows = [(*_columns(each, zone), each.wing or "-", in_brief(each, zone)) for each in listed]
    _print(("ID", "Date", "Kind", "Wing", "Text"), rows, "No memories of that kind yet.")


def in_brief(memory: Memory, zone: tzinfo, query: str = "") -> str:
    text = excerpt(memory.text, query, ROW_TOKENS)
    until = f" (until {day(memory.superseded_at, zone)})" if memory.superseded_at else ""
    scope = f"[{memory.scope}] " if memory.scope != OWNER_SCOPE else ""
    return f"{scope}{memory.title}: {text}{until}" if memory.title else f"{scope}{text}{until}"


def _columns(memory: Memory, zone: tzinfo) -> tuple[str, str, str]:
    return memory.id[:SHORT_ID], day(memory.time, zone), memory.kind


def _print(header: Sequence[str], rows: Sequence[Sequence[object]], if_empty: str) -> None:
    if rows:
        print_table(header, rows)
    else:
        say(if_empty)
