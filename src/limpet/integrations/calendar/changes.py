"""Changes to events. Each is worked out for the question, and again to be carried out."""

from collections.abc import Callable
from datetime import tzinfo
from typing import NamedTuple

from limpet.core.effects import Action, Effect
from limpet.core.tool import Arguments
from limpet.errors import UsageError
from limpet.integrations.accounts import addresses
from limpet.integrations.calendar.agenda import events_in
from limpet.integrations.calendar.events import Acceptance, Calendar, CalendarEvent, Span
from limpet.integrations.calendar.recurrence import read_rule
from limpet.integrations.calendar.times import in_week_of, read_span, zone_or
from limpet.integrations.results import line

TITLE_CHARACTERS = 500


class Change(NamedTuple):
    action: Action
    carry_out: Callable[[], str]


def create(calendar: Calendar, arguments: Arguments, home: tzinfo) -> Change:
    zone = zone_or(arguments["timezone"], home)
    span = read_span(arguments["start"], arguments["end"], arguments["minutes"], zone)
    rule = read_rule(arguments["repeat"], span, zone)
    event = CalendarEvent(
        title=line(arguments["title"], TITLE_CHARACTERS),
        span=span,
        location=line(arguments["location"], TITLE_CHARACTERS),
        notes="\n".join(line(each, len(each)) for each in arguments["notes"].splitlines()),
        guests=addresses(arguments["guests"]),
        busy=not span.is_all_day,
        calendar=arguments["calendar"],
    )
    when = _spoken(span, zone, home) + (f", repeating {rule}" if rule else "")

    def carry_out() -> str:
        remarks = _clashes(calendar, event, span, home) + _telling(calendar, event.guests)
        return f"Created for {when}.{remarks} id {calendar.create(event, rule)}"

    return Change(_action(Effect.DRAFT, event.guests, title=event.title, when=when), carry_out)


def move(calendar: Calendar, arguments: Arguments, home: tzinfo) -> Change:
    zone, series = zone_or(arguments["timezone"], home), arguments["series"]
    event = calendar.event(arguments["id"], series=series)
    if event.organiser:
        raise UsageError("Somebody else organises that event. Ask them to move it, or cancel to decline it.")
    start = arguments["start"]
    if series and event.repeats:
        start = in_week_of(event.span.start, start, zone)
    span = read_span(start, arguments["end"], arguments["minutes"], zone, event.span)
    if event.repeats and span.is_all_day != event.span.is_all_day:
        raise UsageError("A repeating all-day event cannot be given a time. Cancel it and create a new one.")
    was, when = _spoken(event.span, home, home), _spoken(span, zone, home)

    def carry_out() -> str:
        remarks = _clashes(calendar, event, span, home) + _telling(calendar, event.guests)
        calendar.move(event.id, span, series=series)
        return f"Moved {_extent(event, series)} from {was} to {when}.{remarks}"

    shown = {"event": f"{line(event.title)}, {was}", "change": f"move {_extent(event, series)} to {when}"}
    return Change(_action(Effect.DRAFT, event.guests, **shown), carry_out)


def cancel(calendar: Calendar, arguments: Arguments, home: tzinfo) -> Change:
    series = arguments["series"]
    event = calendar.event(arguments["id"], series=series)
    told, was = (event.organiser,) if event.organiser else event.guests, _spoken(event.span, home, home)

    def carry_out() -> str:
        remarks = _telling(calendar, told)
        calendar.cancel(event.id, series=series)
        return f"{'Declined' if event.organiser else 'Cancelled'} {_extent(event, series)} ({was}).{remarks}"

    change = f"{'decline' if event.organiser else 'cancel'} {_extent(event, series)}"
    return Change(
        _action(Effect.IRREVERSIBLE, told, event=f"{line(event.title)}, {was}", change=change), carry_out
    )


def accept(calendar: Calendar, arguments: Arguments, home: tzinfo) -> Change:
    series = arguments["series"]
    answer: Acceptance = "tentative" if arguments["maybe"] else "accepted"
    event = calendar.event(arguments["id"], series=series)
    if not event.organiser:
        raise UsageError("That is the owner's own event, so there is nobody to answer.")
    if not event.answer:
        raise UsageError("The owner's address is not among those invited. Answer the organiser by mail.")
    when, reply = _spoken(event.span, home, home), "maybe" if arguments["maybe"] else "yes"
    change = f"{reply} to {_extent(event, series)}"

    def carry_out() -> str:
        remarks = _clashes(calendar, event, event.span, home) + _telling(calendar, (event.organiser,))
        calendar.accept(event.id, answer, series=series)
        return f"Answered {change} ({when}).{remarks}"

    shown = {"event": f"{line(event.title)}, {when}", "answer": change}
    return Change(_action(Effect.SEND, (event.organiser,), **shown), carry_out)


def _action(alone: Effect, people: tuple[str, ...], **shown: str) -> Action:
    return Action(Effect.SEND if people else alone, people, shown=tuple(shown.items()))


def _extent(event: CalendarEvent, series: bool) -> str:
    return "the event" if not event.repeats else "the whole series" if series else "this occurrence"


def _spoken(span: Span, zone: tzinfo, home: tzinfo) -> str:
    if span.is_all_day:
        return span.spoken(home)
    at_home = f"{span.spoken(home)} ({home})"
    return at_home if str(zone) == str(home) else f"{span.spoken(zone)} ({zone}), which is {at_home}"


def _clashes(calendar: Calendar, event: CalendarEvent, span: Span, zone: tzinfo) -> str:
    others = [each for each in events_in(calendar, span, zone) if each.busy and each.id != event.id]
    times = "; ".join(each.span.spoken(zone) for each in others[:3])
    return f" It clashes with what is on {times}." if others and event.busy else ""


def _telling(calendar: Calendar, people: tuple[str, ...]) -> str:
    if not people:
        return ""
    if calendar.tells_guests():
        return " The others are being told."
    return " This calendar's server writes to nobody, so the others have NOT been told: offer to mail them."
