"""Layers the defaults, the owner's file, a trusted folder's file and the environment."""

import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from limpet.errors import LimpetError
from limpet.paths import Paths
from limpet.settings.schema import Settings

Tree = dict[str, Any]

FOLDER_FILE = ".limpet.toml"
MAX_FILE_BYTES = 1_000_000
ENVIRONMENT = {
    "LIMPET_PROVIDER": ("provider", "name"),
    "LIMPET_BASE_URL": ("provider", "base_url"),
    "LIMPET_MODEL": ("agent", "model"),
    "LIMPET_HOST": ("server", "host"),
    "LIMPET_PORT": ("server", "port"),
    "LIMPET_SERVER_KEY": ("server", "api_key"),
    "LIMPET_VOICE": ("voice", "in_service"),
}
# tomllib's time and memory grow with the square of a dotted key's parts.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?>(?:[^"\\\n]|\\.)*)"|'[^'\n]*+')[ \t]*+){50}""")
_MCP_SPELLINGS = (("mcpServers",), ("tools", "mcpServers"), ("mcp", "servers"))


class SettingsError(LimpetError):
    pass


def load_settings(paths: Paths, trusted_folder: Path | None = None) -> Settings:
    tree = read_file(paths.settings)
    if trusted_folder:
        tree = merged(tree, _harmless(read_file(trusted_folder / FOLDER_FILE)))
    for variable, (table, key) in ENVIRONMENT.items():
        if value := os.environ.get(variable):
            validate({table: {key: value}}, source=variable)
            if key == "name" and tree.get(table, {}).get(key, value) != value:
                tree = _without_provider(tree)
            tree = merged(tree, {table: {key: value}})
    return validate(tree, source=str(paths.settings))


def overridden() -> dict[str, str]:
    """The settings that the environment decides, each with its variable."""
    return {".".join(place): variable for variable, place in ENVIRONMENT.items() if os.environ.get(variable)}


def read_file(path: Path) -> Tree:
    tree, text = read_toml(path)
    tree = with_usual_mcp_key(tree)
    validate(tree, source=str(path), text=text)
    return tree


def read_toml(path: Path) -> tuple[Tree, str]:
    """The file's tables and its text; both empty if there is no such file."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SettingsError(f"{path} is over 1 MB, too large for a settings file. Shorten it.")
        text = path.read_text(encoding="utf-8-sig")
        if _ENDLESS_KEY.search(text):
            raise RecursionError  # As tomllib does for other ways of nesting.
        return tomllib.loads(text), text
    except FileNotFoundError:
        return {}, ""
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except RecursionError:
        raise SettingsError(f"{path} is nested too deeply for a settings file. Flatten it.") from None
    except ValueError as error:
        cure = (
            "Put plain spaces in place of the no-break spaces that came with pasted text"
            if "\xa0" in text
            else 'Fix that line; text needs quotes, as in name = "x"'
        )
        raise SettingsError(f"{path}: {error}. {cure}.") from None


def validate(tree: Tree, *, source: str, text: str = "") -> Settings:
    try:
        settings = msgspec.convert(tree, Settings, strict=False)
        _check_values(settings)
    except msgspec.ValidationError as error:
        from limpet.settings.diagnosis import explain

        raise SettingsError(explain(str(error), source, text)) from None
    return settings


def merged(base: Tree, over: Tree) -> Tree:
    both = {
        key: merged(base[key], value)
        for key, value in over.items()
        if isinstance(value, dict) and isinstance(base.get(key), dict)
    }
    return base | over | both


def with_usual_mcp_key(tree: Tree) -> Tree:
    """Move MCP servers from the keys that other programs use to `mcp_servers`."""
    for *tables, key in _MCP_SPELLINGS:
        holder = tree.get(tables[0]) if tables else tree
        if isinstance(holder, dict) and isinstance(holder.get(key), dict):
            servers = holder.pop(key)
            tree = merged(tree, {"mcp_servers": servers})
    return {key: value for key, value in tree.items() if (key, value) != ("mcp", {})}


def _check_values(settings: Settings) -> None:
    for problem, place in _problems(settings):
        raise msgspec.ValidationError(f"{problem} - at `$.{place}`")


def _problems(settings: Settings) -> Iterator[tuple[str, str]]:
    if settings.user.timezone:
        try:
            _ = settings.user.zone
        except (KeyError, ValueError, OSError):
            yield (
                f"Unknown time zone {settings.user.timezone!r}; use a name like Europe/Lisbon",
                "user.timezone",
            )
    if not (settings.provider.base_url or "http://").startswith(("http://", "https://")):
        yield "Expected an address that starts with http:// or https://", "provider.base_url"


def _harmless(tree: Tree) -> Tree:
    """A folder's file may come from a stranger, so it sets instructions, model and context only."""
    agent = {key: value for key, value in tree.get("agent", {}).items() if key in ("instructions", "model")}
    return {"agent": agent, "context": tree.get("context", {})}


def _without_provider(tree: Tree) -> Tree:
    """One provider's address, prices and models mean nothing to another, whose key must not go there."""
    agent = {key: value for key, value in tree.get("agent", {}).items() if "model" not in key}
    return tree | {"provider": {}, "agent": agent}
