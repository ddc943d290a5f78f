"""One iCalendar object: an event, or a series with its changed occurrences. Edits keep all else in it."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, Self

import icalendar
import recurring_ical_events

from limpet.errors import UsageError
from limpet.integrations.calendar.events import (
    Acceptance,
    CalendarEvent,
    Moment,
    Rsvp,
    Span,
    answer_from,
    instant,
)
from limpet.integrations.calendar.recurrence import Shift, from_stamp, stamp, wait_for_first

Component = Any
MAX_REPEATS = 100_000
_REPEATS_A_DAY = {"HOURLY": 24, "DAILY": 1, "WEEKLY": 1 / 7, "MONTHLY": 1 / 30, "YEARLY": 1 / 365}
_FINE = ("BYSECOND", "BYMINUTE")
_GONE = "That occurrence is no longer there. Look it up again."


class UnreadableError(UsageError):
    def __init__(self) -> None:
        super().__init__("That event cannot be read. Change it in a calendar program.")


class Entry:
    def __init__(self, calendar: Component, owner: str, zone: tzinfo) -> None:
        self._calendar, self._owner, self._zone = calendar, owner, zone
        self._master = next((each for each in calendar.events if "RECURRENCE-ID" not in each), None)

    @classmethod
    def parse(cls, text: str, owner: str, zone: tzinfo) -> Self:
        with _reading():
            calendar = icalendar.Calendar.from_ical(text.encode())  # As text, it might be taken for a path.
            for event in calendar.events:
                start = instant(event.start, zone)
                for rule in _all(event, "RRULE"):
                    _require_listable(rule, start)
        return cls(calendar, owner, zone)

    @classmethod
    def new(cls, event: CalendarEvent, rule: str, owner: str, zone: tzinfo) -> Self:
        if event.guests and not owner:
            raise UsageError("To invite guests, the owner must set calendar.address to their mail address.")
        calendar, component = icalendar.Calendar(), icalendar.Event()
        calendar.add("PRODID", "-//Limpet//EN")
        calendar.add("VERSION", "2.0")
        calendar.add_component(component)
        values = {
            "UID": str(uuid.uuid4()),
            "DTSTAMP": datetime.now(UTC),
            "SUMMARY": event.title,
            "LOCATION": event.location,
            "DESCRIPTION": event.notes,
            "TRANSP": "OPAQUE" if event.busy else "TRANSPARENT",
            "RRULE": rule and icalendar.vRecur.from_ical(rule),
            "ORGANIZER": event.guests and f"mailto:{owner}",
        }
        for name, value in values.items():
            if value:
                component.add(name, value)
        for guest in event.guests:
            component.add("ATTENDEE", f"mailto:{guest}", {"PARTSTAT": "NEEDS-ACTION", "RSVP": "TRUE"})
        _set_span(component, event.span)
        return cls(calendar, owner, zone)

    @property
    def uid(self) -> str:
        return str(self._calendar.events[0]["UID"])

    @property
    def repeats(self) -> bool:
        return any(
            name in each for each in self._calendar.events for name in ("RRULE", "RDATE", "RECURRENCE-ID")
        )

    @property
    def guests(self) -> tuple[str, ...]:
        return self._others(guest for each in self._calendar.events for guest in _all(each, "ATTENDEE"))

    def content(self) -> bytes:
        self._calendar.add_missing_timezones()
        return bytes(self._calendar.to_ical())

    def between(self, start: datetime, end: datetime) -> list[CalendarEvent]:
        """Their ids are only the part that tells one occurrence from another."""
        with _reading():
            found = recurring_ical_events.of(self._calendar).between(start, end)
            return [self._event(each) for each in found if each.get("STATUS") != "CANCELLED"]

    def event(self, occurrence: str) -> CalendarEvent:
        with _reading():
            return self._event(self._occurrence(occurrence))

    def move(self, occurrence: str, span: Span) -> None:
        component = self._singled_out(occurrence)
        _set_span(component, span)
        self._revise(component)

    def move_series(self, occurrence: str, span: Span) -> None:
        if (master := self._master) is None:
            raise UsageError(
                "Only single occurrences of that series are in this calendar. Move them one by one."
            )
        moved = self._occurrence(occurrence)
        original = moved["RECURRENCE-ID"].dt if "RECURRENCE-ID" in moved else moved.start
        shift = Shift.between(original, span.start, getattr(master.start, "tzinfo", None) or self._zone)
        for rule in _taken(master, "RRULE"):
            master.add("RRULE", icalendar.vRecur.from_ical(shift.rule(rule.to_ical().decode())))
        for name in ("EXDATE", "RDATE"):
            for each in (each.dt for listed in _taken(master, name) for each in listed.dts):
                _add_date(master, name, shift.moment(each[0] if isinstance(each, tuple) else each))
        for component in self._calendar.events:
            if component is master:
                start = shift.moment(master.start)
                floating = isinstance(start, datetime) and not start.tzinfo
                _set_span(master, span.starting(instant(start, self._zone) if floating else start))
            else:
                was = component.pop("RECURRENCE-ID").dt
                component.add("RECURRENCE-ID", shift.moment(was))
                if component is moved:
                    _set_span(component, span)
                elif component.start == was:  # Changed in another way than its time.
                    _set_span(component, span.starting(shift.moment(was)))
            self._revise(component)

    def cancel(self, occurrence: str) -> bool:
        """Returns whether anything is left."""
        component = self._occurrence(occurrence)
        self._calendar.subcomponents = [
            each for each in self._calendar.subcomponents if each is not component
        ]
        if self._master is not None:
            _add_date(self._master, "EXDATE", component["RECURRENCE-ID"].dt)
            self._revise(self._master)
        return bool(self._calendar.events)

    def accept(self, occurrence: str, answer: Acceptance) -> None:
        """With no occurrence, all of them but those that were declined."""
        for component in [self._singled_out(occurrence)] if occurrence else self._calendar.events:
            for place in self._own_places(component):
                is_exception = not occurrence and "RECURRENCE-ID" in component
                if not (is_exception and _answer(place) == "declined"):
                    place.params["PARTSTAT"] = answer.upper()
                    place.params.pop("RSVP", None)
            self._revise(component)

    def _singled_out(self, occurrence: str) -> Component:
        """Its own component, which is added if it had none."""
        component = self._occurrence(occurrence)
        if not any(component is each for each in self._calendar.events):
            component = deepcopy(component)  # It shares its values with the series.
            self._calendar.add_component(component)
        return component

    def _occurrence(self, occurrence: str) -> Component:
        """Its own component if it has one, or else a new one that could stand for it."""
        if not occurrence:
            return self._calendar.events[0] if self._master is None else self._master
        for each in self._calendar.events:
            if "RECURRENCE-ID" in each and stamp(each["RECURRENCE-ID"].dt) == occurrence:
                return each
        around, day = instant(from_stamp(occurrence), self._zone), timedelta(1)
        for each in recurring_ical_events.of(self._calendar).between(around - day, around + day):
            if self.repeats and stamp(each["RECURRENCE-ID"].dt) == occurrence:
                return each
        raise UsageError(_GONE)

    def _event(self, component: Component) -> CalendarEvent:
        own = self._own_places(component)
        start, end = (
            instant(each, each.tzinfo or self._zone) if isinstance(each, datetime) else each
            for each in (component.start, component.end)
        )
        is_occurrence = self.repeats and "RECURRENCE-ID" in component
        return CalendarEvent(
            id=f"#{stamp(component['RECURRENCE-ID'].dt)}" if is_occurrence else "",
            title=str(component.get("SUMMARY", "")),
            span=Span(start, end),
            location=str(component.get("LOCATION", "")),
            notes=str(component.get("DESCRIPTION", "")),
            guests=self._others(_all(component, "ATTENDEE")),
            organiser="".join(self._others(_all(component, "ORGANIZER"))),
            repeats=self.repeats,
            busy=component.get("TRANSP") != "TRANSPARENT",
            answer=_answer(own[0]) if own else "",
        )

    def _own_places(self, component: Component) -> list[Component]:
        return [each for each in _all(component, "ATTENDEE") if _address(each) == self._owner]

    def _revise(self, component: Component) -> None:
        """Guests' programs take a change only if it is newer. Only the organiser counts (RFC 6638)."""
        if not self._others(_all(component, "ORGANIZER")):
            component["SEQUENCE"] = icalendar.vInt(int(component.get("SEQUENCE", 0)) + 1)
        component.pop("DTSTAMP", None)
        component.add("DTSTAMP", datetime.now(UTC))

    def _others(self, people: Iterable[Component]) -> tuple[str, ...]:
        return tuple(each for each in dict.fromkeys(map(_address, people)) if each != self._owner)


@contextmanager
def _reading() -> Iterator[None]:
    """The libraries keep a broken value, and fail in their own ways once it is used."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise UnreadableError from None


def _require_listable(rule: Component, start: datetime) -> None:
    """Occurrences are counted from the start, so a stranger's rule could hold the agenda up for minutes."""
    a_day = _REPEATS_A_DAY.get(rule["FREQ"][0])
    if (
        a_day is None
        or any(rule.get(each, [])[1:] for each in _FINE)
        or rule.get("INTERVAL", [1])[0] < 1
        or (datetime.now(UTC) - start).days * a_day > MAX_REPEATS
        or wait_for_first(rule.to_ical().decode(), start) is None
    ):
        raise UnreadableError


def _address(person: Component) -> str:
    """Some servers name people by a path of their own, with the address beside it."""
    written = str(person).lower()
    if written.startswith("mailto:"):
        return written.removeprefix("mailto:")
    return str(person.params.get("EMAIL", written)).lower()


def _answer(person: Component) -> Rsvp:
    return answer_from(str(person.params.get("PARTSTAT", "")))


def _all(component: Component, name: str) -> list[Component]:
    value = component.get(name, [])
    return value if isinstance(value, list) else [value]


def _taken(component: Component, name: str) -> list[Component]:
    values = _all(component, name)
    component.pop(name, None)
    return values


def _add_date(component: Component, name: str, moment: Moment) -> None:
    component.add(name, [moment], None if isinstance(moment, datetime) else {"VALUE": "DATE"})


def _set_span(component: Component, span: Span) -> None:
    for name in ("DTSTART", "DTEND", "DURATION"):
        component.pop(name, None)
    component.add("DTSTART", span.start)
    component.add("DTEND", span.end)
