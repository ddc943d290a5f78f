"""A server's settings, with the owner's secrets filled in."""

import os
import re

from msgspec.structs import replace

from limpet.errors import LimpetError
from limpet.paths import Paths
from limpet.settings.schema import McpServer
from limpet.vault.keys import Keys

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_SECRET_NAME = re.compile(r"key|token|secret|passw|auth|cookie", re.IGNORECASE)


def filled_in(setup: McpServer, keys: Keys, paths: Paths) -> McpServer:
    """Expand `${NAME}` and `${NAME:-default}`, and have secrets hidden from then on."""
    if not (setup.command or setup.url):
        raise LimpetError(f"it has no command and no url. Give it one in {paths.settings}.")

    def fill(text: str) -> str:
        return _VARIABLE.sub(lambda match: _look_up(match[1], match[2], keys), text)

    def fill_path(text: str) -> str:
        return os.path.expanduser(fill(text))  # noqa: PTH111 - Path would rewrite other arguments

    for name, value in (*setup.env.items(), *setup.headers.items()):
        if _SECRET_NAME.search(name):
            _hide(value, keys)
    return replace(
        setup,
        command=setup.command and fill_path(setup.command),
        args=tuple(map(fill_path, setup.args)),
        env={name: fill(value) for name, value in setup.env.items()},
        # Never the folder that Limpet was started in: `npx` and `python -m` would run code from there.
        cwd=str(paths.config / fill_path(setup.cwd or "")),
        url=setup.url and fill(setup.url),
        headers={name: fill(value) for name, value in setup.headers.items()},
    )


def _look_up(name: str, default: str | None, keys: Keys) -> str:
    if value := keys.get(name):
        _hide(value, keys)
        return value
    if default is None:
        raise LimpetError(f"{name} is not set. Run: limpet keys set {name}")
    return default


def _hide(value: str, keys: Keys) -> None:
    if not os.path.exists(value):  # noqa: PTH110 - ${HOME} is no secret
        keys.hide(value.removeprefix("Bearer "))
