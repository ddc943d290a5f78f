"""Decides, with no model call, what a request needs.

It only ever adds to a chat and takes no tool away, so a miss costs the model one look-up.
"""

import logging
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from limpet.agents.commands import desktop_command, plain_command
from limpet.agents.guidance import Guidance
from limpet.agents.matching import Matcher, steps_of
from limpet.agents.specialists import Specialists
from limpet.agents.training import Trainer
from limpet.core.context import Scene
from limpet.core.messages import Message, Note, ToolCall
from limpet.core.origin import Origin
from limpet.core.tokens import text_tokens
from limpet.core.toolbox import Toolbox
from limpet.memory.recall.calculator import CalculatorError
from limpet.memory.recall.encoders import LocalEncoder
from limpet.paths import Paths
from limpet.prompts import prompt
from limpet.settings.schema import AgentDefinition
from limpet.system.threads import in_thread

EARLIER_REQUESTS = 3
SKILLS_POINTED_OUT = 2
_EARLIER_MESSAGES = 40
_SKILL_CHARACTERS = 500

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Router:
    specialists: Specialists
    toolbox: Toolbox
    paths: Paths
    encoder: LocalEncoder | None
    _commands: set[str] = field(default_factory=set)
    """The messages of this turn that code answers, and which so need no guidance."""

    async def command(self, text: str, origin: Origin) -> ToolCall | None:
        """The call that answers a plain command, such as asking the time, if it can be obeyed here."""
        call = plain_command(text) or (None if origin.guest else desktop_command(text))
        if not (call and self.toolbox.is_enabled(call.name, origin)):
            return None
        found = await self.toolbox.get(call.name, origin)
        if not await in_thread(lambda: found.fits(call.arguments)):
            return None
        self._commands.add(text)
        return call

    async def brief(self, scene: Scene, message: Message) -> Message:
        """The message with the guidance and tools of the specialists that it is for, and the skills."""
        if scene.origin.guest:
            return message
        chosen = await self._choose(scene, message.text)
        skills = self.toolbox.skills_for(message.text[:_SKILL_CHARACTERS], scene.origin)[:SKILLS_POINTED_OUT]
        if not (chosen or skills):
            return message
        added = [note for note in message.of(Note) if note.kind in ("time", "memory")]
        room = scene.budgets.dynamic - sum(text_tokens(note.text) for note in added)
        guidance = Guidance(scene.history.view(), room)
        for line in skills:
            guidance.say(f"[{line}]")
        if chosen and len(steps_of(message.text)) > 1:
            guidance.say(prompt("in_order"))
        for specialist in chosen:
            guidance.guide(specialist)
        if patterns := [pattern for specialist in chosen for pattern in _tools_to_describe(specialist)]:
            guidance.equip(await self.toolbox.matching(patterns, scene.origin), message.text)
        return replace(message, parts=(*guidance.notes, *message.parts))

    async def learn(self) -> None:
        """Get ready to match by meaning. The first time takes a second or two, so no turn waits for it."""
        if self.encoder and self.encoder.ready:
            await self._trainer.fit(self.encoder)

    @cached_property
    def _trainer(self) -> Trainer:
        return Trainer(self.specialists.all(), self.paths.cache)

    async def _choose(self, scene: Scene, text: str) -> list[AgentDefinition]:
        if not text or text in self._commands:
            return []
        recent = [stored.message for stored in scene.history.read(last=_EARLIER_MESSAGES)]
        earlier = [each.text for each in recent if each.role == "user" and each.text][-EARLIER_REQUESTS:]
        try:
            names = await (await self._matcher()).match(text, earlier)
        except CalculatorError as error:
            log.info("The request was not routed: %s", error)
            return []
        return [self.specialists.get(name) for name in names]

    async def _matcher(self) -> Matcher:
        """By meaning when recall has the encoder loaded anyway; otherwise by words."""
        if self.encoder and self.encoder.loaded and (fitted := self._trainer.fitted(self.encoder)):
            return Matcher(fitted, self.encoder)
        return Matcher(await self._trainer.fit(None), None)


def _tools_to_describe(specialist: AgentDefinition) -> list[str]:
    """The chat does the work itself, unless the specialist has another model to do it with."""
    own = [pattern for pattern in specialist.tools or () if pattern not in ("delegate", "*")]
    return ["delegate", *own] if specialist.model else own
