"""Other programs' MCP servers. They arrive switched off, with their secrets among the keys."""

from typing import Any

import msgspec
from msgspec.structs import replace

from limpet.errors import UsageError
from limpet.importers.transfer import Transfer
from limpet.settings import load_settings
from limpet.settings.loading import Tree, with_usual_mcp_key
from limpet.settings.saving import save_settings
from limpet.settings.schema import McpServer
from limpet.vault.credentials import Secrets

_ADDRESS_KEYS = ("url", "baseUrl", "serverUrl", "httpUrl")


def take_servers(transfer: Transfer, settings: Tree) -> None:
    servers = with_usual_mcp_key(settings).get("mcp_servers")
    for name, table in servers.items() if isinstance(servers, dict) else ():
        try:
            _take_server(transfer, name, _usual(table))
        except (msgspec.ValidationError, UsageError) as error:
            transfer.tally.skip(
                f"an MCP server that must be set up by hand ({str(error).partition('.')[0]})", name
            )


def _take_server(transfer: Transfer, name: str, table: Tree) -> None:
    secrets, keys = Secrets(when_in_doubt=False), transfer.home.keys
    secrets.take_from({"mcp_servers": {name: table}})
    server = msgspec.convert(table, McpServer)
    present = load_settings(transfer.home.paths).mcp_servers.get(name)
    if present and replace(present, enabled=False) == server:
        transfer.tally.known["MCP server"] += 1
    elif present or any(keys.get(key) not in (None, value) for key, value in secrets.found.items()):
        transfer.tally.skip("you have an MCP server of that name, which was kept", name)
    else:
        for key, value in secrets.found.items():
            keys.set(key, value)
        save_settings(transfer.home.paths, {"mcp_servers": {name: table}})
        transfer.tally.taken["MCP server"] += 1
        transfer.tally.notices.append(
            f"The MCP server {name!r} is switched off. "
            f"To use it, set enabled = true in {transfer.home.paths.settings}."
        )


def _usual(table: object) -> Tree:
    given = msgspec.convert(table, dict[str, Any])
    given["url"] = next(filter(None, map(given.get, _ADDRESS_KEYS)), None)
    if not (given["url"] or given.get("command")):
        raise UsageError("it has no command and no url")
    usual = {key: _as_text(given[key]) for key in McpServer.__struct_fields__ if given.get(key)}
    usual.pop("disabled", None)
    return usual | {"enabled": False}


def _as_text(value: object) -> object:
    """YAML and JSON allow a port or a flag to be written without quotes."""
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return str(value).lower() if isinstance(value, bool) else str(value)
