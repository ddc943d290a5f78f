"""The rules of repeating events (RFC 5545): checking a new one, and moving a whole series."""

import re
from calendar import monthrange
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import NamedTuple, Self

from limpet.errors import UsageError
from limpet.integrations.calendar.events import Moment, Span, instant

WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_PLAIN = {
    **{name: f"FREQ={name}" for name in ("DAILY", "WEEKLY", "MONTHLY", "YEARLY")},
    "WEEKDAYS": "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR",
}
_STAMP = re.compile(r"\d{8}(T\d{6}Z?)?")
_RULE = re.compile(
    rf"FREQ=(DAILY|WEEKLY|MONTHLY|YEARLY)(;((INTERVAL|COUNT)=[1-9]\d{{0,3}}|UNTIL={_STAMP.pattern}"
    r"|(WKST|BYDAY|BYMONTH|BYMONTHDAY|BYSETPOS)=[A-Z\d,+-]+))*"
)
_LAST_YEARS = range(9971, 9943, -1)
"""Every kind of year is among them, and at least 28 more follow before dates end."""


def stamp(moment: Moment) -> str:
    if not isinstance(moment, datetime):
        return f"{moment:%Y%m%d}"
    return f"{moment.astimezone(UTC):%Y%m%dT%H%M%SZ}" if moment.tzinfo else f"{moment:%Y%m%dT%H%M%S}"


def from_stamp(text: str) -> Moment:
    return datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)


def wait_for_first(rule: str, start: datetime) -> timedelta | None:
    """How long after the start the rule first falls, were it endless. None if it never does.

    dateutil searches up to the year 9999 for a day that never comes, so it is asked about a late year.
    """
    from dateutil.rrule import rrulestr

    year = next(each for each in _LAST_YEARS if monthrange(each, 2) == monthrange(start.year, 2))
    late = start.replace(year, tzinfo=None)
    endless = ";".join(part for part in rule.split(";") if not part.startswith(("UNTIL=", "COUNT=")))
    first = next(iter(rrulestr(endless, dtstart=late)), None)
    return first - late if first else None


def read_rule(text: str, span: Span, zone: tzinfo) -> str:
    rule = text.strip().upper().removeprefix("RRULE:").rstrip(";")
    rule, start = _PLAIN.get(rule, rule), instant(span.start, zone)
    if not rule:
        return ""

    def last(found: re.Match[str]) -> str:
        """UNTIL must be of the start's kind, and people mean the whole of its day."""
        until = from_stamp(found[0])
        if span.is_all_day:
            return f"{until:%Y%m%d}"
        whole = timedelta(0) if isinstance(until, datetime) else timedelta(1, -1)
        return stamp(instant(until, zone) + whole)

    try:
        names = re.findall(r"(\w+)=", rule.replace("UNTIL", "COUNT"))  # It may end in only one way.
        if not _RULE.fullmatch(rule) or len(set(names)) < len(names):
            raise ValueError(rule)
        rule = _STAMP.sub(last, rule)
        until = _STAMP.search(rule)
        is_over = until and instant(from_stamp(until[0]), zone) < start
        wait = wait_for_first(rule, start)
    except (ValueError, LookupError, OverflowError):
        raise UsageError(
            'Give `repeat` as daily, weekdays, weekly, monthly, yearly or a rule such as "FREQ=WEEKLY;'
            'BYDAY=MO,WE;COUNT=10".'
        ) from None
    if is_over or wait != timedelta(0):
        raise UsageError(f"{start:%A %Y-%m-%d} is not one of the days of that rule. Start on its first day.")
    return rule


class Shift(NamedTuple):
    """A move on the clock of a series' own zone, so that it holds on both sides of a clock change."""

    by: timedelta
    days: int
    zone: tzinfo

    @classmethod
    def between(cls, old: Moment, new: Moment, zone: tzinfo) -> Self:
        before, after = instant(old, zone), instant(new, zone)
        by = after.replace(tzinfo=None) - before.replace(tzinfo=None)
        return cls(by, after.toordinal() - before.toordinal(), zone)

    def moment(self, moment: Moment) -> Moment:
        if not isinstance(moment, datetime):
            return moment + timedelta(self.days)
        if not moment.tzinfo:
            return moment + self.by
        return (moment.astimezone(self.zone) + self.by).astimezone(moment.tzinfo)

    def stamps(self, text: str) -> str:
        def moved(found: re.Match[str]) -> str:
            is_never = found[0].startswith("9999")  # How some programs say that a series has no end.
            return found[0] if is_never else stamp(self.moment(from_stamp(found[0])))

        return _STAMP.sub(moved, text)

    def rule(self, rule: str) -> str:
        parts = dict(part.split("=", 1) for part in self.stamps(rule).split(";") if part)
        picks = {name for name in parts if name.startswith("BY")}
        by_weeks = parts["FREQ"] in ("DAILY", "WEEKLY") and picks <= {"BYDAY"}
        by_weeks &= set(parts.get("BYDAY", "MO").split(",")) <= set(WEEKDAYS)
        if picks & {"BYHOUR", "BYMINUTE"} or (self.days and not by_weeks):
            raise UsageError("This series' rule cannot be moved like that. Cancel it and create a new one.")
        if self.days and picks:
            for name in ("BYDAY", "WKST"):  # Moving the week's start too keeps a fortnight's days together.
                days = parts.get(name, "MO").split(",")
                parts[name] = ",".join(WEEKDAYS[(WEEKDAYS.index(day) + self.days) % 7] for day in days)
        return ";".join(f"{name}={value}" for name, value in parts.items())
