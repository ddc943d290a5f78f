"""One chat app at work: it hears for the platform, and delivers for the outbox."""

import asyncio
import logging
import shutil
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from limpet.assistant import Assistant
from limpet.channels.answering import Answerer
from limpet.channels.arrivals import Arrivals
from limpet.channels.conversations import Conversation, Conversations, Correspondent
from limpet.channels.desk import Desk
from limpet.channels.link import Link
from limpet.channels.pairing import Pairing
from limpet.channels.platform import Incoming, PlatformError, RefusedError
from limpet.channels.registry import ChatApp
from limpet.channels.sending import Sender
from limpet.channels.setup import allowed
from limpet.channels.states import State, set_state
from limpet.database import StorageError
from limpet.errors import one_line
from limpet.notifications import Notification, Outbox, UndeliverableError
from limpet.settings import SettingsError
from limpet.settings.channels import ChannelSettings
from limpet.system.full_disk import until_saved
from limpet.tools.sending import outgoing_folder
from limpet.vault.passphrase import Passphrase

RETRY_SECONDS = 10
WAITING = "Your message has to wait, and I will keep trying."

log = logging.getLogger(__name__)


class Channel:
    def __init__(self, assistant: Assistant, app: ChatApp, on_change: Callable[[], None]) -> None:
        self.name = app.name
        self._assistant = assistant
        self._home = assistant.home
        self._on_change = on_change
        self._arrivals = Arrivals(self._home.database, app.name)
        self._conversations = Conversations(self._home.database, app.name)
        self._link = Link(app, self._report)
        self._sender = Sender(self._link)
        self._parties: list[str] = []
        self._connection: tuple[ChannelSettings, asyncio.Task[None]] | None = None
        self._desks: dict[str, Desk] = {}
        self._serving: dict[str, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._saving_in_order = asyncio.Lock()
        self._told_to_wait: set[str] = set()

    @property
    def is_busy(self) -> bool:
        return not all(task.done() for task in self._serving.values())

    @property
    def answerers(self) -> list[Answerer]:
        return [desk.answerer for desk in self._desks.values()]

    async def apply(self, settings: ChannelSettings) -> None:
        """Start, or take up a change. New credentials replace the connection; turns go on meanwhile."""
        self._parties = settings.parties
        for_connection = replace(settings, allow=())
        if not self._connection or self._connection[0] != for_connection:
            await _end(*([self._connection[1]] if self._connection else []))
            self._connection = (for_connection, self._start(self._link.run(for_connection, self)))
        with suppress(StorageError):
            self._arrivals.prune()
        for conversation in self._conversations.current():
            if conversation.party not in self._parties:
                await _end(*filter(None, [self._serving.get(conversation.address)]))
            elif conversation.relayed is not None or self._arrivals.first(conversation.address):
                self._attend(conversation.address)

    async def aclose(self) -> None:
        await _end(*self._tasks)

    def connected(self, bot_name: str) -> None:
        self._link.connected(bot_name)
        Outbox(self._home.database).doorbell.ring()

    def positions(self) -> dict[str, str]:
        return {each.address: each.position for each in self._paired()}

    def receive(self, message: Incoming) -> Awaitable[None]:
        # It outlasts the connection, since not every platform would send the message again.
        return asyncio.shield(self._start(self._take_in(message)))

    def serves(self, chat: str) -> bool:
        return self._conversations.of_session(chat) is not None

    def reaches_owner(self) -> bool:
        return self._link.is_up and self._owner() is not None

    async def deliver(self, notification: Notification, record: Callable[[int], None]) -> None:
        try:
            await self._sender.send(self._reader(notification), notification, record)
        except RefusedError as error:
            self._discard_copies(notification)
            raise UndeliverableError(self._home.scrub(str(error))) from None
        except PlatformError as error:
            raise PlatformError(self._home.scrub(str(error))) from None
        self._discard_copies(notification)

    def _reader(self, notification: Notification) -> Conversation:
        to = self._conversations.of_session(notification.chat or "") or self._owner()
        if not to or to.party not in self._parties:
            raise RefusedError("Its reader is no longer paired.")
        if to.is_group and (notification.label.private or notification.approval):
            raise RefusedError("It is for the owner alone, and the chat is a group.")
        return to

    def _discard_copies(self, notification: Notification) -> None:
        for folder in (Path(each).parent for each in notification.files):
            if folder.parent == outgoing_folder(self._home.paths):
                shutil.rmtree(folder, ignore_errors=True)

    def _paired(self) -> list[Conversation]:
        return [each for each in self._conversations.current() if each.party in self._parties]

    def _owner(self) -> Conversation | None:
        """The private chat that the owner last wrote in."""
        return next((each for each in self._paired() if not each.is_group), None)

    async def _take_in(self, message: Incoming) -> None:
        if message.group and not message.mentioned:
            return
        who = Correspondent.of(self.name, message)
        with suppress(SettingsError):  # While the file is broken, what it last said holds.
            self._parties = allowed(self._home, self.name)
        if who.party in self._parties:
            async with self._saving_in_order:
                await until_saved(partial(self._save, who, message), partial(self._tell_to_wait, who))
            return
        with suppress(StorageError):  # A stranger can ask again.
            if request := Pairing(self._home).request(who):
                self._on_change()
                self._start(self._tell(request, request.invitation))

    def _save(self, who: Correspondent, message: Incoming) -> None:
        scrub = self._home.keys.redactor()
        # Not in a group, whose members could then try guesses without limit.
        text = message.text if who.is_group else Passphrase(self._home.paths).hide(message.text)
        with self._home.database.transaction(durable=True):
            if self._arrivals.add(replace(message, text=scrub(text), quoted=scrub(message.quoted))):
                self._conversations.heard_from(who)
                self._attend(message.chat)

    def _tell_to_wait(self, who: Correspondent, error: Exception) -> None:
        """Once, until that chat has caught up."""
        if who.address not in self._told_to_wait:
            self._told_to_wait.add(who.address)
            cause = self._home.scrub(one_line(error))
            log.warning("A message on %s has to wait: %s", self.name, cause)
            self._start(self._tell(who, WAITING if who.is_group else f"{WAITING} {cause}"))

    async def _tell(self, who: Correspondent, line: str) -> None:
        with suppress(PlatformError):
            await self._sender.send_once(who, line)

    def _attend(self, address: str) -> None:
        if address not in self._serving or self._serving[address].done():
            self._serving[address] = self._start(self._serve(address))
        elif desk := self._desks.get(address):
            desk.stir()

    async def _serve(self, address: str) -> None:
        try:
            while conversation := self._conversations.at(address):
                try:
                    self._desks[address] = Desk(self._assistant, self._link, conversation)
                    await self._desks[address].run()
                    return self._told_to_wait.discard(address)
                except Exception as error:  # noqa: BLE001 - one chat's failure must not end the others
                    self._tell_to_wait(conversation, error)
                    await asyncio.sleep(RETRY_SECONDS)
        finally:
            self._desks.pop(address, None)

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _report(self, state: State, detail: str) -> None:
        detail = self._home.scrub(detail)
        log.info("%s is %s. %s", self.name, state, detail)
        with suppress(StorageError):
            set_state(self._home.database, self.name, state, detail)
        self._on_change()


async def _end(*tasks: asyncio.Task[None]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
