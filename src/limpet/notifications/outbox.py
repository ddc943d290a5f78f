"""Messages on disk, from when they are posted until some time after they arrive."""

import secrets
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from limpet.core.events import Approval
from limpet.core.messages import PLAIN, Label
from limpet.database import Database
from limpet.rows import from_row, to_json
from limpet.system.doorbell import Doorbell

KEPT_SECONDS = 30 * 86400

Priority = Literal["reply", "urgent", "normal", "low"]
"""A reply goes to its chat and nowhere else, at any hour. An urgent one also ignores quiet hours.
A low one interrupts nobody: it waits for the next turn."""


class Notification(Struct, frozen=True, kw_only=True):
    id: str
    """The same at every attempt, for platforms that can tell a repeat by it."""
    time: float
    text: str
    """Markdown."""
    priority: Priority
    chat: str | None
    """The chat that asked."""
    label: Label
    files: tuple[str, ...]
    approval: Approval | None
    courier: str | None
    """Who has it, or delivered it."""
    progress: int
    delivered: float | None


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.doorbell = Doorbell(database, "outbox")

    def post(
        self,
        text: str,
        *,
        chat: str | None = None,
        priority: Priority = "normal",
        key: str | None = None,
        label: Label = PLAIN,
        files: Iterable[str | Path] = (),
        approval: Approval | None = None,
    ) -> bool:
        """Joins the caller's transaction. Returns False, and posts nothing, if the key has been used."""
        with self._database.transaction(durable=True):
            posted = self._database.execute(
                "INSERT INTO notifications (id, time, text, priority, chat, key, label, files, approval) "
                "VALUES (?,?,?,?,?,?,?,?,?) ON CONFLICT (key) DO NOTHING",
                (
                    secrets.token_hex(12),
                    time.time(),
                    text,
                    priority,
                    chat,
                    key,
                    to_json(label),
                    to_json([str(each) for each in files]),
                    approval and to_json(approval),
                ),
            ).rowcount
            self.doorbell.ring()
        return bool(posted)

    def post_as_reply(self, held: Notification, chat: str) -> None:
        """A copy that only this chat gets."""
        self.post(
            held.text, chat=chat, priority="reply", label=held.label, files=held.files, approval=held.approval
        )

    def recent(self, limit: int = 50) -> list[Notification]:
        """Newest first, without replies."""
        return self._select("priority != 'reply' ORDER BY number DESC LIMIT ?", limit)

    def asked_for_in(self, chat: str, since: float) -> list[Notification]:
        """What came of the chat's jobs, oldest first."""
        return self._select("chat = ? AND time >= ? AND priority != 'reply' ORDER BY number", chat, since)

    def waiting(self) -> list[tuple[str | None, Priority]]:
        """The chats that have something waiting, and of which priorities."""
        rows = self._database.rows(
            "SELECT DISTINCT chat, priority FROM notifications WHERE delivered IS NULL"
        )
        return [(chat, priority) for chat, priority in rows]

    def first(self, chat: str | None, priorities: Sequence[Priority]) -> Notification | None:
        found = self._select(
            "delivered IS NULL AND chat IS ? AND instr(?, priority) ORDER BY number LIMIT 1",
            chat,
            " ".join(priorities),
        )
        return next(iter(found), None)

    def held(self, limit: int, only: Priority | None = None) -> list[Notification]:
        """What no courier has taken, oldest first."""
        return self._select(
            "delivered IS NULL AND courier IS NULL AND priority != 'reply' "
            "AND priority = coalesce(?, priority) ORDER BY number LIMIT ?",
            only,
            limit,
        )

    def untold(self, chat: str, since: float, limit: int) -> list[Notification]:
        """What the owner got and no model knows of: this chat's, and recent ones that belong to none."""
        return self._select(
            "NOT told AND delivered IS NOT NULL AND (chat = ? OR chat IS NULL AND delivered > ?) "
            "ORDER BY number DESC LIMIT ?",
            chat,
            since,
            limit,
        )[::-1]

    def last_seen_in(self, chat: str, courier: str) -> Notification | None:
        """The last that this courier brought to the chat, as a reply or for the owner."""
        found = self._select(
            "delivered IS NOT NULL AND courier = ? AND (chat = ? OR priority != 'reply') "
            "ORDER BY number DESC LIMIT 1",
            courier,
            chat,
        )
        return next(iter(found), None)

    def hand_to(self, notification: Notification, courier: str | None, progress: int = 0) -> None:
        self._update(notification, "courier = ?, progress = ?", courier, progress)

    def take_back(self, chat: str | None) -> None:
        self._database.execute(
            "UPDATE notifications SET courier = NULL WHERE delivered IS NULL AND chat IS ? AND NOT progress",
            (chat,),
        )

    def leave_for_next_turn(self, notification: Notification) -> None:
        self._update(notification, "priority = 'low'")

    def mark_delivered(self, notification: Notification, courier: str) -> None:
        self._update(notification, "courier = ?, delivered = ?", courier, time.time())
        if notification.priority == "reply":  # Its chat has the text; only the key is still of use.
            self._update(notification, "text = '', told = 1")

    def mark_told(self, chat: str, notifications: Sequence[Notification]) -> None:
        """The model knows of these. The chat's older ones, which did not fit, are passed over."""
        for each in notifications:
            self._update(each, "told = 1")
        self._database.execute(
            "UPDATE notifications SET told = 1 WHERE NOT told AND delivered IS NOT NULL AND chat = ?", (chat,)
        )

    def withdraw(self, key: str) -> None:
        self._database.execute("DELETE FROM notifications WHERE key = ? AND delivered IS NULL", (key,))

    def prune(self) -> None:
        self._database.execute("DELETE FROM notifications WHERE delivered < ?", (time.time() - KEPT_SECONDS,))

    def _update(self, notification: Notification, changes: str, *values: object) -> None:
        self._database.execute(f"UPDATE notifications SET {changes} WHERE id = ?", (*values, notification.id))

    def _select(self, condition: str, *parameters: object) -> list[Notification]:
        rows = self._database.rows(f"SELECT * FROM notifications WHERE {condition}", parameters)
        return [from_row(row, Notification, "label", "files", "approval") for row in rows]
