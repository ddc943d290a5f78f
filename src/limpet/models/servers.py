"""Where each provider's server is, and which key may go there."""

from limpet.errors import UsageError
from limpet.models.addresses import anthropic_root, api_root, host_of, ollama_root, shown
from limpet.models.catalogue import Catalogue, CompatibleCatalogue, OllamaCatalogue
from limpet.models.endpoint import Endpoint, Key
from limpet.models.providers import COMPATIBLE, OLLAMA, OWN_KEY, PROVIDERS, Provider, configured_provider
from limpet.paths import Paths
from limpet.settings import Settings
from limpet.settings.schema import ProviderSettings
from limpet.vault.keys import Keys


def open_catalogue(name: str, settings: Settings, keys: Keys, paths: Paths) -> Catalogue:
    provider = PROVIDERS[name]
    kind = {OLLAMA.name: OllamaCatalogue, COMPATIBLE.name: CompatibleCatalogue}.get(name, Catalogue)
    return kind(open_endpoint(provider, settings, keys), _own_settings(provider, settings), paths)


def open_endpoint(provider: Provider, settings: Settings, keys: Keys) -> Endpoint:
    own = _own_settings(provider, settings)
    root = _root(provider, own.base_url)
    # OLLAMA_API_KEY is for Ollama's cloud, not for whatever machine runs Ollama.
    usual = [] if provider is OLLAMA and host_of(root) != "ollama.com" else [provider.key_name]
    # A model's name may come from a stranger's folder, so a prefix alone does not earn LIMPET_API_KEY.
    key_names = [OWN_KEY, *usual] if own.name or own.base_url else usual

    def key() -> Key:
        found = (Key(each, keys.get(each, address=own.base_url or root)) for each in key_names)
        return next((key for key in found if key.value), Key(usual[0] if usual else OWN_KEY, None))

    return Endpoint(provider, root, key)


def _own_settings(provider: Provider, settings: Settings) -> ProviderSettings:
    """`[provider]` and LIMPET_API_KEY belong to the configured provider, and no other sees them."""
    return settings.provider if provider.name == configured_provider(settings) else ProviderSettings()


def _root(provider: Provider, base_url: str | None) -> str:
    if provider is OLLAMA:
        return ollama_root(base_url)
    if not base_url:
        if not provider.base_url:
            raise UsageError(
                f"{provider.name} needs an address. Set provider.base_url, or run `limpet setup`."
            )
        return provider.base_url
    try:
        return anthropic_root(base_url) if provider.name == "anthropic" else api_root(base_url)
    except ValueError:
        raise UsageError(f"{shown(base_url)} is not a valid address. Check provider.base_url.") from None
