"""`limpet passphrase`, and the gate on commands that run an agent."""

import hmac
import os

import click

from limpet.cli.common import is_interactive, say, standard_input
from limpet.errors import LimpetError
from limpet.paths import Paths
from limpet.settings.loading import read_file
from limpet.system.presence import Presence, find_service
from limpet.vault.passphrase import Passphrase, PassphraseError


def require_passphrase(paths: Paths, service: Presence | None) -> None:
    """Returns only for the passphrase or, in a script, the server key."""
    passphrase = Passphrase(paths)
    if not passphrase.is_set or _has_server_key(paths, service):
        return
    if not is_interactive():
        raise LimpetError(
            "A passphrase is set. In a script, put the server key (server.api_key) in LIMPET_SERVER_KEY."
        )
    while True:
        try:
            passphrase.check(click.prompt("Passphrase", hide_input=True, err=True))
            return
        except PassphraseError as error:
            if error.locked:
                raise
            say(str(error))


def _has_server_key(paths: Paths, service: Presence | None) -> bool:
    # Read from the file: in the merged settings, the variable would be compared with itself.
    keys = [read_file(paths.settings).get("server", {}).get("api_key"), service and service.key]
    offered = os.fsencode(os.environ.get("LIMPET_SERVER_KEY", ""))
    return any(hmac.compare_digest(offered, key.encode()) for key in keys if key)


@click.group()
def passphrase() -> None:
    """An optional passphrase for signing in to the app and for commands that run an agent."""


@passphrase.command("set")
def set_() -> None:
    """Set or change it, typed unseen or piped in. Every browser is signed out."""
    from limpet.settings.saving import ensure_server_key

    paths = Paths.discover()
    require_passphrase(paths, find_service(paths))
    if is_interactive():
        phrase = click.prompt("New passphrase", hide_input=True, confirmation_prompt=True, err=True)
    else:
        phrase = standard_input().readline()
    Passphrase(paths).set(phrase)
    ensure_server_key(paths)
    say("Set. Case, spaces and punctuation don't count, and 'fifty' is the same as 50.")


@passphrase.command()
def remove() -> None:
    """Stop asking for it."""
    paths = Paths.discover()
    require_passphrase(paths, find_service(paths))
    Passphrase(paths).remove()
    say("Removed.")
