"""The `[notifications]` table, and the quiet hours that crabs keep too."""

import re
from datetime import time

from limpet.settings.table import Table

_TIME = r"\s*([01]?\d|2[0-3])(?:[:.]([0-5]\d))?\s*"


def is_within(hours: str, now: time) -> bool:
    """Whether a span such as "22:00-07:00" holds the time. The empty span holds none."""
    if not hours.strip():
        return False
    found = re.fullmatch(f"{_TIME}(?:-|–|to){_TIME}", hours)
    if not found:
        raise ValueError('quiet_hours takes a span such as "22:00-07:00"')
    start, end = (time(int(found[first]), int(found[first + 1] or 0)) for first in (1, 3))
    return start <= now < end if start <= end else not end <= now < start


class NotificationSettings(Table, frozen=True):
    """How [reminders and results](jobs.md) reach you."""

    quiet_hours: str = ""
    """A span such as `22:00-07:00`, in which what can wait does."""
    desktop: bool = True
    """Show them on the desktop too."""

    def __post_init__(self) -> None:
        is_within(self.quiet_hours, time())
