"""Times as people and programs write them."""

import re
from contextlib import suppress
from datetime import MAXYEAR, MINYEAR, UTC, datetime, tzinfo

_EPOCH = re.compile(r"\d{9,19}(\.\d*)?")
_YEAR_FIRST = re.compile(r"\W*\d{4}")
_LAST_SECOND = 10**10  # The year 2286. A larger number counts in thousandths, or finer.
_CJK_MARKS = str.maketrans("年月日", "-- ")
# What dateutil fills gaps from. If the two give different days, the text left part of the date out.
_FILLERS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03"))
_ZONE_HOURS = {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}


def readings(value: object) -> tuple[datetime, ...]:
    """None for what is not a time, one for a clear time, and two for 01/02/2024: day first, month first."""
    # Programs write the first and last years for "never", and some zone would push them off the calendar.
    return tuple(each for each in _readings(str(value).strip()) if MINYEAR < each.year < MAXYEAR)


def _readings(text: str) -> tuple[datetime, ...]:
    try:
        if _EPOCH.fullmatch(text):
            return (_from_epoch(float(text)),)
        with suppress(ValueError):
            return (datetime.fromisoformat(text),)
        return _spelled(text.translate(_CJK_MARKS))
    except (ValueError, ArithmeticError):
        return ()


def shows_day_first(value: object) -> bool | None:
    """Which way round a date such as 25/02/2024 is written. None if it does not tell."""
    if numbers := re.match(r"\D*(\d\d?)[./-](\d\d?)[./-]\d", str(value)):
        first, second = (int(number) > 12 for number in numbers.groups())
        return first if first != second else None
    return None


def seconds(moment: datetime, zone: tzinfo) -> float:
    """A time without a zone is the owner's."""
    return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()


def _from_epoch(number: float) -> datetime:
    while number > _LAST_SECOND:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _spelled(text: str) -> tuple[datetime, ...]:
    from dateutil.parser import parse

    # dateutil reads GMT+1 as POSIX does, an hour behind. People mean an hour ahead.
    text = re.sub(r"(?:GMT|UTC)(?=[+-])", "", text[:100])
    month_first, refilled = (parse(text, default=filler, tzinfos=_offset) for filler in _FILLERS)
    if month_first != refilled:
        return ()
    day_first = parse(text, dayfirst=not _YEAR_FIRST.match(text), tzinfos=_offset)
    return tuple(dict.fromkeys((day_first, month_first)))


def _offset(name: str | None, offset: int | None) -> int | None:
    """Any other abbreviation, such as IST, stands for several zones; the owner's is the likeliest."""
    return _ZONE_HOURS[name] * 3600 if offset is None and name in _ZONE_HOURS else offset
