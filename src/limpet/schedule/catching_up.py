"""The last way to the owner: their next turn. It also tells the model what the owner was sent meanwhile."""

import time
from contextlib import suppress

from msgspec.structs import replace

from limpet.core.context import Scene
from limpet.core.events import Notice
from limpet.core.messages import PRIVATE, Message, Note
from limpet.core.tokens import clip
from limpet.database import Database, StorageError
from limpet.notifications import Notification, Outbox
from limpet.prompts import prompt
from limpet.schedule.firing import Firing

AT_ONCE = 8
TOKENS_EACH = 300
RECENT_SECONDS = 3600
COURIERS_HEAD_START_SECONDS = 0.5
NEXT_TURN = "next turn"


async def catch_up(database: Database, scene: Scene, message: Message) -> Message:
    origin, chat = scene.origin, scene.history.session_id
    if origin.guest or origin.background or scene.account != chat:
        return message
    outbox = Outbox(database)
    Firing(database).fire_due(AT_ONCE, "reminder", "briefing")  # No service may be running.
    held = _show_held(database, outbox, scene)
    untold = outbox.untold(chat, time.time() - RECENT_SECONDS, AT_ONCE)
    news = list({each.id: each for each in (*untold, *held)}.values())
    if not news:
        return message
    outbox.mark_told(chat, news)
    label, lines = message.label | PRIVATE, []
    for each in news[-AT_ONCE:]:
        if _would_taint(each, chat):
            lines.append(prompt("notification_withheld"))
        else:
            lines.append(clip(each.text, min(TOKENS_EACH, scene.budgets.dynamic // AT_ONCE)))
            label |= each.label
    # Some ways in, such as a script's, show only the reply.
    note = Note(prompt("held" if held else "notified", messages="\n".join(dict.fromkeys(lines))), "status")
    return replace(message, parts=(note, *message.parts), label=label)


def take_due_reminders(database: Database) -> list[Notification]:
    """For a chat that sits open in a terminal: those that no courier came for."""
    outbox, posted = Outbox(database), time.time() - COURIERS_HEAD_START_SECONDS
    taken = []
    with suppress(StorageError):  # On a full disk they wait, and the chat stays open.
        Firing(database).fire_due(AT_ONCE, "reminder")
        for each in outbox.held(AT_ONCE, "urgent"):
            if each.time <= posted:
                _note_shown(database, each, "terminal")
                taken.append(each)
    return taken


def _show_held(database: Database, outbox: Outbox, scene: Scene) -> list[Notification]:
    held, chat = outbox.held(AT_ONCE), scene.history.session_id
    if not scene.origin.is_chat_app:
        for each in held:
            scene.emit(Notice(each.text))
            _note_shown(database, each, NEXT_TURN)
        return held
    # Another chat's messages are on their way there. An event would be lost in a crash, and has no buttons.
    held = [each for each in held if each.priority == "low" or each.chat in (None, chat)]
    for each in held:
        with database.transaction(durable=True):
            outbox.post_as_reply(each, chat)
            outbox.mark_delivered(each, NEXT_TURN)
    return held


def _note_shown(database: Database, notification: Notification, where: str) -> None:
    """What was asked for in a chat app still goes there: the owner may not be at this screen."""
    outbox, chat = Outbox(database), notification.chat
    with database.transaction(durable=True):
        is_owed = database.value("SELECT 1 FROM conversations WHERE session = ?", (chat,))
        if chat and is_owed and notification.priority != "low":
            outbox.post_as_reply(notification, chat)
        outbox.mark_delivered(notification, where)


def _would_taint(notification: Notification, chat: str) -> bool:
    """A watcher's news must not bring outside text into a chat that has nothing to do with it."""
    return notification.label.outside and notification.chat != chat
