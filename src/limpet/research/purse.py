"""Side calls for one run of research, under its own budget as well as the day's caps."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from limpet.core.ledger import Charge
from limpet.core.messages import Message, Note
from limpet.core.model import ContextOverflowError, Model, Price, Reply, Request, Usage
from limpet.core.tokens import request_tokens, text_tokens
from limpet.home import Parts
from limpet.staging import first_profile

PURPOSE = "research"
_FRAME_TOKENS = 50
_LEAST_TOKENS = 150
_WRITERS_SHARE = 0.5

Material = Callable[[int], str]
"""Gives as much as fits a number of tokens."""


class SpentError(Exception):
    """The run's own budget does not cover the call."""


class Role(NamedTuple):
    """Who answers one kind of call, and the most that such a call takes and gives."""

    models: Sequence[Model]
    price: Price | None
    most: Usage

    @classmethod
    async def of(cls, models: Sequence[Model], reads: int, writes: int) -> Self:
        profile = await first_profile(models)
        writes = min(writes, profile.context_window // 3)
        return cls(models, profile.price, Usage(min(reads, profile.context_window - writes), writes))

    async def led_by(self, model: Model) -> Self:
        """Either may answer, so a call fits the smaller window and is priced as the dearer."""
        first = await self.of([model], self.most.input_tokens, self.most.output_tokens)
        most = Usage(min(first.most.input_tokens, self.most.input_tokens), first.most.output_tokens)
        prices = filter(None, (first.price, self.price))
        dearer = max(prices, key=lambda price: price.of(most), default=None)
        return self._replace(models=(model, *self.models), price=dearer, most=most)


class Purse:
    """Amounts are shares of the budget, in dollars or in tokens, whichever is more."""

    def __init__(self, parts: Parts, run_id: str, planner: Role, reader: Role, writer: Role) -> None:
        self._parts, self._run_id = parts, run_id
        self._limits = parts.settings.research
        self._planner, self._reader, self._writer = planner, reader, self._scaled(writer, _WRITERS_SHARE)
        self._promised = 0.0
        """The most that the calls under way can still cost."""

    @property
    def spent(self) -> float:
        total = self._parts.ledger.of_session(self._run_id)
        return self._share(total.cost, total.input_tokens + total.output_tokens)

    async def plan(self, instructions: str, material: Material) -> str:
        return await self._prepare(self._planner, instructions, material)

    async def study(self, instructions: str, material: Material) -> str:
        return await self._prepare(self._reader, instructions, material)

    async def write(self, instructions: str, material: Material) -> Reply:
        return await self._ask(self._scaled(self._writer, 0.99 - self.spent), instructions, material, 0)

    async def _prepare(self, role: Role, instructions: str, material: Material) -> str:
        """What the writer needs is never touched."""
        kept = self._share_of(self._writer, self._writer.most)
        return (await self._ask(role, instructions, material, kept)).message.text

    async def _ask(self, role: Role, instructions: str, material: Material, kept: float) -> Reply:
        room = role.most.input_tokens - text_tokens(instructions) - _FRAME_TOKENS
        if room < _LEAST_TOKENS:
            raise SpentError
        while True:
            question = Message("user", (Note(self._parts.home.scrub(material(room)), "task"),))
            try:
                return await self._call(
                    role,
                    Request(instructions, (question,), max_tokens=role.most.output_tokens, cache=False),
                    kept,
                )
            except ContextOverflowError:  # Tokens are only estimated.
                if (room := room // 2) < _LEAST_TOKENS:
                    raise

    async def _call(self, role: Role, request: Request, kept: float) -> Reply:
        worst = self._share_of(role, Usage(request_tokens(request), request.max_tokens))
        if self.spent + self._promised + worst + kept > 1:
            raise SpentError
        self._promised += worst
        try:
            return await self._parts.caller.call(role.models, request, Charge(PURPOSE, self._run_id))
        finally:
            self._promised -= worst

    def _scaled(self, role: Role, share: float) -> Role:
        """With smaller calls, if the largest would take more than the share."""
        most = role.most
        factor = min(1, max(share, 0) / self._share_of(role, most))
        return role._replace(most=Usage(int(most.input_tokens * factor), int(most.output_tokens * factor)))

    def _share_of(self, role: Role, usage: Usage) -> float:
        return self._share(
            role.price.of(usage) if role.price else 0, usage.input_tokens + usage.output_tokens
        )

    def _share(self, dollars: float, tokens: int) -> float:
        return max(dollars / max(self._limits.budget_usd, 1e-9), tokens / self._limits.budget_tokens, 1e-9)
