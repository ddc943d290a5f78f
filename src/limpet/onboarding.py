"""Choosing a provider, for `limpet setup` and the app alike: try it first, and only then save it."""

import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from msgspec import Struct

from limpet.core.ledger import Charge
from limpet.core.messages import Message, Text
from limpet.core.model import ModelError, Request
from limpet.errors import UsageError
from limpet.home import Home
from limpet.models import Models
from limpet.models.providers import OWN_KEY, PROVIDERS, configured_provider, split_name
from limpet.settings import Settings, load_settings
from limpet.settings.loading import Tree, merged, validate
from limpet.settings.saving import save_settings
from limpet.settings.schema import AgentSettings
from limpet.vault.keys import Keys

TEST_TOKENS = 16


class ProviderChoice(Struct, frozen=True):
    provider: str
    model: str | None = None
    base_url: str | None = None
    key: str | None = None
    """None keeps the key that is stored, if it was stored for this address."""

    @property
    def changes(self) -> Tree:
        return {
            "provider": {"name": self.provider, "base_url": self.base_url or None},
            "agent": {"model": self.model or None},
        }

    @property
    def destination(self) -> tuple[str, str | None]:
        return self.provider, self.base_url or None

    @property
    def key_names(self) -> list[str]:
        """The keys that would be sent to it, if they are set."""
        vendor = PROVIDERS.get(self.provider)
        return [] if vendor is None else [OWN_KEY, vendor.key_name] if vendor.base_url else [OWN_KEY]

    def has_key(self, keys: Keys) -> bool:
        return any(
            keys.get(name, self.base_url or PROVIDERS[self.provider].base_url) for name in self.key_names
        )

    @property
    def key_slot(self) -> tuple[str, str | None]:
        """The name that its key goes by, and the one address that it may be sent to."""
        if self.base_url:
            return OWN_KEY, self.base_url
        if self.provider not in PROVIDERS or not PROVIDERS[self.provider].base_url:
            raise UsageError(f"A key for {self.provider} needs the address that it is for. Give that too.")
        return PROVIDERS[self.provider].key_name, PROVIDERS[self.provider].base_url


async def list_models(home: Home, choice: ProviderChoice) -> list[str]:
    """Free of charge, and already a test of the address and the key."""
    async with _trial(home, choice) as models:
        return await models.available()


async def try_choice(home: Home, choice: ProviderChoice) -> str:
    """Make one small real call, and say how it went. Raises `LimpetError` if it fails."""
    request = Request("Reply with one word.", (Message("user", (Text("Say OK."),)),), max_tokens=TEST_TOKENS)
    async with _trial(home, choice) as models:
        model = models.get()
        await model.profile()  # A local model's download and start are not part of its answer.
        started = time.monotonic()
        await home.parts().caller.call([model], request, Charge("connection test"))
        return f"{model.name} answered in {time.monotonic() - started:.1f} s."


def current_choice(settings: Settings) -> ProviderChoice | None:
    provider = configured_provider(settings)
    return ProviderChoice(provider, settings.agent.model, settings.provider.base_url) if provider else None


def save_choice(home: Home, choice: ProviderChoice, more: Tree | None = None) -> None:
    settings = load_settings(home.paths)
    changes, before = choice.changes, current_choice(settings)
    if before and before.destination != choice.destination:
        # Another provider's prices would let the cap be passed unseen.
        changes["provider"] |= dict.fromkeys(
            ("context_window", "cost_per_1k_input_tokens", "cost_per_1k_output_tokens")
        )
    if before and before.provider != choice.provider:
        changes["agent"] |= _without_bare_names(settings.agent)
    slot = choice.key_slot if choice.key else None
    save_settings(home.paths, merged(changes, more or {}))
    if choice.key and slot:
        home.keys.set(slot[0], choice.key, slot[1])


def _without_bare_names(agent: AgentSettings) -> Tree:
    """A name without a prefix meant a model of the old provider's, which the new one does not have."""

    def kept(name: str | None) -> str | None:
        return name if name and split_name(name)[0] else None

    return {
        "background_model": kept(agent.background_model),
        "vision_model": kept(agent.vision_model),
        "fallback_models": list(filter(kept, agent.fallback_models)) or None,
    }


class _TrialKeys(Keys):
    """Offers a key that has not been stored yet."""

    def __init__(self, home: Home, key: str | None) -> None:
        super().__init__(home.paths)
        self._key = key
        self.hide(key)

    def get(self, name: str, address: str | None = None) -> str | None:
        return self._key or super().get(name, address)


@asynccontextmanager
async def _trial(home: Home, choice: ProviderChoice) -> AsyncIterator[Models]:
    from limpet.models.failures import BadKeyError

    settings = validate(choice.changes, source="Not tried")
    keys = _TrialKeys(home, choice.key and choice.key.strip())
    try:
        async with aclosing(Models(settings, keys, home.paths, home.report)) as models:
            yield models
    except BadKeyError as error:  # The cure is the field in front of the owner, not a command.
        if choice.key:
            raise ModelError(
                f"{error.attempt.title} rejected that key. Check it, and enter it again."
            ) from None
        if not error.attempt.key:
            raise ModelError(f"{error.attempt.title} needs a key. Enter one.") from None
        raise
