"""Reading and changing a channel's settings."""

import os
from collections.abc import Mapping

from msgspec.structs import replace

from limpet.channels.registry import ChatApp
from limpet.errors import UsageError
from limpet.home import Home
from limpet.settings import Settings, load_settings
from limpet.settings.channels import ChannelSettings
from limpet.settings.loading import Tree
from limpet.settings.saving import save_settings
from limpet.system.doorbell import Doorbell


def settings_bell(home: Home) -> Doorbell:
    return Doorbell(home.database, "channels")


def table_of(settings: Settings, name: str) -> ChannelSettings | None:
    table: ChannelSettings | None = getattr(settings.channels, name)
    return table


def allowed(home: Home, name: str) -> list[str]:
    table = table_of(load_settings(home.paths), name)
    return table.parties if table else []


def save_channel(home: Home, name: str, changes: Tree | None) -> None:
    save_settings(home.paths, {"channels": {name: changes}})
    settings_bell(home).ring()


def entered(home: Home, app: ChatApp, values: Mapping[str, str]) -> ChannelSettings:
    """The settings as they would be with these fields. An empty secret stands for the one that is stored."""
    if unknown := values.keys() - {"base_url", *(field.name for field in app.fields)}:
        raise UsageError(f"{app.title} has no field {min(unknown)!r}.")
    saved = table_of(load_settings(home.paths), app.name) or app.settings()
    before = app.completed(saved, home.keys)
    given = {name: value.strip() for name, value in values.items() if value.strip()}
    address = (values.get("base_url", before.base_url).strip() or app.base_url).rstrip("/")
    if address != before.base_url:
        for field in app.secrets:
            # One in the environment is tied to no address, and would follow the settings.
            if os.environ.get(app.key_name(field)):
                raise UsageError(f"{app.key_name(field)} would go to the new address. Restart without it.")
            if field.name not in given:
                raise UsageError(f"A secret is not sent to a new address. Enter the {field.title} again.")
    home.keys.hide(*(given.get(field.name) for field in app.secrets))
    after = replace(before, **given | {"base_url": address})
    app.require_credentials(after)
    return after


def set_up(home: Home, app: ChatApp, values: Mapping[str, str], *, enabled: bool = True) -> None:
    """Secrets go to the key store, tied to the address, and out of the settings file."""
    after = entered(home, app, values)
    changes: Tree = {
        "enabled": enabled,
        "base_url": None if after.base_url == app.base_url else after.base_url,
    }
    for field in app.fields:
        if not field.secret:
            changes[field.name] = getattr(after, field.name)
        elif values.get(field.name, "").strip():
            home.keys.set(app.key_name(field), values[field.name], after.base_url)
            changes[field.name] = None
    save_channel(home, app.name, changes)


def remove(home: Home, app: ChatApp) -> None:
    for field in app.secrets:
        home.keys.delete(app.key_name(field))
    save_channel(home, app.name, None)
