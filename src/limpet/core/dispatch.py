"""The one place where tools are invoked. Every call leaves it with exactly one result."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial

import msgspec

from limpet.core.effects import Effect
from limpet.core.events import ToolCalled, ToolFinished
from limpet.core.gate import Gate
from limpet.core.messages import MAX_IMAGE_BYTES, OUTSIDE, Message, ToolCall, ToolOutput
from limpet.core.paging import capped
from limpet.core.provenance import strings_in
from limpet.core.tool import Tool, ToolContext, ToolError, ToolResult
from limpet.core.toolbox import Toolbox, unwrapped
from limpet.database import Database, StorageError
from limpet.errors import LimpetError
from limpet.system.threads import in_thread

MAX_IMAGES = 4
_OUTWARD = (Effect.SEND, Effect.DRAFT, Effect.IRREVERSIBLE, Effect.FETCH, Effect.UNDECLARED)
"""What may put its arguments on another's server."""

log = logging.getLogger(__name__)

go_ahead: ContextVar[Callable[[str], Awaitable[None]] | None] = ContextVar("go_ahead", default=None)
"""Set by a way in that starts a turn before the owner has surely finished. It is awaited with the name of
each tool, a delegate's too, before the policy. It can delay, or refuse with `ToolError`, but never allow."""


@dataclass(kw_only=True)
class Dispatcher:
    database: Database
    toolbox: Toolbox
    gate: Gate
    timeout: float
    scrub: Callable[[str], str]
    """Takes secrets out of text that is about to enter the chat."""

    async def run(self, asked: ToolCall, result_tokens: int, *, dictated: bool = False) -> ToolOutput:
        scene, call = self.gate.scene, unwrapped(asked)
        scene.emit(ToolCalled(call.id, call.name, call.arguments))
        found = None
        try:
            found = await self.toolbox.get(call.name, scene.origin)
            result = await self._invoke(found, call, self._context(call, result_tokens), dictated)
        except StorageError:
            raise
        except LimpetError as error:
            result = ToolResult.error(str(error))
        except Exception as error:  # A tool's bug must not end the turn.
            log.info("%s raised", call.name, exc_info=True)
            result = ToolResult.error(f"{call.name} failed: {type(error).__name__}: {error}")

        text = self.scrub(result.text)
        images = tuple(each for each in result.images if len(each.data) <= MAX_IMAGE_BYTES)[:MAX_IMAGES]
        if left_out := len(result.images) - len(images):
            text += f"\n[Left out {left_out} of the images: too many, or over {MAX_IMAGE_BYTES / 1e6} MB.]"
        with self.database.transaction():
            ran = self.gate.audit.finish(
                scene.history.session_id, call.id, "failed" if result.is_error else "done"
            )
            # An error from a tool that ran may quote the other side too.
            outside = bool(found and found.outside and ran)
            if outside and not result.is_error:
                self.gate.provenance.note_links(text)
            text = capped(scene.history, text, result_tokens) or "(no output)"
            output = ToolOutput(asked.id, asked.name, text, result.is_error, images, result.memories)
            label = result.label | OUTSIDE if outside else result.label
            scene.history.append(Message("tool", (output,), label))
        scene.emit(ToolFinished(call.id, call.name, text, result.is_error))
        self.gate.announce(output, outside=label.outside)
        return output

    async def _invoke(self, found: Tool, call: ToolCall, context: ToolContext, dictated: bool) -> ToolResult:
        if cure := found.missing():
            raise ToolError(cure)
        try:
            if call.unparsed is not None:
                raise ToolError("they are cut short or not a JSON object")
            arguments = found.validate(call.arguments)
        except ToolError as error:
            schema = msgspec.json.encode(found.schema()).decode()
            raise ToolError(f"Bad arguments: {error}. {found.name} takes {schema}") from None

        if wait := go_ahead.get():
            await wait(call.name)
        self._keep_keys_in(call, found.effect)  # An `assess` may already ask the other side.
        action = await in_thread(lambda: found.action(arguments, context))
        if action.effect is not found.effect:
            self._keep_keys_in(call, action.effect)
        await self.gate.permit(call, action, dictated=dictated)
        try:
            async with asyncio.timeout(self.timeout if found.timed else None) as limit:
                return await found.run(arguments, replace(context, action=action))
        except TimeoutError:
            if not limit.expired():
                raise
            raise ToolError(
                f"No result after {self.timeout:g} s (tools.timeout). Whether it took effect is unknown."
            ) from None

    def _keep_keys_in(self, call: ToolCall, effect: Effect) -> None:
        if effect in _OUTWARD:
            refuse_keys(self.scrub, "\n".join(strings_in(call.arguments)), "The text")

    def _context(self, call: ToolCall, result_tokens: int) -> ToolContext:
        scene, places = self.gate.scene, self.gate.places
        return ToolContext(
            session_id=scene.history.session_id,
            origin=scene.origin,
            label=scene.history.view().label,
            readable=places.readable,
            writable=places.writable,
            protected=places.protected,
            result_tokens=result_tokens,
            emit=scene.emit,
            approver=self.gate.approver,
            permit=partial(self.gate.permit, call),
        )


def refuse_keys(scrub: Callable[[str], str], text: str, what: str) -> None:
    if scrub(text) != text:
        raise ToolError(f"{what} holds one of the owner's keys. Leave it out.")
