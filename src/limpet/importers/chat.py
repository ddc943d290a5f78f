"""A chat log: one JSON object a line, with id, session, speaker, time and text."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from limpet.documents import DocumentError, read_bytes, read_document
from limpet.errors import LimpetError
from limpet.importers.sources import LONG_LINE, MAX_LINE_CHARACTERS, lines_of
from limpet.importers.times import readings, seconds, shows_day_first
from limpet.importers.transfer import Transfer, stable_id
from limpet.memory.records import ASSISTANT_SPEAKER, OWNER_SPEAKER, Memory

_TRAILING_COMMAS = re.compile(r"(?:,\s*+)?\},?\Z")
_OTHER_NAMES = {
    "content": "text",
    "message": "text",
    "role": "speaker",
    "author": "speaker",
    "timestamp": "time",
    "date": "time",
    "session_id": "session",
}


class _BadLineError(Exception):
    """Its arguments are the reason and, if it helps, the value at fault."""


class _Turn(NamedTuple):
    id: str
    session: str
    speaker: str
    time: datetime | None
    text: str


async def import_chat(transfer: Transfer, path: Path, day_first: bool | None = None) -> None:
    await transfer.add("turn", _ChatFile(transfer, path, day_first).memories())


class _ChatFile:
    def __init__(self, transfer: Transfer, path: Path, day_first: bool | None) -> None:
        self._transfer = transfer
        self._path = path
        self._stated_day_first = day_first
        self._start = read_bytes(path, 4096)
        if b"\0" in self._start[:4]:
            raise LimpetError(f"{path} is not UTF-8 text. Save it again with the UTF-8 encoding.")

    def memories(self) -> Iterator[Memory]:
        zone, modified = self._transfer.parts.settings.user.zone, self._path.stat().st_mtime
        source, opening = str(self._path), ""
        for identity, turn in _identified(self._turns()):
            # Session names mean nothing outside their file, and its first turn survives renaming and growth.
            opening = opening or identity
            yield Memory(
                id=identity,
                kind="turn",
                text=turn.text,
                time=seconds(turn.time, zone) if turn.time else modified,
                speaker=turn.speaker,
                thread=f"{opening}:{turn.session}",
                source=source,
                source_id=turn.id or None,
            )

    def _turns(self) -> Iterator[_Turn]:
        for place, entry in self._entries():
            try:
                yield self._turn(_fields(entry))
            except _BadLineError as error:
                reason, *value = error.args
                self._transfer.tally.skip(reason, ": ".join((place, *value)))

    def _turn(self, fields: dict[str, Any]) -> _Turn:
        if not (text := _words(fields.get("text"))):
            raise _BadLineError('no text under "text"')
        source_id, session, speaker = (_plain(fields.get(key)) for key in ("id", "session", "speaker"))
        if speaker.lower() in (OWNER_SPEAKER, ASSISTANT_SPEAKER):
            speaker = speaker.lower()
        return _Turn(source_id, session, speaker, self._time(_plain(fields.get("time"))), text)

    def _time(self, text: str) -> datetime | None:
        if not text:
            return None
        found = readings(text)
        if not found:
            raise _BadLineError("the time is not readable; write it like 2024-03-15T09:30", text[:40])
        if len(found) == 1:
            return found[0]
        if self._day_first is None:
            raise _BadLineError("the date is ambiguous; run again with --day-first or --month-first", text)
        return found[0 if self._day_first else 1]

    @cached_property
    def _day_first(self) -> bool | None:
        """As the owner says, or else as all the dates in the file that can be read only one way agree."""
        if self._stated_day_first is not None:
            return self._stated_day_first
        shown = set()
        for _, entry in self._entries():
            try:
                shown.add(shows_day_first(_fields(entry).get("time")))
            except _BadLineError:
                continue
        shown.discard(None)
        return shown.pop() if len(shown) == 1 else None

    def _entries(self) -> Iterator[tuple[str, object]]:
        if self._start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
            try:
                items = json.loads(read_document(self._path))
            except (DocumentError, ValueError, RecursionError):
                pass  # Line by line, what is sound in it still comes in.
            else:
                return ((f"item {number}", item) for number, item in enumerate(items, 1))
        return lines_of(self._transfer, self._path, errors="surrogateescape")


def _fields(entry: object) -> dict[str, Any]:
    if isinstance(entry, str):
        entry = _decoded(entry)
    if not isinstance(entry, dict):
        raise _BadLineError('not a JSON object like {"id", "session", "speaker", "time", "text"}')
    fields = {key.strip().lower(): value for key, value in entry.items()}
    return {name: fields[other] for other, name in _OTHER_NAMES.items() if other in fields} | fields


def _decoded(line: str) -> object:
    if len(line) > MAX_LINE_CHARACTERS:
        raise _BadLineError(LONG_LINE)
    try:
        return json.loads(_TRAILING_COMMAS.sub("}", line).encode(), strict=False)
    except UnicodeEncodeError:
        raise _BadLineError("not UTF-8 text; save the file again as UTF-8") from None
    except (ValueError, RecursionError):
        return None


def _words(text: object) -> str:
    """Models' logs hold a list of parts, of which only some are text."""
    parts = text if isinstance(text, list) else [text]
    said = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n\n".join(_plain(each) for each in said if not isinstance(each, list | dict | None)).strip()


def _plain(value: object) -> str:
    """JSON can spell half a character, which nothing can store."""
    return "" if value is None else str(value).strip().encode(errors="replace").decode()


def _identified(turns: Iterator[_Turn]) -> Iterator[tuple[str, _Turn]]:
    """A turn is known by its content. With no id, a second "ok" at the same time is another turn."""
    repeats: Counter[str] = Counter()
    latest = None
    for turn in turns:
        identity = stable_id("chat", turn.id, turn.session, turn.speaker, str(turn.time), turn.text)
        if not turn.id:
            if turn.time != latest:
                repeats.clear()
                latest = turn.time
            repeats[identity] += 1
            identity = stable_id(identity, repeats[identity])
        yield identity, turn
