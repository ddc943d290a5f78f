"""Deals with one address's messages in order: commands at once, the rest through its chat."""

import asyncio
import hashlib
import re
from contextlib import suppress

from limpet.assistant import Assistant
from limpet.channels.answering import Answerer
from limpet.channels.arrivals import Arrivals
from limpet.channels.conversations import Conversation, Conversations
from limpet.channels.link import Link
from limpet.channels.platform import Incoming, PlatformError
from limpet.channels.questions import ANSWERS
from limpet.channels.reading import read_message
from limpet.core.origin import GROUP_SCOPES, Origin
from limpet.core.wording import dollars
from limpet.database import StorageError
from limpet.errors import DISK_FULL, one_line
from limpet.notifications import Outbox
from limpet.paths import private_folder
from limpet.schedule.runs import Runs
from limpet.settings import SettingsError

TYPING_LOOK_SECONDS = 1
HELP = (
    "`/new` starts a new chat, `/stop` stops a reply, `/usage` shows what was spent. `!` works for `/` too."
)
UNKNOWN_COMMAND = "That is not a command here. Ask in plain words, or send a command with nothing after it."
# Slack keeps "/" for itself.
_COMMAND = re.compile(r"[/!](?:(new|stop|usage|help|start)|(yes|always|no) (\d{1,15}))", re.IGNORECASE)
_OTHER_COMMAND = re.compile(r"/[a-z]+(?=\s|$)", re.IGNORECASE)
_BARE_YES = re.compile(r"[/!]?(y|yes|ok|okay|sure|always)[.!]?", re.IGNORECASE)
_BARE_NO = re.compile(r"[/!]?(n|no|nope)[.!]?", re.IGNORECASE)


class Desk:
    """It lasts while there is work at its address. All that it knows is on disk, or can be asked again."""

    def __init__(self, assistant: Assistant, link: Link, conversation: Conversation) -> None:
        self._assistant = assistant
        self._home = assistant.home
        self._link = link
        self._arrivals = Arrivals(self._home.database, conversation.channel)
        self._conversations = Conversations(self._home.database, conversation.channel)
        self._answering: asyncio.Task[None] | None = None
        self._stirred = asyncio.Event()
        self._turn_to(conversation)

    def stir(self) -> None:
        self._stirred.set()

    async def run(self) -> None:
        """Until nothing waits and nothing is owed."""
        typing = asyncio.create_task(self._keep_typing())
        try:
            while True:
                self._stirred.clear()
                self._keep_answering()
                await self.answerer.in_step()
                if message := self._arrivals.first(self._conversation.address):
                    await self._take(message)
                elif self._answering:
                    await self._stirred.wait()
                else:
                    return
        finally:
            typing.cancel()
            await self._halt()

    def _turn_to(self, conversation: Conversation) -> None:
        self._conversation = conversation
        chat = self._assistant.session_as(self._origin(), conversation.session)
        self.answerer = Answerer(self._home, self._conversations, chat)

    def _origin(self) -> Origin:
        who = self._conversation
        if not who.is_group:
            return self._home.origin(who.channel)
        folder = f"{who.channel}-{hashlib.sha256(who.party.encode()).hexdigest()[:12]}"
        return Origin(
            channel=who.channel,
            workspace=private_folder(self._home.paths.data / "groups" / folder),
            scope=f"{GROUP_SCOPES}{who.channel}:{who.party}",
            guest=True,
        )

    def _keep_answering(self) -> None:
        if self._answering and self._answering.done():
            ended, self._answering = self._answering, None
            ended.result()
        if not self._answering and self.answerer.owes_reply:
            self._answering = asyncio.create_task(self.answerer.run())
            self._answering.add_done_callback(lambda _: self.stir())

    async def _halt(self) -> None:
        if answering := self._answering:
            self._answering = None
            answering.cancel()
            await asyncio.wait([answering])

    async def _take(self, message: Incoming) -> None:
        self._conversation = self._conversations.at(message.chat) or self._conversation
        try:
            await self._act_on(message)
        except (StorageError, SettingsError):
            raise  # The message stays, for when that is mended.
        except Exception as error:  # One message must not hold up all that follow it.
            if (cause := one_line(error)) == DISK_FULL:
                raise
            with self._arrivals.taking(message):
                self.answerer.report(cause)

    async def _act_on(self, message: Incoming) -> None:
        answerer, text = self.answerer, message.text.strip()
        command = None if message.files else _COMMAND.fullmatch(text)
        if command and command[1]:
            await self._obey(message, command[1].lower())
        elif command:
            with self._arrivals.taking(message):
                self._answer(command[2].lower(), int(command[3]))
        elif _BARE_YES.fullmatch(text) and (number := self._open_question()):
            with self._arrivals.taking(message):  # It may have been meant for something else.
                answerer.say(f"To allow it, reply `!yes {number}`")
        elif _BARE_NO.fullmatch(text) and not answerer.question and (number := self._open_question()):
            with self._arrivals.taking(message):
                self._answer("no", number)
        elif not message.files and _OTHER_COMMAND.match(text):
            with self._arrivals.taking(message):  # A model would only pretend to obey it.
                answerer.say(f"{UNKNOWN_COMMAND}\n\n{HELP}")
        elif text or message.quoted or message.files:
            said = await read_message(self._home, self._link, answerer.chat.origin, message)
            with self._arrivals.taking(message):
                answerer.post(said)
        else:
            with self._arrivals.taking(message):
                answerer.say("I can read text, pictures and files, and found none in that.")

    def _open_question(self) -> int | None:
        """The turn's own, or a parked task's if that is the last thing that the owner was sent here."""
        if question := self.answerer.question:
            return question.number
        who, database = self._conversation, self._home.database
        last = None if who.is_group else Outbox(database).last_seen_in(who.session, who.channel)
        asked = last.approval if last else None
        return asked.id if asked and Runs(database).asking(asked.id) else None

    async def _obey(self, message: Incoming, command: str) -> None:
        was_busy = self.answerer.owes_reply
        if command in ("new", "stop"):
            self._home.audit.withdraw(self._conversation.session)
            await self._halt()
        with self._arrivals.taking(message):
            if command == "stop":
                self.answerer.settle()
                self.answerer.say("Stopped." if was_busy else "There is nothing to stop.")
            elif command == "new":
                self.answerer.settle()
                self.answerer.say("This is a new chat. What I remember stays.")
                self._turn_to(self._conversations.begin(self._conversation))
            else:
                self.answerer.say(self._usage() if command == "usage" else HELP)

    def _answer(self, word: str, number: int) -> None:
        answerer = self.answerer
        if self._conversation.is_group:
            answerer.say("Only my owner can approve anything, in private.")
        elif answerer.question and answerer.question.number == number:
            answerer.give(ANSWERS[word])
        elif Runs(self._home.database).answer(number, ANSWERS[word]):
            answerer.say("Refused." if word == "no" else "Allowed.")
        else:
            answerer.say("That question is no longer open.")

    def _usage(self) -> str:
        if self._conversation.is_group:
            return "I tell that only to my owner, in private."
        parts = self._home.parts()
        totals = {
            "This chat": parts.ledger.of_session(self._conversation.session),
            "Today": parts.ledger.today(),
        }
        lines = [
            f"{title}: {total.input_tokens + total.output_tokens:,} tokens, {dollars(total.cost)}"
            + (" and some at an unknown price" if total.unpriced_tokens else "")
            for title, total in totals.items()
        ]
        return "\n".join([*lines, f"Daily cap: {dollars(parts.settings.budget.daily_usd)}"])

    async def _keep_typing(self) -> None:
        while True:
            with suppress(PlatformError):
                platform = await self._link.platform()
                if not platform.limits.typing_seconds:
                    return
                if self._answering and not self.answerer.question:
                    await platform.show_typing(self._conversation.address, self._conversation.position)
                    await asyncio.sleep(platform.limits.typing_seconds)
                    continue
            await asyncio.sleep(TYPING_LOOK_SECONDS)
