"""A worker's own model, as a `Model` like any other: calls to it pass the owner's caps and ledger."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from limpet.core.messages import OUTSIDE, Message, Note, Text
from limpet.core.model import Delta, Model, ModelError, Profile, Reply, Request, ThinkingDelta, Usage
from limpet.workers.crew import Crew
from limpet.workers.steps import OwnModel, Step


class Answer(Struct, frozen=True):
    text: Annotated[str, Meta(max_length=1_000_000)]
    usage: Usage | None
    stop: Literal["end", "length", "refusal"]


class Ask(Step[Answer], frozen=True):
    """A side call: text in, text out, and no tools."""

    model: OwnModel
    instructions: str
    text: str
    max_tokens: int

    @property
    def skill(self) -> str:
        return skill_of(self.model)

    async def perform(self, model: Model) -> Answer:
        question = Message("user", (Note(self.text, "task"),))
        request = Request(self.instructions, (question,), max_tokens=self.max_tokens, cache=False)
        async with aclosing(model.stream(request)) as deltas:
            [reply] = [each async for each in deltas if isinstance(each, Reply)]
        return Answer(reply.message.text, reply.usage, reply.stop)

    def checked(self, answer: bytes) -> Answer:
        found = msgspec.json.decode(answer, type=Answer)
        if usage := found.usage:
            cached = (usage.cache_read_tokens, usage.cache_write_tokens)
            counts = (*cached, usage.input_tokens - sum(cached), usage.output_tokens)
            if min(*counts, usage.cost or 0) < 0 or max(counts) > self.model.profile.context_window:
                raise ValueError("No call uses that.")
        return found


def skill_of(model: OwnModel) -> str:
    return f"research on {model.name}"


class WorkersModel:
    """One model, on whichever of the workers that offer it has room."""

    def __init__(self, crew: Crew, model: OwnModel) -> None:
        self._crew, self._model = crew, model
        self.name = f"worker:{model.name}"

    @classmethod
    async def of(cls, crew: Crew) -> "WorkersModel | None":
        """The one that most workers offer."""
        models = [each.model for each in await crew.offers() if each.model]
        return cls(crew, max(models, key=models.count)) if models else None

    async def room(self) -> int:
        return await self._crew.room(skill_of(self._model))

    async def profile(self) -> Profile:
        return self._model.profile

    async def stream(self, request: Request) -> AsyncGenerator[Delta, None]:
        if not await self.room():
            raise ModelError(f"No worker offers {self._model.name} now.")
        yield ThinkingDelta("")  # From here on it may cost something, so it is booked even if it is lost.
        [question] = request.messages
        step = Ask(self._model, request.system, question.model_text, request.max_tokens)
        if not (answer := await self._crew.hand_over(step)):
            raise ModelError(f"No worker answered with {self._model.name}.")
        yield Reply(Message("assistant", (Text(answer.text),), OUTSIDE), answer.usage, answer.stop)
