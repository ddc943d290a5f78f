"""Reads times as people say them. All of a phrase must be understood, or it is refused."""

import re
from calendar import monthrange
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from limpet.days import MONTHS, NUMBERS, WEEKDAYS, add_months
from limpet.errors import UsageError
from limpet.schedule.synonyms import plainer
from limpet.schedule.timing import DAY, UNITS, Cron, Every, Once, Timing, local, spoken, zone_named

SHORTEST_INTERVAL = 60
FURTHEST_SECONDS = 100 * 365 * DAY
LONGEST_PHRASE = 200
SHORTEST_MONTH = 28
EARLIEST_USUAL_HOUR = 6
EXAMPLES = (
    '"in 20 minutes", "19:30", "tomorrow at 9am", "friday 15:00", "2031-03-14 09:00", '
    '"every weekday at 08:30", "every 2 hours" or five cron fields'
)

_COUNTS = NUMBERS | {
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "ninety": 90,
    "a couple of": 2,
    "half an": 0.5,
    "an": 1,
    "a": 1,
}
_AMOUNT = re.compile(
    rf"(?:(\d+(?:\.\d+)?) ?|({'|'.join(_COUNTS)}) )"
    r"(weeks?|w|days?|d|hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s)(?![a-z]) ?(?:and )?"
)
_CLOCK = re.compile(
    r"(?:\bat |(?<!\S))(?:(noon|midday|midnight)|(\d\d?)(?:[:.](\d\d))? ?([ap])\.?m\.?"
    r"|(\d\d?)[:.](\d\d)(?::(\d\d))?)(?!\S)"
)
BARE_CLOCK = re.compile(r"(?<![\d:.])[1-9][:.]\d\d(?! ?[ap]\.?m| ?h)", re.IGNORECASE)
"""Such as 7:30, with neither am nor pm nor a leading zero."""
_ORDINAL = re.compile(r"(?:the )?(\d\d?)(?:st|nd|rd|th)")
_CRON_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_DAY_SETS = {"day": "*", "weekday": "1-5", "workday": "1-5", "weekend": "6,0"}


def read_timing(text: str, zone: str, now: float) -> Timing:
    words = normal(text)
    if re.fullmatch(r"[\d*][\d*/,-]* [\d*][\d*/,-]* [\d*l]\S* \S+ \S+", words):
        return read_cron(words, zone, now)
    words = plainer(words)
    found: Timing | None = None
    with suppress(ValueError, OverflowError):  # The 31st of February, or 25:00.
        found = (
            _recurring(words, zone, now) if re.search(r"\b(every|each) ", words) else _once(words, zone, now)
        )
    if found is None:
        raise UsageError(f"Cannot tell when {text[:LONGEST_PHRASE]!r} is. Say it like {EXAMPLES}.")
    first = found.after(now)
    if first is None and isinstance(found, Once):
        raise UsageError(f"That was {spoken(found.at, zone, now)}. Give a time that is still to come.")
    if first is None or first > now + FURTHEST_SECONDS:
        raise UsageError("That is more than a hundred years away. Give a nearer time.")
    return found


def read_spoken_timing(text: str, zone: str, now: float) -> Timing:
    """Off the command line, "at 3:30" is seldom meant on the 24-hour clock, so it is not taken for that."""
    timing = read_timing(text, zone, now)
    if not (bare := BARE_CLOCK.search(plainer(normal(text)))):
        return timing
    rest, clock = without_clock(bare.string)
    if clock and (clock.hour < EARLIEST_USUAL_HOUR or (not rest and _falls_later_today(clock, zone, now))):
        raise UsageError(f"{bare[0]} could be morning or evening. Say it with am or pm.")
    return timing


def _falls_later_today(morning: time, zone: str, now: float) -> bool:
    """Whether that time has passed in the morning, and is still to come in the evening."""
    return morning <= local(now, zone).time() < morning.replace(hour=morning.hour % 12 + 12)


def read_cron(expression: str, zone: str, now: float) -> Cron:
    from cronsim import CronSimError

    cron = Cron(zone, _CRON_NAMES.get(expression.strip().lower()) or " ".join(expression.split()))
    try:
        if len(cron.expression.split()) != 5:
            raise CronSimError("Wrong number of fields")
        if cron.after(now) is None:
            raise CronSimError("It never comes")
    except CronSimError as error:
        raise UsageError(
            f"Cannot use {expression[:LONGEST_PHRASE]!r}: {str(error).lower()}. "
            'Give minute, hour, day, month and weekday, as in "30 8 * * 1-5".'
        ) from None
    return cron


def normal(text: str) -> str:
    return " ".join(text.casefold().replace(", ", " ").split()) if len(text) <= LONGEST_PHRASE else ""


def _duration(words: str) -> float | None:
    if not words or _AMOUNT.sub("", words):
        return None
    sizes = {name[0]: size for name, size in UNITS.items()}
    return sum(
        float(digits or _COUNTS[word]) * sizes[unit[0]] for digits, word, unit in _AMOUNT.findall(words)
    )


def without_clock(words: str) -> tuple[str, time | None]:
    if not (found := _CLOCK.search(words)):
        return words, None
    rest = f"{words[: found.start()]} {words[found.end() :]}".strip()
    named, hour_of_12, minute, half, *plain = found.groups()
    if named:
        return rest, time(0 if named == "midnight" else 12)
    if not half:
        hour, minutes, seconds = (int(each or 0) for each in plain)
        return rest, time(hour, minutes, seconds)
    if not 1 <= int(hour_of_12) <= 12:
        raise ValueError(words)
    return rest, time(int(hour_of_12) % 12 + 12 * (half == "p"), int(minute or 0))


def _once(words: str, zone: str, now: float) -> Once | None:
    if re.fullmatch(r"[12]\d{3}-\d\d-\d\d[t ]\d\d:\d\d\S*", words):
        moment = datetime.fromisoformat(words.upper())
        return Once(zone, moment.replace(tzinfo=moment.tzinfo or zone_named(zone)).timestamp())
    rest, clock = without_clock(words)
    seconds = _duration(rest.removeprefix("in ").removesuffix(" from now"))
    if later := _months_on(rest, local(now, zone)):
        return Once(zone, datetime.combine(later, clock or later.time(), later.tzinfo).timestamp())
    if clock is None:
        if not seconds or seconds < 1:
            return None
        by_the_calendar = re.search(r"(?<![a-z])[dw]", rest)
        return Once(zone, Every(zone, round(seconds), now).after(now) if by_the_calendar else now + seconds)
    today = local(now, zone).date()
    days = [today + timedelta(seconds=seconds)] if seconds and not seconds % DAY else _days_ahead(rest, today)
    if (rest == "tonight" and clock.hour < 12) or (rest and "midnight" in words):
        return None  # Either of two days could be meant.
    moments = [datetime.combine(day, clock, zone_named(zone)).timestamp() for day in days]
    return Once(zone, next((each for each in moments if each > now), moments[0])) if moments else None


def _months_on(words: str, start: datetime) -> datetime | None:
    if not (found := re.fullmatch(rf"in (?:(\d+)|({'|'.join(NUMBERS)}|a)) (month|year)s?", words)):
        return None
    return add_months(start, int(found[1] or _COUNTS[found[2]]) * (12 if found[3] == "year" else 1))


def _days_ahead(words: str, today: date) -> list[date]:
    """Also "the 15th", which is clear only when it has to be in the future."""
    if not (ordinal := _ORDINAL.fullmatch(words.removeprefix("on "))):
        return days_meant(words, today)
    day, first = int(ordinal[1]), today.replace(day=1)
    return _existing(day, (add_months(first, ahead) for ahead in range(3)))


def _existing(day: int, months: Iterable[date]) -> list[date]:
    return [each.replace(day=day) for each in months if day <= monthrange(each.year, each.month)[1]]


def days_meant(words: str, today: date) -> list[date]:
    """The days that it could mean, soonest first."""
    words = re.sub(r"^(on|this) ", "", words)
    offsets = {"": (0, 1), "today": (0,), "tonight": (0,), "tomorrow": (1,)}.get(words)
    if (weekday := _place(words, WEEKDAYS)) is not None:
        offsets = ((weekday - today.weekday()) % 7, (weekday - today.weekday()) % 7 + 7)
    if offsets:
        return [today + timedelta(each) for each in offsets]
    if re.fullmatch(r"[12]\d{3}-\d\d-\d\d", words):
        return [date.fromisoformat(words)]
    first, _, rest = words.partition(" ")
    if (weekday := _place(first, WEEKDAYS)) is None:
        return _dates(words, today)
    # Of "Friday 8 January", only the next such date counts, and only if it is a Friday.
    dates = [each for each in days_meant(rest, today) if each >= today] if re.search(r"\d", rest) else []
    return [each for each in dates[:1] if each.weekday() == weekday]


def _dates(words: str, today: date) -> list[date]:
    words = re.sub(r"(?<=\d)(st|nd|rd|th)\b|\b(the|of) ", "", words)
    found = re.fullmatch(r"(?:(\d\d?) ([a-z]+)|([a-z]+) (\d\d?))(?: (\d{4}))?", words)
    if not found or (month := _place(found[2] or found[3], MONTHS)) is None:
        return []
    years = [int(found[5])] if found[5] else [today.year, today.year + 1]
    return _existing(int(found[1] or found[4]), (date(year, month + 1, 1) for year in years))


def _recurring(words: str, zone: str, now: float) -> Cron | Every | None:
    rest, clock = without_clock(words)
    rest = re.sub(r"^(.+) of (?:every|each) month$", r"month \1", rest)
    rest = re.sub(r"^(every|each) ", "", rest)
    if clock and (days := _cron_days(rest, local(now, zone).date())):
        return Cron(zone, f"{clock.minute} {clock.hour} {days}")
    seconds = round(_duration(rest) or _duration(f"1 {rest}") or 0)
    if not seconds or (clock and seconds % DAY):
        return None
    if seconds < SHORTEST_INTERVAL:
        raise UsageError("A job runs once a minute at most. Give a longer interval.")
    if clock is None:
        return Every(zone, seconds, Every(zone, seconds, now).after(now))
    today = datetime.combine(local(now, zone), clock, zone_named(zone)).timestamp()
    return Every(zone, seconds, Every(zone, DAY, today).after(now))


def _cron_days(words: str, today: date) -> str | None:
    """As cron's last three fields."""
    period, _, day = words.replace(" on ", " ").partition(" ")
    if period == "month":
        if day == "the last day":
            return "L * *"
        ordinal = _ORDINAL.fullmatch(day)
        if ordinal and int(ordinal[1]) > SHORTEST_MONTH:
            raise UsageError('Not every month has that day. Give an earlier one, or "the last day".')
        return f"{int(ordinal[1])} * *" if ordinal and int(ordinal[1]) else None
    if dates := _dates(day if period == "year" else words, today):
        return f"{dates[0].day} {dates[0].month} *"
    weekdays = _weekdays(words)
    return weekdays and f"* * {weekdays}"


def _weekdays(words: str) -> str | None:
    if days := _DAY_SETS.get(words.removesuffix("s")):
        return days
    places = [_place(each.removesuffix("s"), WEEKDAYS) for each in re.split(r" and |[ ,]", words)]
    numbers = [str((each + 1) % 7) for each in places if each is not None]
    return ",".join(numbers) if len(numbers) == len(places) else None


def _place(word: str, names: tuple[str, ...]) -> int | None:
    return next((at for at, name in enumerate(names) if len(word) >= 3 and name.startswith(word)), None)
