"""One model call of a turn: shows its text as it streams, and stores what was said."""

import re
import secrets
from collections.abc import Callable

from msgspec.structs import replace

from limpet.core.caller import Caller
from limpet.core.context import Scene
from limpet.core.events import Chunk, Notice, Thought
from limpet.core.messages import Message, Text, ToolCall
from limpet.core.model import Reply, Request, TextDelta, ThinkingDelta
from limpet.core.recovery import CUT_OFF, NO_REPLY
from limpet.core.text_calls import TextCalls


class Speaker:
    def __init__(self, scene: Scene, caller: Caller, is_tool: Callable[[str], bool]) -> None:
        self._scene = scene
        self._caller = caller
        self._is_tool = is_tool
        self._has_spoken = False

    async def speak(self, request: Request) -> Reply:
        scene = self._scene
        written, shown = TextCalls(self._is_tool), list[str]()

        def show(text: str) -> None:
            if text := text if shown else text.lstrip("\n"):
                scene.emit(Chunk(f"\n\n{text}" if self._has_spoken and not shown else text))
                self._has_spoken = True
                shown.append(text)

        def watch(delta: TextDelta | ThinkingDelta) -> None:
            if isinstance(delta, TextDelta):
                show(written.feed(delta.text))
            else:
                scene.emit(Thought(delta.text))

        try:
            reply = await self._caller.call(
                scene.models,
                request,
                scene.charge(scene.origin.purpose),
                watch,
                lambda text: scene.emit(Notice(text)),
            )
        except BaseException:
            if partial := "".join(shown).strip():
                self._store(Message("assistant", (Text(partial), CUT_OFF)))
            raise
        rest, calls = written.finish()
        show(rest)
        if reply.caveat:
            scene.emit(Notice(reply.caveat))
        message = reply.message
        if calls:
            text = "".join(shown).strip()
            native = message.of(ToolCall)
            message = Message("assistant", (*([Text(text)] if text else []), *(native or calls)))
        elif not (message.text.strip() or message.of(ToolCall)):
            message = Message("assistant", (NO_REPLY,))
        taken = {call.id for each in request.messages for call in each.of(ToolCall)}
        parts = tuple(
            identified(part, taken) if isinstance(part, ToolCall) else part for part in message.parts
        )
        return replace(reply, message=self._store(replace(message, parts=parts)))

    def _store(self, message: Message) -> Message:
        history = self._scene.history
        return history.append(replace(message, label=history.view().label)).message


def identified(call: ToolCall, taken: set[str]) -> ToolCall:
    """Vendors' ids can be empty, repeated or in a form that the next vendor refuses."""
    if call.id in taken or not re.fullmatch(r"[A-Za-z0-9_-]{1,40}", call.id):
        call = replace(call, id=f"c{secrets.token_hex(4)}")
    taken.add(call.id)
    return call
