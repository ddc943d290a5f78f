"""A model behind an HTTP server."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing

from msgspec.structs import replace

from limpet.core.messages import Note
from limpet.core.model import ContextOverflowError, Delta, ModelError, Profile, Request
from limpet.models.endpoint import Endpoint
from limpet.models.formats.base import Card
from limpet.models.written_tools import with_written_tools

_UNSEEN = Note("[An image was left out: this model cannot see images.]", "attachment")


class RemoteModel:
    def __init__(self, endpoint: Endpoint, model: str, describe: Callable[[str], Awaitable[Card]]) -> None:
        """`model` is empty when the server is to say which it has; `describe` then names it."""
        self._endpoint = endpoint
        self._model = model
        self._describe = describe
        self._card: Card | None = None

    @property
    def name(self) -> str:
        return f"{self._endpoint.provider.name}:{self._model}"

    async def profile(self) -> Profile:
        return (await self._described()).profile

    async def stream(self, request: Request) -> AsyncGenerator[Delta, None]:
        card, wire = await self._described(), self._endpoint.provider.format
        body = wire.encode(_within_abilities(request, card), card)
        try:
            async with aclosing(self._endpoint.stream(wire.path, body, wire.decoder(card.name))) as deltas:
                async for delta in deltas:
                    yield delta
        except ContextOverflowError:
            self._card = None  # The server may have been started again with a smaller window.
            raise

    async def aclose(self) -> None:
        await self._endpoint.aclose()

    async def _described(self) -> Card:
        if self._card is None:
            self._card = await self._describe(self._model)
            self._model = self._card.model
        return self._card


def _within_abilities(request: Request, card: Card) -> Request:
    """One image in the history must not end the chat for a model that would reject it."""
    if not card.takes_tools:
        request = with_written_tools(request)
    if not card.takes_images:
        if request.needs_images:
            raise ModelError("This model cannot see images. Set agent.vision_model to one that can.")
        request = replace(request, messages=tuple(each.without_images(_UNSEEN) for each in request.messages))
    return request
