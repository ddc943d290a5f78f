"""What a first run uses when no provider is set."""

from contextlib import suppress

from msgspec import Struct, convert
from msgspec.structs import replace

from limpet.core.model import FREE, ModelError
from limpet.models.catalogue import OllamaCatalogue
from limpet.models.prices import listed
from limpet.models.providers import LOCAL, OLLAMA, Provider, configured_provider, vendor_with_key
from limpet.models.servers import open_endpoint
from limpet.paths import Paths, write_private
from limpet.settings import Settings
from limpet.settings.loading import Tree
from limpet.settings.schema import ProviderName
from limpet.vault.keys import Keys

_PROBE_SECONDS = 1
_TOLD = "proposed-model"


class Proposal(Struct, frozen=True):
    provider: str
    model: str | None
    explanation: str

    @property
    def changes(self) -> Tree:
        return {"provider": {"name": self.provider}, "agent": {"model": self.model}}

    def applied(self, settings: Settings) -> Settings:
        provider = replace(settings.provider, name=convert(self.provider, ProviderName))
        return replace(settings, provider=provider, agent=replace(settings.agent, model=self.model))

    def mark_told(self, paths: Paths) -> bool:
        """Returns whether it is news. With no terminal to agree on, each run proposes afresh."""
        file, text = paths.data / _TOLD, self.explanation.encode()
        with suppress(OSError):  # At worst the owner hears it twice.
            if file.exists() and file.read_bytes() == text:
                return False
            write_private(file, text)
        return True


async def propose(settings: Settings, keys: Keys) -> Proposal | None:
    """Nothing is spent or downloaded to find out. None when the owner has chosen already."""
    if configured_provider(settings):
        return None
    if vendor := vendor_with_key(keys):
        return await _paid(vendor, settings)
    return await _running_ollama(settings, keys) or _local(settings.agent.model)


async def _paid(vendor: Provider, settings: Settings) -> Proposal:
    model = settings.agent.model or vendor.default_model
    price = (await listed(Paths.discover(), model, price_list=vendor.price_list)).price
    if price is None:
        cost = f"which {vendor.title} bills at a price that Limpet does not know"
    else:
        cost = (
            f"which costs ${price.input:g} per million tokens in and ${price.output:g} out, "
            f"up to your cap of ${settings.budget.daily_usd:g} a day"
        )
    return Proposal(vendor.name, model, f"Found {vendor.key_name}, so Limpet will use {model}, {cost}.")


async def _running_ollama(settings: Settings, keys: Keys) -> Proposal | None:
    named = settings.agent.model
    ollama = OllamaCatalogue(open_endpoint(OLLAMA, settings, keys), settings.provider, Paths.discover())
    try:
        model = named or await ollama.best_free_model(_PROBE_SECONDS)
        if not model or (named and not {named, f"{named}:latest"} & set(await ollama.names(_PROBE_SECONDS))):
            return None
        cost = "which is free" if (await ollama.card(model)).profile.price == FREE else "which may be billed"
    except ModelError:
        return None
    finally:
        await ollama.endpoint.aclose()
    return Proposal(OLLAMA.name, model, f"Ollama is running, so Limpet will use its {model}, {cost}.")


def _local(named: str | None) -> Proposal:
    """The default stays unnamed in the settings, so that the try-out may stand in for it."""
    from limpet.models.local import default_model

    usual = default_model()
    what = f"{named or usual.name}, downloaded first if it is not here"
    what += "" if named else f" ({usual.size_bytes / 1e9:.1f} GB)"
    return Proposal(
        LOCAL, named, f"No API key or Ollama model was found, so Limpet will run a free local model: {what}."
    )
