"""The settings file on its way out and back in."""

import re
from collections.abc import Mapping
from pathlib import Path

import tomlkit

from limpet.settings.loading import read_toml
from limpet.vault.credentials import Secrets, Table


def read_settings(path: Path) -> tomlkit.TOMLDocument:
    """A misspelt setting does not stop a backup. Broken TOML does, since its secrets cannot be found."""
    return tomlkit.parse(read_toml(path)[1])


def server_setting(document: tomlkit.TOMLDocument, name: str) -> str:
    server = document.get("server")
    return str(server.get(name, "")) if isinstance(server, Mapping) else ""


def without_secrets(document: tomlkit.TOMLDocument, secrets: Secrets) -> str:
    secrets.take_from(document)

    def cleaned(comment: re.Match[str]) -> str:
        """People keep an old key by commenting it out."""
        return Secrets().take_within(comment[0], "left out")

    return re.sub(r"(?<!\S)#.*", cleaned, tomlkit.dumps(document))


def with_secrets_of(current: Path, restored: Path) -> str:
    """The restored settings, with this machine's secrets wherever their table is otherwise the same."""
    document, whole, bare = read_settings(restored), read_settings(current), read_settings(current)
    Secrets().take_from(bare)
    _refill(document, whole.unwrap(), bare.unwrap())
    if (key := server_setting(whole, "api_key")) and isinstance(document.get("server", {}), Mapping):
        document.setdefault("server", {})["api_key"] = key
    return tomlkit.dumps(document)


def _refill(restored: Table, whole: Table, bare: Table) -> None:
    """A secret never goes into a table that names another address or command."""
    same = restored == bare
    for key, value in whole.items():
        if isinstance(value, Mapping) and isinstance(restored.get(key), Mapping):
            if same or key not in ("env", "headers"):
                _refill(restored[key], whole[key], bare[key])
        elif same and restored.get(key) != value:
            restored[key] = value
