"""The day's events for the briefing, and the meeting that is about to start. No model is asked."""

from datetime import datetime, tzinfo

import msgspec

from limpet.home import Parts
from limpet.integrations import Sections, Watch
from limpet.integrations.calendar.account import is_connected, missing, open_calendar
from limpet.integrations.calendar.agenda import PER_PAGE, events_in
from limpet.integrations.calendar.events import CalendarEvent, Span, instant
from limpet.integrations.calendar.times import days_from, now_in
from limpet.integrations.results import literal
from limpet.schedule.watchers import Sighting
from limpet.system.threads import in_thread

NOTICE_MINUTES = 15


async def briefing(parts: Parts) -> Sections:
    if not is_connected(parts):
        return {}
    zone = parts.settings.user.zone
    events = await _events(parts, days_from("today", 1, zone))
    return {"Calendar": [_told(each, zone) for each in events[:PER_PAGE]]}


async def _look(parts: Parts, subject: str, before: str | None) -> Sighting:
    """Each meeting is told once, and again if it has been moved."""
    zone = parts.settings.user.zone
    now, told = now_in(zone), msgspec.json.decode(before or "[]", type=list[str])
    soon = Span(now, datetime.fromtimestamp(now.timestamp() + 60 * NOTICE_MINUTES + 1, zone))
    coming = {
        f"{each.id} {start}": each
        for each in await _events(parts, soon)
        if not each.span.is_all_day and (start := each.span.seconds(zone)[0]) >= now.timestamp()
    }
    news = "\n\n".join(f"Soon: {_told(each, zone)}" for key, each in coming.items() if key not in told)
    return Sighting(msgspec.json.encode(list(coming)).decode(), news or None)


async def _events(parts: Parts, span: Span) -> list[CalendarEvent]:
    def ask() -> list[CalendarEvent]:
        with open_calendar(parts) as calendar:
            return events_in(calendar, span, parts.settings.user.zone)

    return await in_thread(ask)


def _told(event: CalendarEvent, zone: tzinfo) -> str:
    start = instant(event.span.start, zone)
    when = "All day" if event.span.is_all_day else f"{start:%H:%M}"
    since = f" (since {start:%A})" * (not event.span.is_all_day and start.date() < now_in(zone).date())
    return f"{when}{since} {literal(event.title)}" + (
        f", {literal(event.location)}" if event.location else ""
    )


WATCHES = [
    Watch(
        kind="meetings",
        description="Notify the owner from now on, 15 minutes before each meeting in their calendar.",
        title="Watch for meetings within 15 minutes",
        usually="every 2 minutes",
        look=_look,
        missing=missing,
        urgent=True,
    )
]
