"""The days that a question is about: "last Tuesday", "in March", "on 9 October 2022"."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta

from limpet.days import MONTHS, NUMBERS, WEEKDAYS, period

Span = tuple[date, date]
"""The first day and the last."""

_COUNTS = {"a": 1, "couple of": 2, "few": 3} | NUMBERS
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_DAYS_BACK = {
    "day before yesterday": 2,
    "前天": 2,
    "yesterday": 1,
    "last night": 1,
    "昨天": 1,
    "昨日": 1,
    "어제": 1,
    "today": 0,
    "this morning": 0,
    "今天": 0,
    "今日": 0,
    "오늘": 0,
}
_YEARS_GUESSED = 12

_MONTH = f"(?P<month>{'|'.join(MONTHS)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\\b\\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"


def find_dates(text: str, today: date) -> tuple[list[Span], str]:
    """The spans that the text may mean, and the text without the words that name them."""
    spans: list[Span] = []
    for pattern, read in _READERS:
        for match in pattern.finditer(text):
            spans += read(match, today)
        text = pattern.sub(" ", text)
    return spans, text


def _days(year: int, month: int, day: int | None) -> list[Span]:
    with suppress(ValueError):
        return [period("month", date(year, month, 1)) if day is None else (date(year, month, day),) * 2]
    return []


def _calendar_date(match: re.Match[str], today: date) -> list[Span]:
    """With no year, any recent one."""
    parts = {name: value.casefold() for name, value in match.groupdict().items() if value}
    names = [name[:3] for name in MONTHS]
    month = int(parts["month"]) if parts["month"].isdecimal() else names.index(parts["month"][:3]) + 1
    years = [int(parts["year"])] if "year" in parts else range(today.year - _YEARS_GUESSED, today.year + 1)
    return [
        span for year in years for span in _days(year, month, int(parts["day"]) if "day" in parts else None)
    ]


def _day_and_month_in_either_order(match: re.Match[str], today: date) -> list[Span]:
    first, second, year = map(int, match.groups())
    return _days(year, first, second) + _days(year, second, first)


def _year(match: re.Match[str], today: date) -> list[Span]:
    return [period("year", date(int(match["year"]), 1, 1))]


def _named_day(match: re.Match[str], today: date) -> list[Span]:
    return [(today - timedelta(_DAYS_BACK[match[0].casefold()]),) * 2]


def _weekday(match: re.Match[str], today: date) -> list[Span]:
    """Said on a Friday, "last Tuesday" is three days back to some people and ten to others."""
    back = (today.weekday() - WEEKDAYS.index(match[2].casefold()) - 1) % 7 + 1
    both = match[1].casefold() == "last" and back <= today.weekday()
    return [(today - timedelta(days),) * 2 for days in ((back, back + 7) if both else (back,))]


def _period(match: re.Match[str], today: date) -> list[Span]:
    first, last = period(match[2].casefold(), today, 0 if match[1].casefold() == "this" else -1)
    return [(first, today if match[1].casefold() == "past" else last)]


def _ago(match: re.Match[str], today: date) -> list[Span]:
    word, unit = match[1].casefold(), _DAYS_IN[match[2].casefold()]
    day = today - timedelta(unit * (_COUNTS.get(word) or int(word)))
    return [(day - timedelta(unit // 2), day + timedelta(unit // 2))]


_Reader = Callable[[re.Match[str], date], list[Span]]
# Each takes its words out of the text, so the more exact come first.
_PATTERNS: dict[str, _Reader] = {
    rf"\b{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)\b": _calendar_date,
    rf"(?:{_YEAR}[年년] ?)?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日号일])?": _calendar_date,
    r"\b(\d\d?)[-/.](\d\d?)[-/.]((?:19|20)\d\d)\b": _day_and_month_in_either_order,
    rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?": _calendar_date,
    rf"\b{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?": _calendar_date,
    rf"\b{_MONTH},? (?:of )?{_YEAR}": _calendar_date,
    rf"\b(?:in|during|last|this|since|early|late|mid|end of|start of)[ -]{_MONTH}": _calendar_date,
    rf"\b(?:in|during|of|summer|autumn|fall|winter|spring) {_YEAR}": _year,
    "|".join(_DAYS_BACK): _named_day,
    rf"\b(last|on|this past) ({'|'.join(WEEKDAYS)})\b": _weekday,
    r"\b(last|this|past) (weekend|week|month|year)\b": _period,
    rf"\b(\d\d?|{'|'.join(_COUNTS)}) (day|week|month|year)s? ago\b": _ago,
}
_READERS = [(re.compile(pattern, re.IGNORECASE | re.ASCII), read) for pattern, read in _PATTERNS.items()]
