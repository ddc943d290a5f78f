"""Other assistants' settings files, in JSON5 or YAML."""

import json
from copy import deepcopy
from itertools import chain

import json5
import yaml

from limpet.importers.sources import SourceError
from limpet.settings.loading import MAX_FILE_BYTES, Tree

_TOO_MUCH = "the settings hold over 1 MB, or are nested too deeply"


def settings_in(text: str, *, is_yaml: bool) -> Tree:
    if len(text) > MAX_FILE_BYTES:
        raise SourceError(_TOO_MUCH)
    try:
        tree = (_from_yaml if is_yaml else _from_json)(text.strip() or "{}")
        # YAML's keys need not be text, and either format can spell half a character.
        tree = json.loads(json.dumps(tree, default=str, skipkeys=True, ensure_ascii=False).encode())
        deepcopy(tree)  # What is too deep fails here, and not halfway through the import.
    except RecursionError:
        raise SourceError(_TOO_MUCH) from None
    except (ValueError, yaml.YAMLError) as error:
        raise SourceError(f"the settings cannot be read ({' '.join(str(error).split())[:150]})") from None
    if not isinstance(tree, dict | None):
        raise SourceError("the settings cannot be read (they are not names with values)")
    return tree or {}


def _from_json(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return json5.loads(text)  # Thousands of times slower.


def _from_yaml(text: str) -> object:
    """Aliases can make a few lines stand for gigabytes, so they are measured before they are followed."""
    waiting, size = list(yaml.compose_all(text, yaml.SafeLoader)), 0
    while waiting:
        node = waiting.pop()
        if (size := size + len(node.value)) > MAX_FILE_BYTES:
            raise SourceError(_TOO_MUCH)
        if isinstance(node, yaml.CollectionNode):
            waiting += chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
    return yaml.safe_load(text)
