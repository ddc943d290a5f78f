"""Shell completion. This runs at each press of Tab, so it imports little and never changes the database."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

MAX_OFFERED = 50

Completer = Callable[[click.Context, click.Parameter, str], list["CompletionItem"]]


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that has a shell complete commands, options, chats, crabs and jobs.

    \b
    bash:  limpet completion bash >> ~/.bashrc
    zsh:   limpet completion zsh >> ~/.zshrc
    fish:  limpet completion fish > ~/.config/fish/completions/limpet.fish
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "limpet", "_LIMPET_COMPLETE", f"{shell}_source")


def _stored(query: str) -> Completer:
    """The query gives each word with its description, the likeliest first."""

    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list["CompletionItem"]:
        import re
        import sqlite3
        from contextlib import closing

        from click.shell_completion import CompletionItem

        from limpet.cli.common import printable
        from limpet.paths import Paths

        try:
            address = f"{Paths.discover().database.as_uri()}?mode=rw"  # A missing one is not made.
            with closing(sqlite3.connect(address, uri=True, timeout=0.2)) as database:
                rows = database.execute(query).fetchall()
        except sqlite3.Error:
            return []
        # Bash puts a word on the command line unquoted.
        fitting = [row for row in rows if row[0].startswith(typed) and re.fullmatch(r"[\w.:@-]+", row[0])]
        return [
            CompletionItem(word, help=" ".join(printable(about).split())[:60])
            for word, about in fitting[:MAX_OFFERED]
        ]

    return complete


chat_ids = _stored(
    "SELECT id, title FROM sessions WHERE NOT background AND parent IS NULL ORDER BY updated DESC"
)
crab_names = _stored("SELECT id, interest FROM crabs ORDER BY id")
job_ids = _stored(
    "SELECT id, coalesce(json_extract(work, '$.text'), json_extract(work, '$.prompt'), "
    "json_extract(work, '$.type')) FROM jobs ORDER BY created DESC"
)
