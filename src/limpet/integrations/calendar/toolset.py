"""The calendar tools."""

from collections.abc import Callable
from datetime import tzinfo
from typing import Annotated

from msgspec import Meta

from limpet.core.effects import Action, Effect
from limpet.core.messages import PRIVATE
from limpet.core.tool import Arguments, Function, Tool, ToolContext, ToolResult, tool
from limpet.home import Parts
from limpet.integrations.calendar import changes
from limpet.integrations.calendar.account import missing, open_calendar
from limpet.integrations.calendar.agenda import agenda, free_slots
from limpet.integrations.calendar.events import Calendar
from limpet.integrations.calendar.times import days_from, read_hours
from limpet.integrations.results import Page
from limpet.integrations.sending import outward, require_approved

Plan = Callable[[Calendar, Arguments, tzinfo], changes.Change]
Minutes = Annotated[int, Meta(ge=0, le=44640)]


def reading_tools(parts: Parts) -> list[Tool]:
    @tool(effect=Effect.READ, outside=True, missing=lambda: missing(parts))
    def calendar_agenda(
        day: str = "today",
        days: Annotated[int, Meta(ge=1, le=366)] = 1,
        words: str = "",
        page: Page = 1,
    ) -> ToolResult:
        """List the schedule's events, meetings and appointments from a day such as "friday" or "2031-03-14",
        or of "next week". `words` narrows it."""

        zone = parts.settings.user.zone
        with open_calendar(parts) as calendar:
            return ToolResult(agenda(calendar, days_from(day, days, zone), words, page, zone), label=PRIVATE)

    @tool(effect=Effect.READ, missing=lambda: missing(parts))
    def calendar_free_slots(
        day: str = "today",
        days: Annotated[int, Meta(ge=1, le=31)] = 1,
        minutes: Annotated[int, Meta(ge=1)] = 30,
        hours: str = "09:00-18:00",
        weekends: bool = False,
    ) -> ToolResult:
        """Find free time, when the owner is available."""

        zone = parts.settings.user.zone
        span, within = days_from(day, days, zone), read_hours(hours)
        with open_calendar(parts) as calendar:
            return ToolResult(
                free_slots(calendar, span, within, minutes, zone, weekends=weekends), label=PRIVATE
            )

    return [calendar_agenda, calendar_free_slots]


def changing_tools(parts: Parts) -> list[Tool]:
    def changing(plan: Plan, effect: Effect) -> Callable[[Function], Tool]:
        def assess(arguments: Arguments, context: ToolContext) -> Action:
            with open_calendar(parts) as calendar:
                return plan(calendar, arguments, parts.settings.user.zone).action

        return tool(effect=effect, assess=outward(assess), timed=False, missing=lambda: missing(parts))

    def carry_out(plan: Plan, context: ToolContext, **arguments: object) -> ToolResult:
        with open_calendar(parts) as calendar:
            change = plan(calendar, arguments, parts.settings.user.zone)
            require_approved(change.action, context)
            return ToolResult(change.carry_out(), label=PRIVATE)

    @changing(changes.create, Effect.DRAFT)
    def calendar_create(
        context: ToolContext,
        title: str,
        start: str,
        end: str = "",
        minutes: Minutes = 0,
        guests: tuple[str, ...] = (),
        location: str = "",
        notes: str = "",
        repeat: str = "",
        timezone: str = "",
        calendar: str = "",
    ) -> ToolResult:
        """Book an event, meeting or appointment, and invite guests by address. `start` is such as "friday
        15:00"; a day alone is all day, and `end` its last day. `repeat`: weekly and so on, or an RRULE."""
        when = {"start": start, "end": end, "minutes": minutes, "repeat": repeat, "timezone": timezone}
        return carry_out(
            changes.create,
            context,
            title=title,
            guests=guests,
            location=location,
            notes=notes,
            calendar=calendar,
            **when,
        )

    @changing(changes.move, Effect.DRAFT)
    def calendar_move(
        context: ToolContext,
        id: str,  # noqa: A002
        start: str,
        end: str = "",
        minutes: Minutes = 0,
        series: bool = False,
        timezone: str = "",
    ) -> ToolResult:
        """Move or reschedule an event or meeting; with `series`, all its repeats. It keeps its day, time or
        length unless given."""
        return carry_out(
            changes.move,
            context,
            id=id,
            start=start,
            end=end,
            minutes=minutes,
            series=series,
            timezone=timezone,
        )

    @changing(changes.cancel, Effect.IRREVERSIBLE)
    def calendar_cancel(context: ToolContext, id: str, series: bool = False) -> ToolResult:  # noqa: A002
        """Cancel, delete or decline an event or meeting; with `series`, all its repeats."""
        return carry_out(changes.cancel, context, id=id, series=series)

    @changing(changes.accept, Effect.SEND)
    def calendar_accept(
        context: ToolContext,
        id: str,  # noqa: A002
        maybe: bool = False,
        series: bool = False,
    ) -> ToolResult:
        """Accept an invitation (RSVP yes), or answer `maybe`; with `series`, to all its repeats."""
        return carry_out(changes.accept, context, id=id, maybe=maybe, series=series)

    return [calendar_create, calendar_move, calendar_cancel, calendar_accept]
