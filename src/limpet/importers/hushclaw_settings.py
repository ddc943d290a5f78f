"""HushClaw's settings, wherever Limpet has none of its own."""

import os
from pathlib import Path

from limpet.errors import UsageError
from limpet.importers.servers import take_servers
from limpet.importers.transfer import Transfer
from limpet.models.addresses import host_of
from limpet.models.providers import COMPATIBLE, OWN_KEY, PROVIDERS, configured_provider
from limpet.settings.loading import SettingsError, Tree, read_file, read_toml, validate
from limpet.settings.saving import save_settings
from limpet.settings.schema import AgentDefinition, ProviderSettings

_FILE = "hushclaw.toml"
_AIGOCODE = "https://api.aigocode.com/v1"
_CARRIED = ("agent", "user", "budget", "context", "gateway")
"""The other tables would open a port, grant a right, name HushClaw's tools or send memories away."""
_MODEL_KEYS = ("model", "background_model", "fallback_models")
_KEPT = "you have your own setting, which was kept"
_UNFIT = "a setting that does not carry over"


def read_settings(transfer: Transfer, folder: Path) -> Tree:
    """On Linux, they lie apart from the data."""
    file = folder / _FILE
    if not file.exists() and folder.match(".local/share/hushclaw"):
        file = Path(os.environ.get("XDG_CONFIG_HOME") or folder.parents[2] / ".config", "hushclaw", _FILE)
    try:
        tree, _ = read_toml(file)
    except (SettingsError, OSError) as error:
        transfer.tally.skip_file(file, error)
        return {}
    return {name: table for name, table in tree.items() if isinstance(table, dict)}


def take_settings(transfer: Transfer, theirs: Tree) -> None:
    own = read_file(transfer.home.paths.settings)
    take_servers(transfer, theirs)
    agent = theirs.get("agent", {})
    models = {key: value for key in _MODEL_KEYS if (value := agent.pop(key, None))}
    if "provider" in theirs or models:
        _take_provider(transfer, own, theirs.pop("provider", {}), models)
    if (transfer.home.paths.config / "SOUL.md").exists() and agent.pop("system_prompt", None):
        transfer.tally.skip("it would take the place of SOUL.md", "agent.system_prompt")
    if isinstance(agents := theirs.get("gateway", {}).get("agents"), list):
        theirs["gateway"]["agents"] = [_specialist(each) for each in agents if isinstance(each, dict)]
    for name, table in theirs.items():
        for key, value in table.items() if "mcp" not in name else ():
            if name in _CARRIED and key != "memory_min_score":  # Scores are on another scale here.
                _take(transfer, own, {name: {key: value}}, f"{name}.{key}", is_set=key in own.get(name, {}))
            else:
                transfer.tally.skip(_UNFIT, f"{name}.{key}")


def _take(transfer: Transfer, own: Tree, change: Tree, name: str, *, is_set: bool) -> bool:
    """Returns whether the change now holds."""
    try:
        validate(change, source=_FILE)
    except SettingsError:
        transfer.tally.skip(_UNFIT, name)
        return False
    if all(own.get(table, {}).get(key) == value for table in change for key, value in change[table].items()):
        transfer.tally.known["setting"] += 1
    elif is_set:
        transfer.tally.skip(_KEPT, name)
        return False
    else:
        save_settings(transfer.home.paths, change)
        transfer.tally.taken["setting"] += 1
    return True


def _take_provider(transfer: Transfer, own: Tree, theirs: Tree, models: Tree) -> None:
    """The provider, its models and its key move together or not at all."""
    # HushClaw writes a price of 0 for "not known", which here would mean free.
    provider = {key: theirs[key] for key in ProviderSettings.__struct_fields__ if theirs.get(key)}
    provider["name"], address = _mapped(
        str(theirs.get("name") or "anthropic"), str(theirs.get("base_url", ""))
    )
    provider = {key: value for key, value in (provider | {"base_url": address}).items() if value}
    change = {"provider": provider} | ({"agent": models} if models else {})
    settings, stored = transfer.parts.settings, transfer.home.keys.places()
    is_set = bool(configured_provider(settings) or settings.agent.model or OWN_KEY in stored)
    holds = _take(transfer, own, change, "provider", is_set=is_set)
    if not (key := str(theirs.get("api_key", "")).strip()):
        return
    name = OWN_KEY if address or not holds else PROVIDERS[provider["name"]].key_name
    if holds and transfer.home.keys.get(name, address) == key:
        transfer.tally.known["key"] += 1
    elif not holds or name in stored:
        transfer.tally.skip(_KEPT, "provider.api_key")
    else:
        try:
            transfer.home.keys.set(name, key, address)
            transfer.tally.taken["key"] += 1
        except UsageError:
            transfer.tally.skip(_UNFIT, "provider.api_key")


def _mapped(name: str, address: str) -> tuple[str, str | None]:
    """Limpet's name for the provider, and its address unless that is the vendor's own."""
    name = name.lower().removesuffix("-raw").removesuffix("-sdk")
    if name == "aigocode":
        return "anthropic", address or _AIGOCODE
    if not address or (name in PROVIDERS and host_of(address) == host_of(PROVIDERS[name].base_url)):
        return name, None
    return COMPATIBLE.name if name == "openai" else name, address


def _specialist(theirs: Tree) -> Tree:
    """An empty list of tools means all of them there, and none here."""
    given = theirs | {"instructions": theirs.get("instructions") or theirs.get("system_prompt")}
    return {key: given[key] for key in AgentDefinition.__struct_fields__ if given.get(key)}
