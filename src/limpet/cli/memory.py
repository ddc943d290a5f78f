"""Saving, finding, listing and forgetting memories."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, tzinfo

import click

from limpet.cli.common import (
    is_interactive,
    print_json,
    print_table,
    printable,
    queries,
    say,
    typed,
    with_home,
)
from limpet.core.origin import OWNER_SCOPE
from limpet.errors import UsageError
from limpet.home import Home
from limpet.memory.keeper import Keeper
from limpet.memory.quoting import day, excerpt
from limpet.memory.records import Hit, Kind, Memory

SHORT_ID = 8
_ROW_TOKENS = 60

INDEXING_SECONDS = 30


@click.command()
@click.option("--title", default="", help="A title for the note.")
@click.option("--pin", is_flag=True, help="Tell it to the model in every chat, whatever the subject.")
@click.argument("text", nargs=-1, required=True)
@with_home
async def remember(home: Home, title: str, pin: bool, text: tuple[str, ...]) -> None:
    """Save TEXT as a note, and print its id. With "-", the text is read from standard input."""
    parts = home.parts()
    parts.keeper.sync()
    note = parts.keeper.remember(typed(text), title=title)
    if pin:
        parts.keeper.pin(note)
    click.echo(note.id)
    await parts.memory.index(home.report)


@click.command()
@click.option("--limit", type=click.IntRange(1, 10_000), default=10, show_default=True, help="The most hits.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each query.")
@click.argument("query", nargs=-1, required=True)
@with_home
async def search(home: Home, limit: int, as_json: bool, query: tuple[str, ...]) -> None:
    """Search chats, notes, facts and documents. With "-", each line of standard input is a query."""
    parts = home.parts()
    zone = parts.settings.user.zone
    await parts.memory.warm()
    with suppress(TimeoutError):  # What is left is found by its words, and indexed another time.
        await asyncio.wait_for(parts.memory.index(), INDEXING_SECONDS)
    for asked in queries(" ".join(query).encode(errors="replace").decode()):
        parts.keeper.sync()
        hits = await parts.memory.search(asked, limit=limit)
        if as_json:
            print_json({"query": asked, "hits": [_described(hit, zone) for hit in hits]})
        else:
            print_hits(hits, zone, asked)


@click.command()
@click.option("--auto", is_flag=True, help="List the facts that were learned, instead of the saved notes.")
@click.option("--all", "both", is_flag=True, help="List both.")
@click.argument("memory_id", metavar="[ID]", required=False)
@with_home
async def memories(home: Home, auto: bool, both: bool, memory_id: str | None) -> None:
    """List the saved notes, or show one memory with its source and history."""
    parts = home.parts()
    parts.keeper.sync()
    if memory_id is not None:
        return print_memory(parts.memory.find(memory_id), parts.keeper)
    kinds: list[Kind] = ["note", "fact", "summary"] if both else ["fact", "summary"] if auto else ["note"]
    return print_memories(parts.memory.list(kinds=kinds), parts.settings.user.zone)


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Don't ask first.")
@click.argument("memory_id", metavar="ID")
@with_home
async def forget(home: Home, yes: bool, memory_id: str) -> None:
    """Remove the memory whose id starts with ID, with its source and every copy."""
    parts = home.parts()
    memory = parts.memory.find(memory_id)
    if not yes:
        if not is_interactive():
            raise UsageError("Forgetting cannot be undone, and there is no terminal to ask on. Add --yes.")
        say(_summary(memory, parts.settings.user.zone))
        click.confirm("Forget this for good?", abort=True, err=True)
    parts.keeper.forget(memory)
    click.echo(f"Forgot {memory.id}.")


def print_hits(hits: Sequence[Hit], zone: tzinfo, query: str = "") -> None:
    """A long text is shown where it matches the query."""
    if not hits:
        return say("Nothing found.")
    rows = [
        (*_columns(hit.memory, zone), f"{hit.score:.2f}", _summary(hit.memory, zone, query)) for hit in hits
    ]
    return print_table(("ID", "Date", "Kind", "Score", "Text"), rows)


def print_memories(listed: Sequence[Memory], zone: tzinfo) -> None:
    if not listed:
        return say("No memories of that kind yet.")
    rows = [(*_columns(each, zone), each.wing or "-", _summary(each, zone)) for each in listed]
    return print_table(("ID", "Date", "Kind", "Wing", "Text"), rows)


def print_memory(memory: Memory, keeper: Keeper) -> None:
    zone, source, versions = (
        keeper.settings.user.zone,
        keeper.attribution(memory),
        keeper.facts.versions(memory),
    )
    details = {
        "ID": memory.id,
        "Title": memory.title,
        "Kind": f"{memory.kind}, with outside text" if memory.label.outside else memory.kind,
        "Wing": memory.wing,
        "Importance": f"{memory.importance} of 10",
        "Scope": memory.scope,
        "Source": source.words,
        "You said": source.said and excerpt(source.said, memory.text, 2 * _ROW_TOKENS),
        "True until": memory.superseded_at and day(memory.superseded_at, zone),
        "File": keeper.files.path_of(memory),
    }
    lines = [f"{f'{name}:':12}{value}" for name, value in details.items() if value]
    click.echo(printable("\n".join([memory.text, "", *lines])))
    if len(versions) > 1:
        click.echo("\nHistory:")
        print_memories(versions, zone)


def _columns(memory: Memory, zone: tzinfo) -> tuple[str, str, str]:
    return memory.id[:SHORT_ID], day(memory.time, zone), memory.kind


def _summary(memory: Memory, zone: tzinfo, query: str = "") -> str:
    text = excerpt(memory.text, query, _ROW_TOKENS)
    until = f" (until {day(memory.superseded_at, zone)})" if memory.superseded_at else ""
    scope = f"[{memory.scope}] " if memory.scope != OWNER_SCOPE else ""
    return f"{scope}{memory.title}: {text}{until}" if memory.title else f"{scope}{text}{until}"


def _described(hit: Hit, zone: tzinfo) -> dict[str, object]:
    def moment(time: float) -> str:
        return datetime.fromtimestamp(time, zone).isoformat(timespec="seconds")

    memory = hit.memory
    return {
        "id": memory.id,
        "source_id": memory.source_id,
        "text": memory.text,
        "score": round(hit.score, 4),
        "time": moment(memory.time),
        "kind": memory.kind,
        "title": memory.title,
        "speaker": memory.speaker,
        "source": memory.source,
        "wing": memory.wing,
        "importance": memory.importance,
        "superseded_at": memory.superseded_at and moment(memory.superseded_at),
    }
