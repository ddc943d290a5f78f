"""What the owner types in the chat: messages, and the commands that start with a slash."""

import re
from difflib import get_close_matches
from pathlib import Path

import click

from limpet.cli.common import print_table, say
from limpet.cli.connection import Connection, Conversation
from limpet.cli.listings import KINDS_BY_OPTION, SCREENFUL, SHORT_ID, print_hits, print_newest, print_sessions
from limpet.cli.terminal.screen import Screen
from limpet.cli.usage import cost_of, today_line
from limpet.cli.wording import glimpse
from limpet.core.tokens import message_tokens, spec_tokens, text_tokens
from limpet.errors import LimpetError, UnsavedError, UsageError, one_line
from limpet.home import Home, Parts

COMMANDS = {
    "/new": ("", "Start a new chat."),
    "/sessions": ("[ID]", "List chats, or switch to one."),
    "/attach": ("FILE", "Send a file with the next message."),
    "/remember": ("TEXT", "Save a note."),
    "/search": ("QUERY", "Search everything that Limpet remembers."),
    "/memories": ("[--all|--auto]", "List saved notes, learned facts too, or only those."),
    "/forget": ("ID [--yes]", "Remove a memory, its source and every copy."),
    "/undo": ("[ID]", "Take back this chat's last change to files, or a numbered one."),
    "/model": ("[NAME]", "Show the models, or change this chat's."),
    "/usage": ("", "Show tokens and cost."),
    "/debug": ("", "Show what is in the context."),
    "/help": ("", "Show this."),
    "/exit": ("", "Leave. So does Ctrl-D."),
}
MESSAGES_SHOWN_ON_RESUME = 12


def is_command(line: str) -> bool:
    """A path, such as /etc/hosts, is not one."""
    return bool(re.match(r"/[a-z]+(\s|$)", line.strip(), re.IGNORECASE))


class Commands:
    _chat: Conversation

    def __init__(self, home: Home, connection: Connection, screen: Screen, agent: str | None) -> None:
        self._home = home
        self._connection = connection
        self._screen = screen
        self._agent = agent
        self._attached: list[Path] = []

    async def open(self, session_id: str | None) -> None:
        self._chat = self._connection.session(session_id, agent=self._agent)
        stored = self._parts.sessions.history(self._chat.id).read(last=MESSAGES_SHOWN_ON_RESUME)
        heading = f"Limpet · {self._model_name()} · /help lists the commands"
        self._screen.greet(heading, [each.message for each in stored if each.message.text])
        if self._home.audit.is_paused(self._chat.id):
            await self.handle("", resuming=True)

    async def handle(self, line: str, *, resuming: bool = False) -> bool:
        """Returns False when the owner is leaving."""
        name, _, argument = line.strip().replace("\n", " ", 1).partition(" ")
        if name.lower() in ("/exit", "/quit"):
            return False
        try:
            if resuming:
                await self._screen.show(self._chat, self._chat.resume)
            elif is_command(line):
                await self._run(name.lower(), argument.strip())
            elif name:
                await self._send(line.strip())
            else:
                return True
        except (LimpetError, OSError) as error:
            say(one_line(error))
        say("")
        return True

    @property
    def _parts(self) -> Parts:
        return self._home.parts(self._home.origin("terminal", Path.cwd()).project)

    async def _send(self, text: str) -> None:
        attached, self._attached = self._attached, []
        try:
            await self._screen.show(
                self._chat, lambda approver: self._chat.stream(text, attachments=attached, approver=approver)
            )
        except UnsavedError:
            self._attached = attached
            self._screen.offer_again(text)
            raise

    async def _run(self, name: str, argument: str) -> None:
        if name not in COMMANDS:
            nearest = get_close_matches(name, COMMANDS, n=1)
            raise UsageError(
                f"There is no {name}. " + (f"Did you mean {nearest[0]}?" if nearest else "Try /help.")
            )
        if not argument and COMMANDS[name][0][:1].isalpha():
            raise UsageError(f"Type it as: {name} {COMMANDS[name][0]}")
        await getattr(self, f"_{name[1:]}")(argument)

    async def _new(self, _: str) -> None:
        await self.open(None)

    async def _sessions(self, prefix: str) -> None:
        if prefix:
            await self.open(self._parts.sessions.find(prefix.removeprefix("resume ")).id)
        else:
            print_sessions(self._parts, 15)

    async def _attach(self, name: str) -> None:
        # Dropping a file on a terminal types its path quoted, or with its spaces escaped.
        path = Path(name.strip("'\"").replace("\\ ", " ")).expanduser()  # noqa: ASYNC240
        if not path.is_file():
            raise UsageError(f"There is no file {path}. Check the path.")
        self._attached.append(path)
        say(f"{path.name} goes with your next message.")

    async def _remember(self, text: str) -> None:
        say(f"Saved as {self._parts.keeper.remember(text).id[:SHORT_ID]}.")

    async def _search(self, query: str) -> None:
        parts = self._parts
        parts.keeper.sync()
        print_hits(await parts.memory.search(query), parts.settings.user.zone, query)

    async def _memories(self, option: str) -> None:
        if option not in KINDS_BY_OPTION:
            raise UsageError("Type it as: /memories [--all|--auto]")
        parts = self._parts
        parts.keeper.sync()
        print_newest(parts, KINDS_BY_OPTION[option], SCREENFUL)

    async def _forget(self, argument: str) -> None:
        parts = self._parts
        memory = parts.memory.find(argument.removesuffix("--yes").strip())
        if argument.endswith("--yes") or await self._screen.confirm(f"Forget “{glimpse(memory.text, 60)}”?"):
            say("\n".join(["Forgotten.", *parts.keeper.forget(memory)]))

    async def _undo(self, number: str) -> None:
        from limpet.files.undo.log import UndoLog
        from limpet.tools.shell.interrupted import settle_all

        if number and not number.isdecimal():
            raise UsageError("Type it as: /undo [ID]")
        settle_all(self._home.database, self._home.paths)
        undo_log = UndoLog(self._home.database, self._home.paths)
        change = undo_log.find(int(number)) if number else undo_log.find(None, self._chat.id)
        say(undo_log.undo(change, self._chat.id).report)

    async def _model(self, name: str) -> None:
        parts = self._parts
        if name:
            parts.sessions.ensure(self._chat.id, self._home.origin("terminal"))
            parts.sessions.set_model(self._chat.id, None if name == "default" else name)
        say(f"This chat uses {self._model_name()}.")
        if not name:
            say(f"On offer: {glimpse(', '.join(await parts.models.available()), 1500)}")
            say("Change it with /model NAME or /model PROVIDER:NAME; /model default goes back.")

    async def _usage(self, _: str) -> None:
        total = self._parts.ledger.of_session(self._chat.id)
        click.echo(f"This chat: {total.input_tokens + total.output_tokens:,} tokens, cost {cost_of(total)}.")
        click.echo(today_line(self._parts))

    async def _debug(self, _: str) -> None:
        parts = self._parts
        view = parts.sessions.history(self._chat.id).view()
        rows = [
            ("chat", self._chat.id),
            ("model", self._model_name()),
            ("persona and pinned facts", f"about {text_tokens(view.segment.system):,} tokens"),
            ("listed tools", ", ".join(spec.name for spec in view.segment.tools)),
            ("their schemas", f"about {spec_tokens(view.segment.tools):,} tokens"),
            ("history", f"{len(view.stored)} messages, about {message_tokens(view.messages):,} tokens"),
            ("compacted", "yes" if view.segment.summary else "no"),
            ("outside text", "yes, so more needs your approval" if view.label.outside else "no"),
        ]
        used = filter(None, map(parts.memory.get, sorted(view.memories)))
        print_table(
            ("CONTEXT", ""), [*rows, *((f"memory {each.id[:SHORT_ID]}", glimpse(each.text)) for each in used)]
        )

    async def _help(self, _: str) -> None:
        print_table(
            ("COMMAND", ""), [(f"{name} {takes}", about) for name, (takes, about) in COMMANDS.items()]
        )
        click.echo("\nAlt-Enter, or a \\ before Enter, starts a new line. Type during a reply to steer it.")

    def _model_name(self) -> str:
        parts = self._parts
        session = parts.sessions.get(self._chat.id)
        agent = session.agent if session else self._agent
        name = (session and session.model) or (agent and parts.specialists.get(agent).model)
        return parts.models.get(name).name.rstrip(":")
