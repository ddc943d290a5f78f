"""Tools for the screen. A screenshot goes to the vision model in a side call, and is kept in no chat."""

import re
from datetime import datetime
from importlib.util import find_spec
from typing import TYPE_CHECKING

import msgspec

from limpet.core.effects import Action, Effect
from limpet.core.ledger import Charge
from limpet.core.messages import OUTSIDE, PRIVATE, Image, Message, Note
from limpet.core.model import Model, RejectedError, Request
from limpet.core.tool import Arguments, Assess, Tool, ToolContext, ToolError, ToolResult, tool
from limpet.errors import MissingExtraError
from limpet.files.labels import FileLabels
from limpet.home import Parts
from limpet.integrations.desktop.interface import Button, missing
from limpet.integrations.desktop.system import desktop
from limpet.prompts import prompt
from limpet.system.threads import in_thread

if TYPE_CHECKING:
    from limpet.integrations.desktop.capture import Screenshot

ANSWER_TOKENS = 2000
_SEEN = OUTSIDE | PRIVATE
"""Not `outside=True`, under which a link would count as seen although the question dictated it."""


class _Point(msgspec.Struct):
    x: float
    y: float


def _missing() -> str | None:
    has_extra = find_spec("mss") and find_spec("PIL")
    return missing() or (None if has_extra else str(MissingExtraError("The screen", "desktop")))


def _screenshot(display: int) -> "Screenshot":
    from limpet.integrations.desktop.capture import capture

    desktop().require_screen()
    return capture(display)


def _vision_model(parts: Parts, context: ToolContext) -> Model:
    """It has no fallbacks: the screen goes only where the owner was told that it would."""
    chat = parts.sessions.find(context.session_id)
    specialists_own = parts.specialists.get(chat.agent).model if chat.agent else None
    return parts.models.get(parts.settings.agent.vision_model or chat.model or specialists_own)


async def _ask(parts: Parts, context: ToolContext, instructions: str, image: Image, question: str) -> str:
    model, message = _vision_model(parts, context), Message("user", (image, Note(question, "task")))
    request = Request(instructions, (message,), max_tokens=ANSWER_TOKENS, cache=False, needs_images=True)
    charge = Charge("screen", parts.sessions.lineage(context.session_id)[-1], context.origin.background)
    try:
        return (await parts.caller.call([model], request, charge)).message.text
    except RejectedError as error:
        raise ToolError(f"{error} If {model.name} cannot see images, set agent.vision_model.") from None


def _point_in(answer: str) -> _Point | None:
    """Only an answer with exactly one point is acted on."""
    try:
        [found] = re.findall(r"\{[^{}]*\}", answer)
        return msgspec.json.decode(found, type=_Point, strict=False)
    except (ValueError, msgspec.DecodeError):
        return None


def screen_tools(parts: Parts) -> list[Tool]:
    def showing(effect: Effect) -> Assess:
        def assess(arguments: Arguments, context: ToolContext) -> Action:
            return Action(effect, shown=(("screenshot goes to", _vision_model(parts, context).name),))

        return assess

    @tool(effect=Effect.CAPTURE, missing=_missing, fits=lambda arguments: not _missing())
    def take_screenshot(display: int = 1) -> str:
        """Save a screenshot in the owner's pictures."""
        now, labels = datetime.now(parts.settings.user.zone), FileLabels(parts.home.database)
        return f"Saved {_screenshot(display).save(now, labels)}"

    @tool(effect=Effect.CAPTURE, assess=showing(Effect.CAPTURE), missing=_missing)
    async def look_at_screen(
        context: ToolContext, question: str = "What is on the screen?", display: int = 1
    ) -> ToolResult:
        """See what is on the screen, or have a question about it answered."""
        image = await in_thread(lambda: _screenshot(display).for_reading())
        return ToolResult(await _ask(parts, context, prompt("desktop/look"), image, question), label=_SEEN)

    @tool(effect=Effect.CONTROL, assess=showing(Effect.CONTROL), missing=_missing)
    async def click_on_screen(
        context: ToolContext, what: str, button: Button = "left", double: bool = False, display: int = 1
    ) -> ToolResult:
        """Click the mouse on something described in words, such as "the blue Save button"."""
        shot = await in_thread(lambda: _screenshot(display))
        answer = await _ask(parts, context, prompt("desktop/point"), await in_thread(shot.for_pointing), what)
        point = _point_in(answer)
        place = shot.on_screen(point.x, point.y) if point else None
        if place is None:
            return ToolResult(f"Nothing was clicked. The vision model said: {answer}", True, label=_SEEN)
        if not await in_thread(lambda: shot.is_alike_around(place, _screenshot(display))):
            raise ToolError("Nothing was clicked: that part of the screen changed meanwhile. Try again.")
        await in_thread(lambda: desktop().click(*place, button, 2 if double else 1))
        return ToolResult("Clicked. Use look_at_screen to see what it did.", label=_SEEN)

    return [take_screenshot, look_at_screen, click_on_screen]
