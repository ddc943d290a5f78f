"""What is on, and what is free."""

from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta, tzinfo

from limpet.integrations.calendar.events import Calendar, CalendarEvent, Span, instant
from limpet.integrations.calendar.times import now_in
from limpet.integrations.results import line, page_of

PER_PAGE = 25
DETAILED = 3
NOTES_CHARACTERS = 1500
SATURDAY = 5
_OPEN_ANSWERS = {"awaited": "invitation, not answered", "tentative": "answered maybe"}


def events_in(calendar: Calendar, span: Span, zone: tzinfo) -> list[CalendarEvent]:
    """In order, without what the owner has declined."""
    found = calendar.events(instant(span.start, zone), instant(span.end, zone))
    on = (each for each in found if each.answer != "declined" and each.span.overlaps(span, zone))
    return sorted(on, key=lambda each: (each.span.seconds(zone), each.id))


def agenda(calendar: Calendar, span: Span, words: str, page: int, zone: tzinfo) -> str:
    found = [each for each in events_in(calendar, span, zone) if _mentions(each, words)]
    shown, more = page_of(found, page, PER_PAGE)
    named = len({each.calendar for each in found}) > 1
    count = "1 event" if len(found) == 1 else f"{len(found) or 'no'} events"
    lines = [f"{span.spoken(zone).removesuffix(', all day')}, in {zone}: {count}."]
    for each in shown:
        lines.append(_entry(each, zone, named=named))
        if len(found) <= DETAILED:
            details = {"Organiser": each.organiser, "Guests": ", ".join(each.guests), "Notes": each.notes}
            lines += (f"  {name}: {line(text, NOTES_CHARACTERS)}" for name, text in details.items() if text)
    if len(found) > DETAILED:
        more.append("For an event's guests and notes, ask again with `words` from its title.")
    return "\n".join(lines + more)


def free_slots(
    calendar: Calendar, span: Span, hours: tuple[time, time], minutes: int, zone: tzinfo, *, weekends: bool
) -> str:
    busy = [each.span.seconds(zone) for each in events_in(calendar, span, zone) if each.busy]
    days = [span.start + timedelta(each) for each in range(span.end.toordinal() - span.start.toordinal())]
    soonest, lines = -(-now_in(zone).timestamp() // 300) * 300, []
    for day in days:
        if weekends or len(days) <= 2 or day.weekday() < SATURDAY:
            opens, closes = (datetime.combine(day, each, zone).timestamp() for each in hours)
            gaps = [
                "–".join(f"{datetime.fromtimestamp(each, zone):%H:%M}" for each in gap)
                for gap in _gaps(max(opens, soonest), closes, busy)
                if gap[1] - gap[0] >= minutes * 60
            ]
            lines.append(f"{day:%a %Y-%m-%d}: {', '.join(gaps) or 'none'}")
    return "\n".join([f"Free for {minutes} minutes or more, in {zone}:", *lines])


def _gaps(start: float, end: float, busy: Sequence[tuple[float, float]]) -> Iterator[tuple[float, float]]:
    for first, last in busy:
        if last > max(start, first) and first < end:
            yield start, first
            start = last
    yield start, end


def _mentions(event: CalendarEvent, words: str) -> bool:
    text = " ".join((event.title, event.location, event.notes, event.organiser, *event.guests)).casefold()
    return all(word in text for word in words.casefold().split())


def _entry(event: CalendarEvent, zone: tzinfo, *, named: bool) -> str:
    pieces = (
        event.span.spoken(zone),
        line(event.title) or "(no title)",
        line(event.location),
        f"guests: {len(event.guests)}" if event.guests else "",
        _OPEN_ANSWERS.get(event.answer, ""),
        "repeats" if event.repeats else "",
        f"in {line(event.calendar)}" if named else "",
        f"id {event.id}",
    )
    return " | ".join(filter(None, pieces))
