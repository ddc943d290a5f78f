"""`limpet audit` and `limpet grants`."""

from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path

import click

from limpet.assistant import Assistant
from limpet.cli.common import print_json, print_table, printable, say, when, with_assistant, with_home
from limpet.cli.completion import chat_ids
from limpet.cli.options import json_option, limit_option
from limpet.cli.wording import glimpse
from limpet.core.effects import Effect
from limpet.core.policy import ANY
from limpet.errors import LimpetError, UsageError
from limpet.files.labels import FileLabels
from limpet.home import Home
from limpet.settings.schema import Grant


@click.command()
@limit_option()
@click.option("--session", "session_id", metavar="ID", help="Only this chat's.", shell_complete=chat_ids)
@json_option
@with_home
async def audit(home: Home, limit: int, session_id: str | None, as_json: bool) -> None:
    """Show what was done, on whose request, and why it was allowed. Newest first."""
    parts = home.parts()
    entries = home.audit.recent(limit, session_id=session_id and parts.sessions.find(session_id).id)
    if as_json:
        print_json(entries)
    elif not entries:
        say("No tool has been called yet.")
    else:
        zone = parts.settings.user.zone
        rows = [
            (
                when(each.time, zone),
                each.session,
                each.origin,
                each.tool,
                glimpse(", ".join(each.targets), 60),
                each.state,
                each.reason,
            )
            for each in entries
        ]
        print_table(("TIME", "CHAT", "ASKED FROM", "TOOL", "TARGET", "OUTCOME", "WHY"), rows)


@click.group(invoke_without_command=True)
@click.pass_context
def grants(context: click.Context) -> None:
    """List standing permissions and trusted folders."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@grants.command("list")
@with_home
async def list_(home: Home) -> None:
    """List standing permissions and trusted folders."""
    configured = home.parts().settings.permissions
    rows: list[tuple[object, str, str]] = [(each.id, each.tool, each.target) for each in home.grants.stored()]
    rows += [("settings", each.tool, each.target) for each in configured.grants]
    rows += [("settings", "read in", folder) for folder in configured.read]
    rows += [("settings", "write in", folder) for folder in configured.write]
    rows += [
        ("folder", "work in" if trusted else "keep out of", str(folder))
        for folder, trusted in home.grants.folders().items()
    ]
    if rows:
        print_table(("ID", "MAY", "TARGET"), rows)
    else:
        say("No standing grants.")


@grants.command()
@click.argument("tool")
@click.argument("target", default=ANY)
@with_assistant
async def add(assistant: Assistant, tool: str, target: str) -> None:
    """Let TOOL act on TARGET without asking; by default, on any. TOOL may be a pattern, such as 'notes_*'."""
    effects = {each.name: each.effect for each in await assistant.toolbox.everything()}
    if not (names := [name for name in effects if fnmatchcase(name, tool)]):
        nearest = get_close_matches(tool, effects, n=1)
        hint = f"Did you mean {nearest[0]}?" if nearest else "`limpet tools list` names them."
        raise UsageError(f"There is no tool {tool!r}. {hint}")
    if target != ANY and all(effects[name] in (Effect.READ_FILE, Effect.WRITE_FILE) for name in names):
        target = _exact_path(target)
    assistant.home.grants.add(Grant(tool, target))
    say(f"Granted to {glimpse(', '.join(names))}.")


def _exact_path(typed: str) -> str:
    """As the policy will meet it."""
    path = Path(typed).expanduser().resolve()
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Add it to permissions.read or permissions.write instead.")
    return str(path)


@grants.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, resolve_path=True, path_type=Path))
@with_home
async def vouch(home: Home, paths: tuple[Path, ...]) -> None:
    """List the files marked as outside text, or have PATHS count as your own. Read them first."""
    labels = FileLabels(home.database)
    if not paths:
        if marked := labels.marked():
            click.echo(printable("\n".join(map(str, marked))))
        say("Downloads and saved mail count as outside text too, and are not listed.")
        return
    for path in paths:
        labels.clear(path)
    if left := next(filter(labels.is_outside, paths), None):
        raise LimpetError(
            f"{left} is a download or saved mail, or lies in a marked folder, so it still counts as outside. "
            "Save its text as a new file, or vouch for that folder."
        )
    say("That counts as your own from the next new chat on.")


@grants.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@with_home
async def trust(home: Home, folder: Path) -> None:
    """Let Limpet work in FOLDER when it is started there."""
    home.grants.set_trust(folder, True)
    say("Trusted.")


@grants.command()
@click.argument("grant", metavar="ID|FOLDER")
@with_home
async def revoke(home: Home, grant: str) -> None:
    """Take back a grant, or the answer about a folder."""
    if grant.isdecimal():
        home.grants.revoke(int(grant))
    else:
        home.grants.forget_folder(Path(grant).resolve())  # noqa: ASYNC240
    say("Revoked.")
