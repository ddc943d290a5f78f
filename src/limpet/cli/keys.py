"""`limpet keys`."""

import re

import click

from limpet.cli.common import is_interactive, print_table, say, standard_input, with_home
from limpet.errors import LimpetError, UsageError
from limpet.home import Home
from limpet.models.providers import OWN_KEY, VENDORS
from limpet.onboarding import ProviderChoice, current_choice
from limpet.vault.keys import KNOWN_KEYS


@click.group(invoke_without_command=True)
@click.pass_context
def keys(context: click.Context) -> None:
    """Keep API keys in the system keyring or, without one, in a file that only you can read."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@keys.command("list")
@with_home
async def list_(home: Home) -> None:
    """Say which keys are set, and where. Their values are never shown."""
    if places := home.keys.places():
        print_table(("KEY", "KEPT IN"), sorted(places.items()))
    else:
        say("No keys are set. Add one with `limpet keys set NAME`.")


@keys.command("set")
@click.argument("name", required=False)
@with_home
async def set_(home: Home, name: str | None) -> None:
    """Store a key, typed unseen or piped in. NAME is a service or a variable; by default, your provider."""
    name, address = _slot(current_choice(home.parts().settings), _variable(name) if name else OWN_KEY)
    value = click.prompt(name, hide_input=True, err=True) if is_interactive() else standard_input().read()
    home.keys.set(name, value, address)
    place = home.keys.places()[name]
    say(
        f"Stored, but {name} in your environment comes first."
        if place == "environment"
        else f"Stored in the {place}."
    )


@keys.command()
@click.argument("name")
@with_home
async def remove(home: Home, name: str) -> None:
    """Remove a stored key."""
    if not home.keys.delete(_variable(name)):
        raise LimpetError(f"No {_variable(name)} is stored. `limpet keys` lists what is.")
    say("Removed.")


def _slot(choice: ProviderChoice | None, name: str) -> tuple[str, str | None]:
    """A model's key is tied to the address that it is used at now."""
    if choice and name in choice.key_names:
        return choice.key_slot if name == OWN_KEY else (name, choice.key_slot[1])
    if name == OWN_KEY:
        raise UsageError("Say which key, as in `limpet keys set anthropic`, or run `limpet setup`.")
    return name, next((vendor.base_url for vendor in VENDORS if vendor.key_name == name), None)


def _variable(name: str) -> str:
    """The name is not repeated in the error, in case it is the key itself."""
    if known := next((each for each in KNOWN_KEYS if each.partition("_")[0] == name.upper()), None):
        return known
    if not re.fullmatch(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+", name):
        raise UsageError(
            "Give a service, such as anthropic, or a variable's name. The key itself is asked for next."
        )
    return name
