"""A model that is fetched and started when it is first needed, and ended when it has not been for a while."""

import asyncio
import logging
import threading
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager

from msgspec.structs import replace

from limpet.core.messages import Image
from limpet.core.model import FREE, Delta, ModelError, Profile, RejectedError, Request
from limpet.errors import LimpetError
from limpet.models.catalogue import ask_llama_cpp
from limpet.models.endpoint import Endpoint, Key
from limpet.models.formats.base import Card
from limpet.models.local import tryout, weights
from limpet.models.local.default import default_name, expected_name, fetch_default
from limpet.models.local.process import Server
from limpet.models.local.recipes import RECIPES
from limpet.models.local.weights import Weights
from limpet.models.providers import COMPATIBLE, LOCAL, OWN_KEY
from limpet.models.remote import RemoteModel
from limpet.paths import Paths
from limpet.progress import Progress, Report, silent
from limpet.settings import Settings
from limpet.system.threads import in_thread

log = logging.getLogger("limpet.local")

IDLE_SECONDS = 15 * 60
# Qwen's advice for answers without thinking, and a fair middle for other models.
_SAMPLING = {"temp": 0.7, "top_p": 0.8, "top_k": 20, "min_p": 0.0}
_LLAMA_CPP = replace(COMPATIBLE, name=LOCAL, title="The local model")


class _AbandonedError(Exception):
    """Ends a download that nobody is waiting for."""


class LocalModel:
    def __init__(self, name: str | None, settings: Settings, paths: Paths, report: Report = silent) -> None:
        """Without a name it is the default, for which the try-out may stand in."""
        self._named = name
        self._paths = paths
        self._report = report
        # Another provider's window says nothing of what this machine can hold.
        self._window = settings.provider.context_window if settings.provider.name in (None, "local") else None
        self._weights: Weights | None = None
        self._profile: Profile | None = None
        self._running: tuple[Server, RemoteModel] | None = None
        self._changing = asyncio.Lock()
        self._users = 0
        self._idle: asyncio.Task[None] | None = None

    @property
    def name(self) -> str:
        return f"{LOCAL}:{self._weights.name if self._weights else self._named or expected_name(self._paths)}"

    async def profile(self) -> Profile:
        """The first call downloads and loads the model: only llama.cpp knows what window it allows."""
        if self._profile is None:
            async with self._serving() as (_, chat):
                self._profile = await chat.profile()
        return self._profile

    async def stream(self, request: Request) -> AsyncGenerator[Delta, None]:
        async with self._serving() as (server, chat):
            request = _suited(request, server.weights)
            try:
                async with aclosing(chat.stream(request)) as deltas:
                    async for delta in deltas:
                        yield tryout.with_caveat(delta) if server.weights.name == tryout.NAME else delta
            except ModelError as error:
                if not error.retryable or await server.survived():
                    raise
                raise ModelError(
                    "The local model stopped while answering, perhaps for lack of memory. "
                    "Close other programs and try again.",
                    retryable=True,
                ) from error

    async def aclose(self) -> None:
        self._cancel_idle_stop()
        await self._stop()

    @asynccontextmanager
    async def _serving(self) -> AsyncIterator[tuple[Server, RemoteModel]]:
        self._users += 1
        self._cancel_idle_stop()
        try:
            async with self._changing:
                if not (self._running and self._running[0].running):
                    await self._stop()
                    self._running = await self._start()
            yield self._running
        finally:
            self._users -= 1
            if not self._users and self._running:
                self._idle = asyncio.create_task(self._stop_when_idle())

    async def _start(self) -> tuple[Server, RemoteModel]:
        if self._weights is None:
            self._weights = await self._fetch()
            if self._weights.name == tryout.NAME:
                refused = (
                    ""
                    if self._named
                    else f"The model hub refused the download of {default_name(self._paths)}. "
                )
                log.warning("%s%s", refused, tryout.WARNING)
        sampling = RECIPES[self._weights.name].sampling if self._weights.name in RECIPES else _SAMPLING
        server = await Server.start(self._weights, self._window or _usual_window(), sampling)
        return server, _served_by(server)

    async def _stop(self) -> None:
        running, self._running = self._running, None
        if running:
            await asyncio.shield(asyncio.gather(running[0].stop(), running[1].aclose()))

    async def _stop_when_idle(self) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        await self._stop()

    def _cancel_idle_stop(self) -> None:
        if self._idle:
            self._idle.cancel()

    async def _fetch(self) -> Weights:
        abandoned = threading.Event()

        def report(progress: Progress) -> None:
            if abandoned.is_set():
                raise _AbandonedError
            self._report(progress)

        def fetch() -> Weights:
            if self._named is None:
                return fetch_default(self._paths, report)
            if self._named in RECIPES:
                return RECIPES[self._named].fetch(self._paths, report)
            return weights.fetch(self._named, report)

        try:
            return await in_thread(fetch)
        except LimpetError as error:
            raise ModelError(str(error)) from error  # so that a fallback model gets its turn
        finally:
            abandoned.set()


def _served_by(server: Server) -> RemoteModel:
    endpoint = Endpoint(_LLAMA_CPP, server.url, lambda: Key(OWN_KEY, server.key))

    async def describe(name: str) -> Card:
        served = await ask_llama_cpp(endpoint)  # Its window is no more than the model was trained for.
        profile = Profile(served.window or _usual_window(), FREE)
        return Card(LOCAL, name, profile, served.takes_tools, server.weights.projector is not None)

    return RemoteModel(endpoint, server.weights.name, describe)


def _suited(request: Request, loaded: Weights) -> Request:
    """Only a new image is an error: the adapter leaves older ones out, so that the chat can go on."""
    if loaded.projector is None and any(message.of(Image) for message in request.messages[-1:]):
        raise RejectedError(
            f"{loaded.name} cannot see images. "
            "Send the message without one, or name a model that comes with an mmproj file."
        )
    return tryout.simplify(request) if loaded.name == tryout.NAME else request


def _usual_window() -> int:
    return 16_384 if weights.total_memory() >= 7_000_000_000 else 8192
