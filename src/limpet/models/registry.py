"""Finds a model by its name."""

from functools import cached_property
from typing import Protocol

from limpet.core.model import Model
from limpet.models.catalogue import Catalogue
from limpet.models.providers import LOCAL, PROVIDERS, configured_provider, split_name, vendor_with_key
from limpet.models.remote import RemoteModel
from limpet.models.servers import open_catalogue
from limpet.paths import Paths
from limpet.progress import Report, silent
from limpet.settings import Settings
from limpet.vault.keys import Keys


class _Closable(Model, Protocol):
    async def aclose(self) -> None: ...


class Models:
    def __init__(self, settings: Settings, keys: Keys, paths: Paths, report: Report = silent) -> None:
        self._settings = settings
        self._keys = keys
        self._paths = paths
        self._report = report
        self._catalogues: dict[str, Catalogue] = {}
        self._models: dict[tuple[str, str], _Closable] = {}

    def get(self, name: str | None = None) -> Model:
        """`model` for the usual provider, `provider:model`, or `provider:` for that provider's default."""
        prefix, model = split_name(name or self._settings.agent.model or "")
        provider = prefix or self._usual_provider
        if not model and provider != LOCAL:
            model = PROVIDERS[provider].default_model
        if (provider, model) not in self._models:
            # A model that was asked for without a name has found one since.
            same = (known for known in self._models.values() if known.name == f"{provider}:{model}")
            self._models[provider, model] = next(same, None) or self._build(provider, model)
        return self._models[provider, model]

    async def available(self) -> list[str]:
        """The usual provider's chat models."""
        if self._usual_provider == LOCAL:
            return [split_name(self.get().name)[1]]
        return await self._catalogue(self._usual_provider).names()

    async def aclose(self) -> None:
        for model in self._models.values():
            await model.aclose()
        for catalogue in self._catalogues.values():
            await catalogue.endpoint.aclose()

    @cached_property
    def _usual_provider(self) -> str:
        if configured := configured_provider(self._settings):
            return configured
        vendor = vendor_with_key(self._keys)
        return vendor.name if vendor else LOCAL

    def _catalogue(self, provider: str) -> Catalogue:
        if provider not in self._catalogues:
            self._catalogues[provider] = open_catalogue(provider, self._settings, self._keys, self._paths)
        return self._catalogues[provider]

    def _build(self, provider: str, model: str) -> _Closable:
        if provider == LOCAL:
            from limpet.models.local import LocalModel

            return LocalModel(model or None, self._settings, self._paths, self._report)
        catalogue = self._catalogue(provider)
        return RemoteModel(catalogue.endpoint, model, catalogue.card)
