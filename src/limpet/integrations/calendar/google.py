"""Google Calendar. An event's id is Google's, after `CALENDAR/` unless it is in the main one."""

import re
from datetime import date, datetime, timedelta, tzinfo
from urllib.parse import quote

from msgspec.structs import replace

from limpet.errors import UsageError
from limpet.integrations.calendar.events import (
    A_WHOLE_SERIES,
    NOT_AN_ID,
    Acceptance,
    CalendarEvent,
    Moment,
    Span,
    answer_from,
    calendar_named,
)
from limpet.integrations.calendar.recurrence import Shift
from limpet.integrations.calendar.times import zone_or
from limpet.integrations.google.api import Api, Json

LARGEST_PAGE = 2500
DAY = timedelta(1)
MAIN = "primary"
_TELL = {"sendUpdates": "all"}


class GoogleCalendar:
    def __init__(self, api: Api, owner: str, zone: tzinfo) -> None:
        self._api, self._owner, self._zone = api, owner.lower(), zone

    def close(self) -> None:
        self._api.close()

    def tells_guests(self) -> bool:
        return True

    def calendars(self) -> dict[str, str]:
        """The names of those that the owner shows and can write to, the main one first."""
        listed = self._api.listed("/calendar/v3/users/me/calendarList", "items", minAccessRole="writer")
        return {
            MAIN if each.get("primary") else each["id"]: each.get("summaryOverride") or each["summary"]
            for each in sorted(listed, key=lambda each: not each.get("primary"))
            if each.get("primary") or each.get("selected")
        }

    def events(self, start: datetime, end: datetime) -> list[CalendarEvent]:
        # Google places all-day events in the calendar's zone, which may not be the owner's.
        query = {"timeMin": (start - DAY).isoformat(), "timeMax": (end + DAY).isoformat()}
        return [
            replace(self._event(calendar, each), calendar=name)
            for calendar, name in self.calendars().items()
            for each in self._api.listed(
                _path(calendar), "items", singleEvents=True, maxResults=LARGEST_PAGE, **query
            )
            if each.get("eventType") != "workingLocation"
        ]

    def event(self, event_id: str, *, series: bool) -> CalendarEvent:
        calendar, found = self._load(event_id)
        event = self._event(calendar, found)
        if "recurrence" in found and not series:
            raise UsageError(A_WHOLE_SERIES)
        if not (series and event.repeats):
            return event
        kin = self._api.listed(_path(calendar), "items", iCalUID=found["iCalUID"])
        return replace(
            event, guests=tuple(dict.fromkeys(guest for each in kin for guest in self._guests(each)))
        )

    def create(self, event: CalendarEvent, rule: str) -> str:
        calendar = calendar_named(event.calendar, self.calendars()) if event.calendar else MAIN
        body = _times(event.span) | {
            "summary": event.title,
            "location": event.location,
            "description": event.notes,
            "attendees": [{"email": each} for each in event.guests],
            "transparency": "opaque" if event.busy else "transparent",
            "recurrence": [f"RRULE:{rule}"] if rule else [],
        }
        return _id(calendar, self._api.call("POST", _path(calendar), params=_TELL, json=body))

    def move(self, event_id: str, span: Span, *, series: bool) -> None:
        calendar, found = self._load(event_id)
        change = _times(span)
        if series and ("recurringEventId" in found or "recurrence" in found):
            original = self._moment(found.get("originalStartTime") or found["start"])
            found = self._master(calendar, found)
            start = self._moment(found["start"])
            shift = Shift.between(original, span.start, getattr(start, "tzinfo", None) or self._zone)
            change = _times(span.starting(shift.moment(start)))
            change["recurrence"] = [_shifted(each, shift) for each in found["recurrence"]]
        self._change("PATCH", calendar, found, json=change)

    def cancel(self, event_id: str, *, series: bool) -> None:
        calendar, found = self._load(event_id)
        self._change("DELETE", calendar, self._master(calendar, found) if series else found)

    def accept(self, event_id: str, answer: Acceptance, *, series: bool) -> None:
        calendar, found = self._load(event_id)
        own = {"email": _own_place(found)["email"], "responseStatus": answer}
        change = {"attendees": [own], "attendeesOmitted": True}  # Or the list would replace the others.
        self._change("PATCH", calendar, self._master(calendar, found) if series else found, json=change)

    def _change(self, method: str, calendar: str, found: Json, **request: Json) -> None:
        self._api.call(
            method, _path(calendar, found["id"]), {"If-Match": found["etag"]}, params=_TELL, **request
        )

    def _load(self, event_id: str) -> tuple[str, Json]:
        if not (parts := re.fullmatch(r"(?:([^/@]+@[^/@]+)/)?(\w+)", event_id)):
            raise UsageError(NOT_AN_ID)
        calendar = parts[1] or MAIN
        found = self._api.get(_path(calendar, parts[2]))
        if found.get("status") == "cancelled":
            raise UsageError("That event has been cancelled. Look it up again.")
        return calendar, found

    def _master(self, calendar: str, found: Json) -> Json:
        series = found.get("recurringEventId")
        return self._api.get(_path(calendar, series)) if series else found

    def _moment(self, written: Json) -> Moment:
        if "dateTime" not in written:
            return date.fromisoformat(written["date"])
        name = written.get("timeZone", "")
        zone = self._zone if name.startswith(("GMT+", "GMT-", "UTC+", "UTC-")) else zone_or(name, self._zone)
        return datetime.fromisoformat(written["dateTime"]).astimezone(zone)

    def _guests(self, found: Json) -> tuple[str, ...]:
        people = (each.get("email", "").lower() for each in found.get("attendees", ()))
        return tuple(each for each in people if each not in ("", self._owner))

    def _event(self, calendar: str, found: Json) -> CalendarEvent:
        organiser, own = found.get("organizer", {}), _own_place(found)
        return CalendarEvent(
            id=_id(calendar, found),
            title=found.get("summary", ""),
            span=Span(self._moment(found["start"]), self._moment(found["end"])),
            location=found.get("location") or found.get("hangoutLink", ""),
            notes=found.get("description", ""),
            guests=self._guests(found),
            organiser="" if organiser.get("self") else organiser.get("email", "").lower(),
            repeats="recurringEventId" in found or "recurrence" in found,
            busy=found.get("transparency") != "transparent",
            answer=answer_from(own.get("responseStatus", "")) if own else "",
        )


def _own_place(found: Json) -> Json:
    """The owner among those invited. Empty if they are not."""
    return next((each for each in found.get("attendees", ()) if each.get("self")), {})


def _path(calendar: str, event: str = "") -> str:
    return f"/calendar/v3/calendars/{quote(calendar, safe='')}/events/{event}".rstrip("/")


def _id(calendar: str, found: Json) -> str:
    return f"{calendar}/{found['id']}".removeprefix(f"{MAIN}/")


def _times(span: Span) -> Json:
    """A patch merges, so the form that is not used must be cleared."""
    return {
        name: {"dateTime": moment.isoformat(), "timeZone": str(moment.tzinfo), "date": None}
        if isinstance(moment, datetime)
        else {"date": moment.isoformat(), "dateTime": None, "timeZone": None}
        for name, moment in span._asdict().items()
    }


def _shifted(recurrence: str, shift: Shift) -> str:
    name, _, value = recurrence.rpartition(":")
    return f"{name}:{shift.rule(value) if name == 'RRULE' else shift.stamps(value)}"
