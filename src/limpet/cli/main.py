"""The entry point. A command's module is imported only when it runs, which keeps `--help` quick."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

COMMANDS = {
    "Talk": {
        "text": ("terminal:text", "Chat in the terminal (the default)."),
        "chat": ("chat:chat", "Send one message and print the reply."),
        "voice": ("voice:voice", "Talk aloud, through the microphone."),
        "hud": ("hud:hud", "Show what voice is doing, in a small window."),
        "sessions": ("sessions:sessions", "List, resume or delete chats."),
        "usage": ("usage:usage", "Show tokens and cost by day, chat and purpose."),
    },
    "Memory": {
        "remember": ("memory:remember", "Save a note."),
        "search": ("memory:search", "Search everything that Limpet remembers."),
        "memories": ("memory:memories", "List memories, or show where one came from."),
        "forget": ("memory:forget", "Remove a memory, its source and every copy."),
        "import": ("moving:import_", "Bring in chats, notes or another assistant's data."),
        "export": ("moving:export", "Write everything but secrets to one file."),
        "restore": ("moving:restore", "Bring back an export."),
    },
    "Tools and agents": {
        "tools": ("tools:tools", "List the tools, their effects and whether they are ready."),
        "agents": ("agents:agents", "List specialists, or run one or a pipeline."),
        "route": ("agents:route", "Show which specialist a request would go to."),
        "jobs": ("jobs:jobs", "Reminders, scheduled tasks and watchers."),
        "crab": ("crab:crab", "Hatch, run and talk to crabs, who research while you are away."),
        "audit": ("permissions:audit", "Show what was done, for whom, and why it was allowed."),
        "grants": ("permissions:grants", "List or revoke standing permissions."),
        "undo": ("undo:undo", "Take back a file change or a command's changes."),
    },
    "Service": {
        "serve": ("service:serve", "Run the service and open the app."),
        "start": ("service:start", "Start the service in the background."),
        "stop": ("service:stop", "Stop the service."),
        "status": ("service:status", "Say whether the service is running."),
        "channels": ("channels:channels", "Set up chat apps, and pair with them."),
        "worker": ("worker:worker", "Do heavy steps for a Limpet on another machine."),
        "logs": ("service:logs", "Show the log."),
        "service": ("service:service", "Have the system start the service at login."),
    },
    "Set-up": {
        "setup": ("setup:setup", "Choose a model and say who you are."),
        "keys": ("keys:keys", "Store or remove API keys."),
        "connect": ("connect:connect", "Connect mail, a calendar or a Google account."),
        "passphrase": ("passphrase:passphrase", "Set or remove the passphrase."),
        "config": ("config:config", "Show or change settings."),
        "doctor": ("doctor:doctor", "Check the installation, with a cure for each problem."),
        "extras": ("extras:extras", "List or add optional features, such as voice."),
        "update": ("update:update", "Upgrade Limpet, after a backup."),
        "completion": ("completion:completion", "Have the shell complete commands at Tab."),
    },
}
_ALL = {name: entry for section in COMMANDS.values() for name, entry in section.items()}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_ALL)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _ALL:
            return None
        module, _, attribute = _ALL[cmd_name][0].partition(":")
        command: click.Command = getattr(import_module(f"limpet.cli.{module}"), attribute)
        return command

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """From the table, since click would import every command to learn its help."""
        from click.shell_completion import CompletionItem

        names = [CompletionItem(name, help=_ALL[name][1]) for name in _ALL if name.startswith(incomplete)]
        return names + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:10}", summary) for name, (_, summary) in section.items()])


@click.group(
    cls=_LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="limpet", message="%(prog)s %(version)s")
@click.pass_context
def cli(context: click.Context) -> None:
    """A personal assistant that doesn't forget, run up a bill or act behind your back."""
    from limpet.cli.logs import start_logging

    start_logging()
    if context.invoked_subcommand is None:
        from limpet.cli.terminal import text

        context.invoke(text)


def main() -> None:
    # Most of a short command is imports, which make no garbage; collecting among them only costs time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        # Windows would give a pipe or a file its old code page, which lacks most characters.
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    try:
        cli(prog_name="limpet")
    except Exception as error:  # noqa: BLE001 - the owner gets one line, and the log the traceback
        from limpet.errors import LimpetError, one_line

        click.echo(f"limpet: {one_line(error)}", err=True)
        sys.exit(error.exit_status if isinstance(error, LimpetError) else 1)
