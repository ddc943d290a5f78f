"""Empties the outbox: each chat's messages in order, and no chat waiting for another."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from limpet.database import StorageError
from limpet.errors import one_line
from limpet.notifications.courier import Courier, UndeliverableError
from limpet.notifications.outbox import Notification, Outbox, Priority
from limpet.system.doorbell import LONGEST_NAP_SECONDS
from limpet.system.full_disk import until_saved

FIRST_RETRY_SECONDS = 1.0
LAST_RETRY_SECONDS = 120
ATTEMPT_SECONDS = 600

log = logging.getLogger(__name__)


class Delivery:
    def __init__(
        self, outbox: Outbox, couriers: Callable[[], Sequence[Courier]], is_quiet: Callable[[], bool]
    ) -> None:
        """`couriers` gives those that there are now, the preferred way to the owner first."""
        self._outbox = outbox
        self._couriers = couriers
        self._is_quiet = is_quiet
        self._lanes: set[str | None] = set()
        self._sending = 0

    @property
    def is_busy(self) -> bool:
        return self._sending > 0

    async def run(self) -> None:
        self._lanes.clear()
        for chat, _ in self._outbox.waiting():
            if not self._server(chat):  # Whoever had it when the last process ended may not be back.
                self._outbox.take_back(chat)
        async with self._outbox.doorbell.listening(), asyncio.TaskGroup() as tasks:
            while True:
                waiting = [each for each in self._outbox.waiting() if each[1] != "low"]
                for chat in {chat for chat, _ in waiting} - self._lanes:
                    if self._route(chat):
                        self._lanes.add(chat)
                        tasks.create_task(self._drain(chat))
                # Quiet hours end, and the owner comes within reach, without a ring.
                await self._outbox.doorbell.wait(LONGEST_NAP_SECONDS if waiting else None)

    def _server(self, chat: str | None) -> Courier | None:
        return next((each for each in self._couriers() if chat and each.serves(chat)), None)

    def _route(self, chat: str | None) -> list[Courier]:
        """The chat's own courier first, if it has one."""
        own = self._server(chat)
        others = [each for each in self._couriers() if each is not own and each.reaches_owner()]
        return [own, *others] if own else others

    def _next(self, chat: str | None) -> Notification | None:
        priorities: list[Priority] = ["reply", "urgent"] if self._server(chat) else ["urgent"]
        first = self._outbox.first(chat, [*priorities, "normal"])
        if first and first.priority == "normal" and self._is_quiet():
            return self._outbox.first(chat, priorities)
        return first

    async def _drain(self, chat: str | None) -> None:
        pause = FIRST_RETRY_SECONDS
        try:
            while (route := self._route(chat)) and (notification := self._next(chat)):
                if await self._send(notification, route):
                    pause = FIRST_RETRY_SECONDS
                    await asyncio.sleep(0)
                else:
                    await asyncio.sleep(pause)
                    pause = min(pause * 2, LAST_RETRY_SECONDS)
        finally:
            self._lanes.discard(chat)

    async def _send(self, notification: Notification, route: Sequence[Courier]) -> bool:
        """Whether it is done with."""
        own, refusals = self._server(notification.chat), 0
        for courier in route:
            try:
                await self._attempt(notification, courier)
            except UndeliverableError as error:
                log.warning("%s cannot deliver a message: %s", courier.name, error)
                refusals += 1
                if notification.priority != "reply":
                    continue
            except Exception as error:  # noqa: BLE001 - a courier's failure must not end the others
                log.info("%s failed to deliver a message: %s", courier.name, one_line(error))
                if courier is own:
                    return False
                continue
            # Giving up here would send it again, for as long as the disk is full.
            await until_saved(partial(self._outbox.mark_delivered, notification, courier.name))
            return True
        await until_saved(partial(self._outbox.hand_to, notification, None))
        if refusals == len(route):
            await until_saved(partial(self._outbox.leave_for_next_turn, notification))
        return refusals == len(route)

    async def _attempt(self, notification: Notification, courier: Courier) -> None:
        def record(progress: int) -> None:
            with suppress(StorageError):  # The pieces that are left can go all the same.
                self._outbox.hand_to(notification, courier.name, progress)

        if notification.courier != courier.name:
            notification = replace(notification, courier=courier.name, progress=0)
            await until_saved(partial(self._outbox.hand_to, notification, courier.name))
        self._sending += 1
        try:
            async with asyncio.timeout(ATTEMPT_SECONDS):
                await courier.deliver(notification, record)
        finally:
            self._sending -= 1
