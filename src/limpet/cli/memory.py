"""Saving, finding, listing and forgetting memories."""

import asyncio
import sys
from contextlib import suppress
from datetime import tzinfo

import click

from limpet.cli.common import confirm, print_json, printable, queries, typed, with_home
from limpet.cli.listings import (
    KINDS_BY_OPTION,
    ROW_TOKENS,
    SCREENFUL,
    in_brief,
    print_hits,
    print_memories,
    print_newest,
)
from limpet.cli.options import json_lines_option, limit_option, yes_option
from limpet.home import Home
from limpet.memory.keeper import Keeper
from limpet.memory.quoting import day, excerpt, moment
from limpet.memory.records import Hit, Memory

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
@limit_option(10, most=10_000)
@json_lines_option
@click.argument("query", nargs=-1, required=True)
@with_home
async def search(home: Home, limit: int, as_json: bool, query: tuple[str, ...]) -> None:
    """Search chats, notes, facts and documents. With "-", each line of standard input is a query."""
    parts = home.parts()
    zone = parts.settings.user.zone
    await parts.memory.warm()
    with suppress(TimeoutError):  # What is left is found by its words, and indexed another time.
        await asyncio.wait_for(parts.memory.index(), INDEXING_SECONDS)
    for asked in queries(home.scrub(" ".join(query))):
        parts.keeper.sync()
        hits = await parts.memory.search(asked, limit=limit)
        if as_json:
            print_json({"query": asked, "hits": [_described(hit, zone) for hit in hits]})
        else:
            print_hits(hits, zone, asked)


@click.command()
@click.option("--auto", is_flag=True, help="List the facts that were learned, instead of the saved notes.")
@click.option("--all", "both", is_flag=True, help="List both.")
@click.option(
    "--limit",
    type=click.IntRange(1, 10**9),
    help=f"The most to show. By default, {SCREENFUL} on a terminal and all in a pipe.",
)
@click.argument("memory_id", metavar="[ID]", required=False)
@with_home
async def memories(home: Home, auto: bool, both: bool, limit: int | None, memory_id: str | None) -> None:
    """List the saved notes, newest first, or show one memory with its source and history."""
    parts = home.parts()
    parts.keeper.sync()
    if memory_id is not None:
        _print_memory(parts.memory.find(memory_id), parts.keeper)
    else:
        kinds = KINDS_BY_OPTION["--all" if both else "--auto" if auto else ""]
        print_newest(parts, kinds, limit or (SCREENFUL if sys.stdout.isatty() else None))


@click.command()
@yes_option
@click.argument("memory_id", metavar="ID")
@with_home
async def forget(home: Home, yes: bool, memory_id: str) -> None:
    """Remove the memory whose id starts with ID, with its source and every copy."""
    parts = home.parts()
    memory = parts.memory.find(memory_id)
    confirm(f"{in_brief(memory, parts.settings.user.zone)}\nForget this for good?", yes)
    left = parts.keeper.forget(memory)
    click.echo(printable("\n".join([f"Forgot {memory.id}.", *left])))


def _print_memory(memory: Memory, keeper: Keeper) -> None:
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
        "You said": source.said and excerpt(source.said, memory.text, 2 * ROW_TOKENS),
        "True until": memory.superseded_at and day(memory.superseded_at, zone),
        "File": keeper.files.path_of(memory),
    }
    lines = [f"{f'{name}:':12}{value}" for name, value in details.items() if value]
    click.echo(printable("\n".join([memory.text, "", *lines])))
    if len(versions) > 1:
        click.echo("\nHistory:")
        print_memories(versions, zone)


def _described(hit: Hit, zone: tzinfo) -> dict[str, object]:
    memory = hit.memory
    return {
        "id": memory.id,
        "source_id": memory.source_id,
        "text": memory.text,
        "score": round(hit.score, 4),
        "time": moment(memory.time, zone),
        "kind": memory.kind,
        "title": memory.title,
        "speaker": memory.speaker,
        "source": memory.source,
        "wing": memory.wing,
        "importance": memory.importance,
        "superseded_at": memory.superseded_at and moment(memory.superseded_at, zone),
    }
