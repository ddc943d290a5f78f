"""What the calendar tools need of an account."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal, NamedTuple, Protocol, TypeVar

from msgspec import Struct

from limpet.errors import UsageError

T = TypeVar("T")
Moment = datetime | date
"""A time with its zone or, for an all-day event, a date."""
Acceptance = Literal["accepted", "tentative"]
Rsvp = Acceptance | Literal["declined", "awaited", ""]

NOT_AN_ID = "That is not an event's id. Take one from calendar_agenda."
A_WHOLE_SERIES = "That id is a whole series. Set `series`, or take an occurrence's id from the agenda."


def instant(moment: Moment, zone: tzinfo) -> datetime:
    """A date, or a time with no zone, is read on the zone's clock."""
    if not isinstance(moment, datetime):
        return datetime.combine(moment, time(), zone)
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


class Span(NamedTuple):
    start: Moment
    end: Moment
    """Not included: an all-day event ends on the day after its last."""

    @property
    def is_all_day(self) -> bool:
        return not isinstance(self.start, datetime)

    def seconds(self, zone: tzinfo) -> tuple[float, float]:
        return instant(self.start, zone).timestamp(), instant(self.end, zone).timestamp()

    def overlaps(self, other: "Span", zone: tzinfo) -> bool:
        (start, end), (other_start, other_end) = self.seconds(zone), other.seconds(zone)
        return start < other_end and (end > other_start or start >= other_start)

    def starting(self, start: Moment) -> "Span":
        """As long, from another start of the same kind."""
        if isinstance(start, datetime) and (zone := start.tzinfo):
            first, last = self.seconds(zone)
            return Span(start, datetime.fromtimestamp(start.timestamp() + last - first, zone))
        return Span(start, start + timedelta(self.end.toordinal() - self.start.toordinal()))

    def spoken(self, zone: tzinfo) -> str:
        start, end = instant(self.start, zone), instant(self.end, zone)
        if self.is_all_day:
            last = end - timedelta(1)
            return f"{start:%a %Y-%m-%d}{f' to {last:%a %Y-%m-%d}' * (last > start)}, all day"
        return f"{start:%a %Y-%m-%d %H:%M}–{f'{end:%a %Y-%m-%d} ' * (end.date() != start.date())}{end:%H:%M}"


class CalendarEvent(Struct, frozen=True, kw_only=True):
    """A single event, or one occurrence of a series."""

    id: str = ""
    title: str
    span: Span
    location: str = ""
    notes: str = ""
    guests: tuple[str, ...] = ()
    """Without the owner."""
    organiser: str = ""
    """Empty when it is the owner's own."""
    repeats: bool = False
    busy: bool = True
    answer: Rsvp = ""
    """The owner's. Empty when they are not among those invited."""
    calendar: str = ""


class Calendar(Protocol):
    """It blocks, so it is used in a thread. With `series`, an occurrence's id stands for all of them."""

    def events(self, start: datetime, end: datetime) -> list[CalendarEvent]:
        """At least those that overlap the time, in any order."""

    def event(self, event_id: str, *, series: bool) -> CalendarEvent:
        """With `series`, its guests are those of any occurrence."""

    def create(self, event: CalendarEvent, rule: str) -> str:
        """Returns its id. `rule` is an RRULE, or empty."""

    def move(self, event_id: str, span: Span, *, series: bool) -> None: ...
    def cancel(self, event_id: str, *, series: bool) -> None: ...
    def accept(self, event_id: str, answer: Acceptance, *, series: bool) -> None: ...
    def tells_guests(self) -> bool: ...
    def close(self) -> None: ...


def answer_from(status: str) -> Rsvp:
    """Google and iCalendar have the same words for an answer, and others for none."""
    answers: tuple[Rsvp, ...] = ("accepted", "tentative", "declined")
    return next((each for each in answers if each == status.lower()), "awaited")


def calendar_named(name: str, calendars: dict[T, str]) -> T:
    """The first, if no name is given."""
    for key, its_name in calendars.items():
        if name.casefold() in ("", its_name.casefold()):
            return key
    raise UsageError(
        "There is no such calendar. Leave it out for the usual one; the agenda names the others."
    )
