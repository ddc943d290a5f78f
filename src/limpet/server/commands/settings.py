"""Reading and changing settings, and trying a provider."""

import os
from typing import Any

import msgspec

from limpet.errors import LimpetError, UsageError
from limpet.home import Home
from limpet.memory.persona import persona_files
from limpet.models.proposal import propose
from limpet.models.providers import COMPATIBLE, LOCAL, OWN_KEY, VENDORS, split_name
from limpet.onboarding import ProviderChoice, current_choice, list_models, save_choice, try_choice
from limpet.paths import PERSONA_FILES, write_private
from limpet.prompts import prompt
from limpet.schedule.store import Schedule
from limpet.server.client import Client, Frame
from limpet.server.commands.base import Command, Service
from limpet.settings import Settings, load_settings
from limpet.settings.loading import Tree, overridden
from limpet.settings.public import public_settings
from limpet.settings.saving import save_settings

EDITABLE = ("provider", "agent", "user", "budget", "context", "tools", "gateway")
EDITABLE_KEYS = ("memory.embed_provider", "memory.embed_model", "server.host", "server.port")
"""The rest names programs to run, places that keys go to, or permissions, and is changed in the file."""


def config_status(home: Home) -> Frame:
    choice = model = problem = None
    try:
        choice = current_choice(load_settings(home.paths))
        model = choice and split_name(home.parts().models.get().name)[1]
    except LimpetError as error:
        problem = str(error)
    return {
        "type": "config_status",
        "configured": bool(choice),
        "provider": choice and choice.provider,
        "model": model,
        "api_key_set": bool(choice and choice.has_key(home.keys)),
        "config_file": str(home.paths.settings),
        "problem": problem,
    }


def _vetted(home: Home, choice: ProviderChoice) -> ProviderChoice:
    """A stored key is tied to its address. One in the environment is not, and would follow the settings."""
    before = current_choice(load_settings(home.paths))
    if not (before and before.destination == choice.destination):
        for name in filter(os.environ.get, choice.key_names):
            if name == OWN_KEY:
                raise UsageError(f"{name} would be sent to the new address. Restart the service without it.")
            if choice.base_url and not choice.key:
                raise UsageError(
                    "A key is not sent to a new address unless you enter it again. Enter the key."
                )
    return choice


class GetConfigStatus(Command):
    async def run(self, service: Service, client: Client) -> Frame:
        return config_status(service.assistant.home)


class GetConfig(Command):
    async def run(self, service: Service, client: Client) -> Frame:
        home = service.assistant.home
        return {
            "type": "config",
            "config": public_settings(load_settings(home.paths)),
            "defaults": public_settings(Settings()),
            "overridden": overridden(),
            "persona": persona_files(home.paths),
            "default_soul": prompt("soul"),
            "vendors": [
                {
                    "name": each.name,
                    "title": each.title,
                    "model": each.default_model,
                    "key_set": ProviderChoice(each.name).has_key(home.keys),
                }
                for each in VENDORS
            ],
        }


class GetProposal(Command):
    """What a first run would choose, and the local model that suits this machine."""

    async def run(self, service: Service, client: Client) -> Frame:
        from limpet.models.local import default_model

        home, local = service.assistant.home, default_model()
        return {
            "type": "proposal",
            "proposal": await propose(load_settings(home.paths), home.keys),
            LOCAL: {"name": local.name, "size_bytes": local.size_bytes},
        }


class SaveConfig(Command):
    """Changes only the keys given; null removes one. `provider.api_key` goes to the key store."""

    config: dict[str, dict[str, Any]] = {}  # noqa: RUF012 - msgspec copies it
    persona: dict[str, str] = {}  # noqa: RUF012

    async def run(self, service: Service, client: Client) -> Frame:
        home = service.assistant.home
        reply: Frame = {"type": "config_saved", "config_file": str(home.paths.settings)}
        try:
            before = load_settings(home.paths)
            self._save(home, before)
        except LimpetError as error:
            return reply | {"ok": False, "restart_required": False, "error": str(error)}
        after = load_settings(home.paths)
        Schedule(home.database).follow_zone(after.user.timezone)
        service.hub.changed("settings")
        return reply | {"ok": True, "restart_required": after.server != before.server}

    def _save(self, home: Home, before: Settings) -> None:
        names = [
            f"{table}.{key}" for table, keys in self.config.items() if table not in EDITABLE for key in keys
        ]
        if refused := [*(set(names) - set(EDITABLE_KEYS)), *(self.persona.keys() - PERSONA_FILES)]:
            raise UsageError(f"{refused[0]} cannot be changed from here. Edit {home.paths.settings}.")
        changes: Tree = {table: dict(keys) for table, keys in self.config.items()}
        if changes.get("provider", {}).keys() & {"name", "base_url", "api_key"}:
            save_choice(home, _vetted(home, _choice_after(changes, before)), changes)
        else:
            save_settings(home.paths, changes)
        for name, text in self.persona.items():
            write_private(home.paths.config / name, text)


def _choice_after(changes: Tree, settings: Settings) -> ProviderChoice:
    """Takes the key out of the changes. Another provider does not inherit this one's address or model."""
    provider, before = changes["provider"], current_choice(settings) or ProviderChoice(COMPATIBLE.name)
    name = provider.get("name") or before.provider
    kept = before if name == before.provider else ProviderChoice(name)
    fields = {
        "provider": name,
        "model": changes.get("agent", {}).get("model", kept.model),
        "base_url": provider.get("base_url", kept.base_url),
        "key": provider.pop("api_key", None),
    }
    try:
        return msgspec.convert(fields, ProviderChoice)
    except msgspec.ValidationError as error:
        raise UsageError(f"Not saved: {error}.") from None


class ListModels(Command):
    """The configured provider's models, or those of one that is being tried."""

    choice: ProviderChoice | None = None

    async def run(self, service: Service, client: Client) -> Frame:
        assistant = service.assistant
        if self.choice:
            return {
                "type": "models",
                "items": await list_models(assistant.home, _vetted(assistant.home, self.choice)),
            }
        return {"type": "models", "items": await assistant.parts.models.available()}


class TestModel(Command):
    """One small real call. For the local model it is also the download, which reports `progress`."""

    choice: ProviderChoice

    async def run(self, service: Service, client: Client) -> Frame:
        home = service.assistant.home
        return {"type": "model_tested", "message": await try_choice(home, _vetted(home, self.choice))}
