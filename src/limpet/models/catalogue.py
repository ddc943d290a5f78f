"""Which models a server has, and what each can take and costs."""

import re
from typing import Any

from msgspec import Struct, field

from limpet.core.model import FREE, ModelError, Price, Profile
from limpet.models.addresses import host_of, shown
from limpet.models.endpoint import LOOKUP_SECONDS, Endpoint
from limpet.models.formats.base import Card, Json
from limpet.models.lookups import Lookup
from limpet.models.prices import Listed, listed
from limpet.net.clients import is_loopback
from limpet.paths import Paths
from limpet.settings.schema import ProviderSettings

_PROBE_SECONDS = 2
# A server may be started again with another model, so what it said is soon asked again.
_SERVED_KEPT_SECONDS = 600
_NOT_FOR_CHAT = re.compile(r"embed|rerank|whisper|\btts\b|dall-e|moderation|transcribe|\bbge\b|minilm", re.I)


class _Entry(Struct):
    id: str
    owned_by: Any = None
    max_model_len: int | None = None
    """From vLLM. The next two are other servers' names for it."""
    context_length: int | None = None
    context_window: int | None = None


class _Listing(Struct):
    data: list[_Entry] | None


class _Generation(Struct):
    n_ctx: int | None = None


class _TemplateAbilities(Struct):
    supports_tools: bool = True
    supports_tool_calls: bool = True


class _Props(Struct):
    default_generation_settings: _Generation = field(default_factory=_Generation)
    chat_template_caps: _TemplateAbilities = field(default_factory=_TemplateAbilities)


class Served(Struct, frozen=True):
    """What a server says of the model that it has loaded."""

    window: int | None = None
    takes_tools: bool = True


async def ask_llama_cpp(endpoint: Endpoint, seconds: float = LOOKUP_SECONDS) -> Served:
    props = await endpoint.fetch(endpoint.root.removesuffix("/v1") + "/props", _Props, seconds=seconds)
    template = props.chat_template_caps
    return Served(
        props.default_generation_settings.n_ctx, template.supports_tools and template.supports_tool_calls
    )


class Catalogue:
    """The catalogue of a vendor with a price list. The owner's settings come before anything looked up."""

    def __init__(self, endpoint: Endpoint, settings: ProviderSettings, paths: Paths) -> None:
        self.endpoint = endpoint
        self._provider = endpoint.provider
        self._settings = settings
        self._paths = paths

    async def names(self, seconds: float = LOOKUP_SECONDS) -> list[str]:
        """The models that one can chat with, in the server's order."""
        if self._provider.key_check_path:
            await self.endpoint.fetch(self._provider.key_check_path, Json, seconds=seconds)
        names = [
            entry.id.removeprefix(self._provider.listing_prefix) for entry in await self._entries(seconds)
        ]
        return [name for name in names if not _NOT_FOR_CHAT.search(name)]

    async def card(self, model: str) -> Card:
        model = model or await self.default_model()
        found = Listed()
        if self._needs_lookup():
            found = await listed(self._paths, model, price_list=self._provider.price_list)
        window = self._settings.context_window or found.window or self._provider.usual_window
        profile = Profile(window, self._price(found.price))
        return Card(self._provider.name, model, profile, takes_images=self._provider.takes_images)

    async def default_model(self) -> str:
        if names := await self.names():
            return names[0]
        raise ModelError(f"{shown(self.endpoint.root)} lists no chat model. Load one, or set agent.model.")

    async def _entries(self, seconds: float) -> list[_Entry]:
        return (await self.endpoint.fetch(self._provider.listing_path, _Listing, seconds=seconds)).data or []

    def _needs_lookup(self) -> bool:
        own = self._settings
        return None in (own.context_window, own.cost_per_1k_input_tokens, own.cost_per_1k_output_tokens)

    def _price(self, found: Price | None) -> Price | None:
        fresh, output = self._settings.cost_per_1k_input_tokens, self._settings.cost_per_1k_output_tokens
        if fresh is None and output is None:
            return found
        base = found or Price(*[1000 * (fresh or output or 0)] * 4)
        fresh = base.input if fresh is None else 1000 * fresh
        output = base.output if output is None else 1000 * output
        # The vendor's discount for cached input holds for the owner's own rate too.
        read, written = (
            (base.cache_read / base.input, base.cache_write / base.input) if base.input else (1, 1)
        )
        return Price(fresh, output, fresh * read, fresh * written)


class CompatibleCatalogue(Catalogue):
    """Any server at all. One on this machine may be a gateway to a paid model, so it is not taken as free."""

    async def card(self, model: str) -> Card:
        model, root = model or await self.default_model(), self.endpoint.root
        found = Listed()
        if self._needs_lookup() and not is_loopback(root):
            found = await listed(self._paths, model, address=shown(root))
        window = self._settings.context_window or found.window
        served = Served() if found.window else await self._served(model)
        profile = Profile(window or served.window or self._provider.usual_window, self._price(found.price))
        return Card(self._provider.name, model, profile, served.takes_tools)

    async def _served(self, model: str) -> Served:
        lookup = Lookup(self._paths, "served", self.endpoint.root, model)
        if known := lookup.recall(Served, _SERVED_KEPT_SECONDS):
            return known
        try:
            return lookup.keep(await self._ask(model))
        except ModelError as error:  # Many servers don't say. If this one is down, the chat will tell.
            return Served() if error.retryable else lookup.keep(Served())

    async def _ask(self, model: str) -> Served:
        entries = await self._entries(_PROBE_SECONDS)
        if any(entry.owned_by == "llamacpp" for entry in entries):  # It answers to any model's name.
            return await ask_llama_cpp(self.endpoint, _PROBE_SECONDS)
        entry = next((entry for entry in entries if entry.id == model), _Entry(model))
        return Served(entry.max_model_len or entry.context_length or entry.context_window)


class _Tag(Struct):
    name: str
    remote_host: str = ""


class _Tags(Struct):
    models: list[_Tag] | None


class _Shown(Struct):
    parameters: str = ""
    model_info: Json | None = None
    capabilities: list[str] | None = None
    """Older versions don't say."""
    remote_host: str = ""

    def can(self, capability: str) -> bool:
        return self.capabilities is None or capability in self.capabilities


class OllamaCatalogue(Catalogue):
    async def names(self, seconds: float = LOOKUP_SECONDS) -> list[str]:
        tags = await self.endpoint.fetch(self._provider.listing_path, _Tags, seconds=seconds)
        return [tag.name for tag in tags.models or () if not _NOT_FOR_CHAT.search(tag.name)]

    async def best_free_model(self, seconds: float = LOOKUP_SECONDS) -> str | None:
        """The newest that can use tools, or else the newest that can chat."""
        plain = None
        for name in await self.names(seconds):
            about = await self._show(name, max(seconds, _PROBE_SECONDS))
            if about.can("completion") and not self._in_cloud(name, about):
                if about.can("tools"):
                    return name
                plain = plain or name
        return plain

    async def default_model(self) -> str:
        if model := await self.best_free_model():
            return model
        raise ModelError(
            "Ollama has no chat model of its own. Get one with `ollama pull`, or set agent.model."
        )

    async def card(self, model: str) -> Card:
        model = model or await self.default_model()
        about = await self._show(model)
        sizes = (size for key, size in (about.model_info or {}).items() if key.endswith(".context_length"))
        trained = next(sizes, None)
        if self._in_cloud(model, about):
            wanted, price = trained, None
        else:
            # Ollama sets memory aside for the whole window, and a model's full one would swamp a laptop.
            chosen = re.search(r"^num_ctx\s+(\d+)", about.parameters, re.M)
            wanted, price = int(chosen[1]) if chosen else None, FREE
        window = self._settings.context_window or wanted or self._provider.usual_window
        profile = Profile(min(window, trained or window), self._price(price))
        return Card(self._provider.name, model, profile, about.can("tools"), about.can("vision"))

    async def _show(self, model: str, seconds: float = LOOKUP_SECONDS) -> _Shown:
        return await self.endpoint.fetch("/api/show", _Shown, body={"model": model}, seconds=seconds)

    def _in_cloud(self, model: str, about: _Shown) -> bool:
        hosted = host_of(self.endpoint.root) == "ollama.com"
        return hosted or bool(about.remote_host) or model.endswith((":cloud", "-cloud"))
