"""A CalDAV account as a calendar. An event's id is its path, then `#` and the occurrence's first start."""

import re
from datetime import datetime, timedelta, tzinfo
from functools import cached_property
from urllib.parse import unquote

from msgspec.structs import replace
from yarl import URL

from limpet.errors import UsageError
from limpet.integrations.calendar.dav import Dav
from limpet.integrations.calendar.events import (
    A_WHOLE_SERIES,
    NOT_AN_ID,
    Acceptance,
    CalendarEvent,
    Span,
    calendar_named,
)
from limpet.integrations.calendar.ical import Entry, UnreadableError

_ID = re.compile(r"([^#?\s\\]*[^#?\s\\/])(?:#(\d{8}(?:T\d{6}Z?)?))?")
_ICALENDAR = {"Content-Type": "text/calendar; charset=utf-8"}


class CalDav:
    def __init__(self, dav: Dav, owner: str, zone: tzinfo) -> None:
        self._dav, self._owner, self._zone = dav, owner, zone

    def close(self) -> None:
        self._dav.close()

    def tells_guests(self) -> bool:
        return self._dav.schedules()

    def events(self, start: datetime, end: datetime) -> list[CalendarEvent]:
        # The server places all-day events in a zone of its own.
        wider = start - timedelta(1), end + timedelta(1)
        events = []
        for calendar, name in self._calendars.items():
            for url, text in self._dav.between(calendar, *wider):
                try:
                    found = Entry.parse(text, self._owner, self._zone).between(*wider)
                except UnreadableError:  # One bad invitation must not hide the day.
                    day = Span(start.date(), start.date() + timedelta(1))
                    found = [CalendarEvent(title="(an event that cannot be read)", span=day, busy=False)]
                events += [replace(each, id=self._path(url) + each.id, calendar=name) for each in found]
        return events

    def event(self, event_id: str, *, series: bool) -> CalendarEvent:
        url, occurrence = self._located(event_id)
        entry, _ = self._load(url)
        event = replace(entry.event(occurrence), id=event_id)
        if entry.repeats and not (occurrence or series):
            raise UsageError(A_WHOLE_SERIES)
        return replace(event, guests=entry.guests) if series else event

    def create(self, event: CalendarEvent, rule: str) -> str:
        entry = Entry.new(event, rule, self._owner, self._zone)
        url = _within(calendar_named(event.calendar, self._calendars), f"{entry.uid}.ics")
        self._save(url, entry, {"If-None-Match": "*"})
        return self._path(url)

    def move(self, event_id: str, span: Span, *, series: bool) -> None:
        url, occurrence = self._located(event_id)
        entry, unchanged = self._load(url)
        (entry.move_series if series and entry.repeats else entry.move)(occurrence, span)
        self._save(url, entry, unchanged)

    def cancel(self, event_id: str, *, series: bool) -> None:
        url, occurrence = self._located(event_id)
        entry, unchanged = self._load(url)
        if occurrence and not series and entry.cancel(occurrence):
            self._save(url, entry, unchanged)
        else:
            self._dav.request("DELETE", url, headers=unchanged)

    def accept(self, event_id: str, answer: Acceptance, *, series: bool) -> None:
        url, occurrence = self._located(event_id)
        entry, unchanged = self._load(url)
        entry.accept("" if series else occurrence, answer)
        self._save(url, entry, unchanged)

    def _path(self, url: URL) -> str:
        return url.raw_path.removeprefix(self._dav.url.raw_path)

    def _located(self, event_id: str) -> tuple[URL, str]:
        """Only what lies in a calendar: deleting a calendar's own address would take all its events."""
        if found := _ID.fullmatch(event_id):
            folder, _, name = found[1].rpartition("/")
            for calendar in self._calendars:
                if self._path(calendar).rstrip("/") == folder and re.fullmatch(r"[^./][^/]*", unquote(name)):
                    return _within(calendar, name), found[2] or ""
        raise UsageError(NOT_AN_ID)

    @cached_property
    def _calendars(self) -> dict[URL, str]:
        return self._dav.calendars()

    def _load(self, url: URL) -> tuple[Entry, dict[str, str]]:
        """With the header that refuses a change if somebody else has made one."""
        answer = self._dav.request("GET", url, headers={"Accept-Encoding": "identity"})  # A strong ETag.
        entry = Entry.parse(answer.body.decode(errors="replace"), self._owner, self._zone)
        return entry, {"If-Match": answer.headers["ETag"]} if "ETag" in answer.headers else {}

    def _save(self, url: URL, entry: Entry, condition: dict[str, str]) -> None:
        self._dav.request("PUT", url, data=entry.content(), headers=_ICALENDAR | condition)


def _within(calendar: URL, name: str) -> URL:
    return URL(f"{str(calendar).rstrip('/')}/{name}", encoded=True)
