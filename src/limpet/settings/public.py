"""Settings as they may be shown."""

import msgspec

from limpet.settings.loading import Tree
from limpet.settings.schema import Settings
from limpet.vault.credentials import Secrets


def public_settings(settings: Settings) -> Tree:
    tree: Tree = msgspec.json.decode(msgspec.json.encode(settings))
    Secrets().take_from(tree)
    return tree
