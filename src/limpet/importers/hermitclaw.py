"""Adopting a HermitClaw box whole: the crab, its files and its memory stream."""

import json
import re
import stat
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, cast

import msgspec

from limpet.colony.box import IDENTITY, PLAN, STREAM, is_bookkeeping
from limpet.colony.feed import Kind
from limpet.colony.files import stamp_of
from limpet.colony.genome import Traits, traits_of
from limpet.colony.keeping import Colony
from limpet.colony.reports import is_report
from limpet.colony.roster import Crab, one_line_of
from limpet.core.messages import OUTSIDE
from limpet.documents import read_document
from limpet.errors import LimpetError
from limpet.files import disk
from limpet.files.scanning import scan
from limpet.importers.sources import lines_of
from limpet.importers.transfer import BATCH_MEMORIES, FORGOTTEN, Transfer, stable_id
from limpet.memory.records import ASSISTANT_SPEAKER, Memory
from limpet.prompts import prompt

_MOST_TEARS = 100
"""In one line. Each costs a pass over all of it."""
_EMBEDDING = re.compile(r'(?<!\\)"embedding":\s*\[[^\]"{]*\]')
_RECORD_START = re.compile(r'\{\s*"(?:id|timestamp|kind|content)"\s*:')


async def import_hermitclaw(transfer: Transfer, path: Path) -> None:
    folder = path.parent if path.name in (IDENTITY, STREAM) else path
    found = [folder, *sorted(folder.glob("*_box")), folder / "environment"]
    boxes = [each for each in found if (each / IDENTITY).is_file()]
    if not boxes:
        raise LimpetError(f"There is no {IDENTITY} in {path}. Name a crab's NAME_box folder.")
    colony = Colony(transfer.parts.keeper)
    for source in boxes[:1] if boxes[0] == folder else boxes:
        if source.is_relative_to(transfer.home.paths.crabs.resolve()):
            raise LimpetError(
                f"{source} is among Limpet's own crabs. Move it elsewhere, and import it from there."
            )
        crab = _adopt(transfer, colony, source)
        _copy_files(transfer, colony, crab, source)
        _Stream(transfer, colony, crab).take(source / STREAM)


def _adopt(transfer: Transfer, colony: Colony, source: Path) -> Crab:
    try:
        identity = msgspec.json.decode(read_document(source / IDENTITY))
        name = str(identity.get("name") or source.name.removesuffix("_box"))
        genome = str(identity.get("genome") or stable_id(name)).strip().lower()
        genome = genome if re.fullmatch("[0-9a-f]+", genome) else stable_id(genome)
        traits = msgspec.convert(
            msgspec.structs.asdict(traits_of(genome)) | (identity.get("traits") or {}), Traits
        )
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        raise LimpetError(f"{source / IDENTITY} is damaged ({error}). Mend it, and import again.") from None
    if known := colony.roster.get(one_line_of(name)):
        if known.genome != genome:
            raise LimpetError(f"Another crab is named {known.name}. Change the name in {source / IDENTITY}.")
        transfer.tally.known["crab"] += 1
        return known
    with colony.database.transaction(durable=True):
        crab = colony.roster.add(name, genome, traits, "", transfer.time(identity.get("born")))
        # Paused, or it would take its own files for gifts as they arrive, and spend unasked.
        colony.roster.update(crab, exposed=True, paused=True)
        colony.furnish(crab)
    transfer.tally.taken["crab"] += 1
    transfer.tally.notices.append(
        f"{crab.name} is paused. Set it to work with `limpet crab resume {crab.id}`."
    )
    return crab


def _copy_files(transfer: Transfer, colony: Colony, crab: Crab, source: Path) -> None:
    """What is in the box already stays: the crab may have worked on it since the last import."""
    box = colony.box(crab)
    for path, (mode, _, modified, *_) in sorted(scan(str(source), frozenset()).stamps.items()):
        name = Path(path).relative_to(source).as_posix()
        if stat.S_ISDIR(mode) or name in (IDENTITY, STREAM):
            continue
        if not stat.S_ISREG(mode) or disk.shown(name) != name:
            transfer.tally.skip("it is a link, or its name is not text", disk.shown(name))
        elif box.status(name) and not (name == PLAN and box.text(PLAN).strip() == prompt("crab/first_plan")):
            transfer.tally.known["file"] += 1
        else:
            try:
                with disk.open_file(Path(path)) as file:
                    box.write(name, file)
            except OSError as error:
                transfer.tally.skip(error.strerror or "it cannot be read", name)
                continue
            transfer.tally.taken["file"] += 1
            if (status := box.status(name)) and not is_bookkeeping(name):
                colony.files.note(crab, name, stamp_of(status.st_size, status.st_mtime_ns), given=True)
            if is_report(name) and (text := box.text(name)):
                colony.shelf.put(crab, name, transfer.scrub(text), modified / 1e9)


class _Stream:
    def __init__(self, transfer: Transfer, colony: Colony, crab: Crab) -> None:
        self._transfer = transfer
        self._colony = colony
        self._crab = crab
        self._latest: dict[str, str] = {}
        """Ids repeat, so a reference means the latest memory that had the id."""

    def take(self, file: Path) -> None:
        if not file.is_file():
            return
        records = self._records(file)
        while batch := list(islice(records, BATCH_MEMORIES)):
            with self._colony.database.transaction():
                self._store([each for record in batch if (each := self._read(record))])

    def _store(self, batch: list[tuple[Kind, Memory, int, list[str]]]) -> None:
        parts, colony, tally = self._transfer.parts, self._colony, self._transfer.tally
        forgotten = parts.keeper.forgotten(memory.id for _, memory, *_ in batch)
        added = {
            each.id for each in parts.memory.add(each[1] for each in batch if each[1].id not in forgotten)
        }
        lines = []
        for entry in batch:
            if (memory_id := entry[1].id) in forgotten:
                tally.skip(FORGOTTEN)
            elif memory_id in added:
                added.remove(memory_id)
                tally.taken["thought"] += 1
                colony.feed.add_memory(self._crab, *entry)
                lines.append(colony.stream_line(*entry))
            else:
                tally.known["thought"] += 1
        colony.box(self._crab).append(STREAM, "".join(lines))

    def _read(self, record: dict[str, Any]) -> tuple[Kind, Memory, int, list[str]] | None:
        transfer, content, old_id = self._transfer, record.get("content"), str(record.get("id"))
        if not (isinstance(content, str) and content.strip()):
            transfer.tally.skip("it has no content", old_id)
            return None
        kind = str(record.get("kind")).strip().lower()
        kind = kind if kind in ("reflection", "planning") else "thought"
        memory = Memory(
            id=stable_id(
                "hermitclaw", self._crab.id, old_id, transfer.moment(record.get("timestamp")), content.strip()
            ),
            kind="turn" if kind == "thought" else "summary",
            text=transfer.scrub(content.strip()),
            time=transfer.time(record.get("timestamp")),
            scope=self._crab.scope,
            label=OUTSIDE,
            speaker=ASSISTANT_SPEAKER,
            source=f"{self._crab.name}, a crab",
            source_id=old_id.encode(errors="replace").decode(),
            importance=_whole(record.get("importance"), 1, 10, 5),
        )
        references = record.get("references")
        cited = map(str, references if isinstance(references, list) else ())
        sources = [self._latest[each] for each in cited if each in self._latest]
        self._latest[old_id] = memory.id
        return cast("Kind", kind), memory, _whole(record.get("depth"), 0, 1000, 0), sources

    def _records(self, file: Path) -> Iterator[dict[str, Any]]:
        for place, line in lines_of(self._transfer, file, errors="replace"):
            records, is_whole = _records_in(_EMBEDDING.sub('"embedding":0', line))
            yield from records
            if not is_whole:
                self._transfer.tally.skip("a record is torn or is not JSON", place)


def _records_in(line: str) -> tuple[list[dict[str, Any]], bool]:
    """A torn line has the next record glued to it. Also returns whether nothing was torn."""
    records, place, tears = [], 0, 0
    while place < len(line) and tears < _MOST_TEARS:
        try:
            record, place = json.JSONDecoder().raw_decode(line, place)
        except (ValueError, RecursionError):
            following = _RECORD_START.search(line, place + 1)
            record, place = None, following.start() if following else len(line)
        if isinstance(record, dict):
            records.append(record)
        else:
            tears += 1
    return records, not tears


def _whole(value: Any, least: int, most: int, default: int) -> int:
    try:
        return min(max(round(float(value)), least), most)
    except (TypeError, ValueError, OverflowError):
        return default
