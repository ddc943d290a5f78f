"""A stored chat as the events that it once gave, so that a client needs only one way to draw a turn."""

import math
import time
from collections.abc import Iterator, Sequence

from limpet.core.events import (
    Chunk,
    Compacted,
    Event,
    Failed,
    Notice,
    ToolCalled,
    ToolFinished,
)
from limpet.core.history import History, Stored
from limpet.core.messages import Message, Note, ToolCall, ToolOutput
from limpet.core.recovery import CUT_OFF
from limpet.core.toolbox import unwrapped
from limpet.home import Home, Parts
from limpet.memory.engine import recalled
from limpet.notifications import Outbox
from limpet.server.client import Frame
from limpet.server.hub import as_frame
from limpet.vault.passphrase import Passphrase

PAGE_MESSAGES = 60


def just_said(home: Home, text: str, attachments: Sequence[str] = (), message_id: str | None = None) -> Frame:
    """As it will be stored: without keys or the passphrase."""
    return _said(home.scrub(Passphrase(home.paths).hide(text)), attachments, time.time(), message_id)


def _said(text: str, attachments: Sequence[str], at: float, message_id: str | None = None) -> Frame:
    return {
        "type": "user_message",
        "text": text,
        "attachments": attachments,
        "time": at,
        "message_id": message_id,
    }


def page(parts: Parts, session_id: str, before: int | None) -> tuple[list[Frame], int | None]:
    """The last whole turns before a message, and the `before` of the page above them, if there is one."""
    history = parts.sessions.history(session_id)
    stored = history.read(before=before, last=PAGE_MESSAGES)
    earlier = history.read(before=stored[0].id, last=1) if stored else []
    while earlier and not _starts_turn(stored[0].message):
        stored[:0], earlier = earlier, history.read(before=earlier[0].id, last=1)

    compactions = {each.opened_after: each.first for each in history.compactions()}
    frames: list[Frame] = []
    since = earlier[0].time if earlier else 0
    turns = _turns(stored)
    below = history.read(first=before, before=before + 1) if before else []
    ends = [*(turn[0].time for turn in turns[1:]), below[0].time if below else math.inf]
    news = Outbox(parts.home.database).asked_for_in(session_id, stored[0].time) if stored else []
    for turn, end in zip(turns, ends, strict=False):
        names: dict[str, str] = {}
        for each in turn:
            frames += _frames(parts, each, names, steering=each is not turn[0])
            if each.id in compactions:
                frames.append(as_frame(_compaction(history, compactions[each.id], each.id)))
        frames.append(as_frame(_ending(parts, session_id, turn[-1], since)))
        frames += (
            as_frame(Notice(each.text)) | {"markdown": True}
            for each in news
            if turn[0].time <= each.time < end
        )
        since = turn[-1].time
    return frames, stored[0].id if earlier else None


def _starts_turn(message: Message) -> bool:
    return message.role == "user" and bool(message.text or _attachments(message))


def _attachments(message: Message) -> list[str]:
    return [note.title for note in message.of(Note) if note.kind == "attachment"]


def _turns(stored: Sequence[Stored]) -> list[list[Stored]]:
    """A message among tool calls steers a turn; only one that follows a reply starts the next."""
    turns: list[list[Stored]] = []
    for each in stored:
        if not turns or (_starts_turn(each.message) and turns[-1][-1].message.role == "assistant"):
            turns.append([])
        turns[-1].append(each)
    return turns


def _frames(parts: Parts, stored: Stored, names: dict[str, str], *, steering: bool) -> Iterator[Frame]:
    message = stored.message
    if _starts_turn(message):
        yield _said(message.text, _attachments(message), stored.time) | {"steering": steering}
        if used := recalled(message, parts.memory, parts.settings.user.zone):
            yield as_frame(used)
    elif message.text:
        yield as_frame(Chunk(f"{message.text}\n\n"))
    for call in map(unwrapped, message.of(ToolCall)):
        names[call.id] = call.name
        yield as_frame(ToolCalled(call.id, call.name, call.arguments))
    for output in message.of(ToolOutput):
        name = names.get(output.call_id, output.name)
        yield as_frame(ToolFinished(output.call_id, name, output.text, output.is_error))


def _compaction(history: History, first: int, last: int) -> Compacted:
    return Compacted(archived=history.count(before=first), kept=history.count(first=first, before=last + 1))


def _ending(parts: Parts, session_id: str, last: Stored, since: float) -> Event:
    message = last.message
    if CUT_OFF in message.parts:
        return Failed("This reply was cut off and is incomplete.", "cancelled")
    if message.role != "assistant" or not message.text or message.of(ToolCall):
        return Failed("This turn ended without a reply.", "cancelled")
    return parts.ledger.of_session(session_id, since, last.time).as_done(message.text)
