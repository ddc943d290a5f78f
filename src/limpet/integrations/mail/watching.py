"""Which mail is worth telling the owner about. No model is asked."""

import time
from collections.abc import Sequence

import msgspec

from limpet.home import Parts
from limpet.integrations import Sections, Watch
from limpet.integrations.mail.account import is_connected, missing, open_mailbox
from limpet.integrations.mail.mailbox import Mailbox, Query, Summary
from limpet.integrations.results import first_few, literal
from limpet.schedule.watchers import Sighting
from limpet.system.threads import in_thread

WATCHED = 200
BRIEFED = 30
TOLD_AT_ONCE = 5
LATE_SECONDS = 3600
"""A message can show up a while after the time that it is stamped with."""


class _Seen(msgspec.Struct):
    time: float
    ids: list[str]


async def briefing(parts: Parts) -> Sections:
    return {"Mail": await in_thread(lambda: _unread_lines(parts))} if is_connected(parts) else {}


def _look(parts: Parts, before: str | None) -> Sighting:
    with open_mailbox(parts) as box:
        now = _Seen(time.time(), box.find(Query(), WATCHED))
        last = msgspec.json.decode(before, type=_Seen) if before else now
        fresh = box.summaries([each for each in now.ids if each not in last.ids])
        lines = _important(parts, box, [each for each in fresh if each.time > last.time - LATE_SECONDS])
    news = "".join(f"\n- {each}" for each in lines)
    return Sighting(msgspec.json.encode(now).decode(), f"New mail:\n{news}" if news else None)


def _unread_lines(parts: Parts) -> list[str]:
    with open_mailbox(parts) as box:
        unread = box.find(Query(unread=True), BRIEFED + 1)
        count = f"Over {BRIEFED}" if len(unread) > BRIEFED else len(unread)
        return [f"{count} unread", *_important(parts, box, box.summaries(unread))] if unread else []


def _important(parts: Parts, box: Mailbox, mails: Sequence[Summary]) -> list[str]:
    listed = {each.lower().strip().removeprefix("@") for each in parts.settings.mail.important}

    def matters(mail: Summary) -> bool:
        sender = mail.sender_address
        if mail.important or mail.starred or listed & {sender, sender.partition("@")[2]}:
            return True
        return bool(sender and not mail.bulk and box.find(Query(folder="sent", to=sender), 1))

    found = (each for each in mails if each.unread and matters(each))
    return first_few([f"{literal(each.sender)}: {literal(each.subject)}" for each in found], TOLD_AT_ONCE)


WATCHES = [
    Watch(
        kind="mail",
        description="Notify the owner from now on when important new email arrives.",
        title="Watch for important mail",
        usually="every 5 minutes",
        look=lambda parts, subject, before: in_thread(lambda: _look(parts, before)),
        missing=missing,
    )
]
