"""The names of days and months, and sums on the calendar, for all that reads a date from words."""

from calendar import monthrange
from datetime import date, timedelta
from typing import TypeVar

D = TypeVar("D", bound=date)

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
NUMBERS = {word: value for value, word in enumerate(_NUMBERS, 1)}


def add_months(day: D, months: int) -> D:
    """From the 31st, a shorter month gives its last day."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return day.replace(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def period(unit: str, today: date, step: int = 0) -> tuple[date, date]:
    """The first and last day of the week, weekend, month or year that is `step` on. Weeks start on Monday."""
    if unit == "year":
        return date(today.year + step, 1, 1), date(today.year + step, 12, 31)
    if unit == "month":
        first = add_months(today.replace(day=1), step)
        return first, add_months(first, 1) - timedelta(1)
    monday = today + timedelta(7 * step - today.weekday())
    return monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6)
