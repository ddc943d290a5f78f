"""`limpet extras`."""

import click

from limpet.cli.common import print_table, say
from limpet.installation.extras import FEATURES, install, installed, libraries_of, offered
from limpet.paths import Paths
from limpet.system.presence import find_service


@click.group(invoke_without_command=True)
@click.pass_context
def extras(context: click.Context) -> None:
    """List the optional features, and which are installed."""
    if context.invoked_subcommand is None:
        present = installed()
        rows = [(name, "yes" if name in present else "no", use) for name, use in FEATURES.items()]
        print_table(("EXTRA", "INSTALLED", "WHAT IT IS FOR"), rows)


@extras.command()
@click.argument(
    "names",
    nargs=-1,
    required=True,
    shell_complete=lambda context, parameter, typed: [name for name in offered() if name.startswith(typed)],
)
def add(names: tuple[str, ...]) -> None:
    """Install these extras, or `all`, however Limpet itself was installed."""
    libraries = libraries_of(" ".join(names).replace(",", " ").lower().split())
    say("Installing.")
    install(libraries)
    is_served = find_service(Paths.discover())
    say(
        "Installed. The service has it after `limpet stop` and `limpet start`." if is_served else "Installed."
    )
