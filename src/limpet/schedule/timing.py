"""When a job runs. Times are seconds since the epoch; a zone is a name, or "" for this machine's."""

import math
from datetime import datetime, timedelta, tzinfo

from msgspec import Struct
from msgspec.structs import replace

from limpet.settings.schema import UserSettings

DAY = 86400
UNITS = {"week": 7 * DAY, "day": DAY, "hour": 3600, "minute": 60, "second": 1}


def zone_named(name: str) -> tzinfo:
    return UserSettings(timezone=name).zone


def local(time: float, zone: str) -> datetime:
    return datetime.fromtimestamp(time, zone_named(zone))


def next_midnight(time: float, zone: str) -> float:
    return (local(time, zone).replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(1)).timestamp()


def spoken(time: float, zone: str, now: float) -> str:
    """Such as "tomorrow at 09:00"."""
    moment, today = local(time, zone), local(now, zone)
    date = f"on {moment:%A} {moment.day} {moment:%B}" + (f" {moment.year}" * (moment.year != today.year))
    day = {-1: "yesterday", 0: "today", 1: "tomorrow"}.get((moment.date() - today.date()).days, date)
    return f"{day} at {moment:%H:%M}"


class ClockWatch:
    """Notices that the clock has been put back, which would stretch every wait for a time of day."""

    def __init__(self) -> None:
        self._last = math.inf

    def went_back(self, now: float) -> bool:
        """Since it was last asked. The first time, nobody has watched, so it may have."""
        last, self._last = self._last, now
        return now < last - 1


class _Timing(Struct, frozen=True, tag_field="type"):
    zone: str


class Once(_Timing, frozen=True, tag="once"):
    at: float

    def after(self, time: float) -> float | None:
        return self.at if self.at > time else None

    def __str__(self) -> str:
        return "once"


class Cron(_Timing, frozen=True, tag="cron"):
    """A time that a clock change skips runs right after it; one that it repeats runs the first time."""

    expression: str
    follows_owner: bool = False

    def in_zone(self, zone: str) -> "Cron":
        return replace(self, zone=zone)

    def after(self, time: float) -> float | None:
        from cronsim import CronSim

        moments = (each.timestamp() for each in CronSim(self.expression, local(time, self.zone)))
        return next((each for each in moments if each > time), None)

    def __str__(self) -> str:
        from cronsim import CronSim

        words = CronSim(self.expression, local(0, "UTC")).explain()
        return words[0].lower() + words[1:]


class Every(_Timing, frozen=True, tag="every"):
    """Whole days keep their time on the clock; anything else is elapsed time."""

    seconds: int
    first: float
    follows_owner: bool = False

    def in_zone(self, zone: str) -> "Every":
        if self.seconds % DAY:
            return replace(self, zone=zone)
        on_the_clock = local(self.first, self.zone).replace(tzinfo=zone_named(zone))
        return replace(self, zone=zone, first=on_the_clock.timestamp())

    def after(self, time: float) -> float:
        count = max(0, int((time - self.first) // self.seconds))
        while (moment := self._moment(count)) <= time:
            count += 1
        return moment

    def _moment(self, count: int) -> float:
        if self.seconds % DAY or not count:
            return self.first + count * self.seconds
        return (local(self.first, self.zone) + timedelta(seconds=count * self.seconds)).timestamp()

    def __str__(self) -> str:
        unit = next(name for name, size in UNITS.items() if self.seconds % size == 0)
        count = self.seconds // UNITS[unit]
        return f"every {unit}" if count == 1 else f"every {count} {unit}s"


Timing = Once | Cron | Every


def following_owner(timing: Timing) -> Timing:
    """For one that was given no zone of its own: if it recurs, it moves when `user.timezone` does."""
    return timing if isinstance(timing, Once) else replace(timing, follows_owner=True)
