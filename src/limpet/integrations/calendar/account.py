"""Which calendar the owner has: their CalDAV server if set, or else Google's."""

from contextlib import closing
from importlib.util import find_spec

from limpet.errors import LimpetError, MissingExtraError
from limpet.home import Parts
from limpet.integrations.calendar.events import Calendar
from limpet.integrations.google import account as google

PASSWORD = "LIMPET_CALDAV_PASSWORD"


def is_connected(parts: Parts) -> bool:
    return bool(parts.settings.calendar.url) or google.is_connected(parts)


def missing_extra() -> str | None:
    return None if find_spec("recurring_ical_events") else str(MissingExtraError("CalDAV", "calendar"))


def missing(parts: Parts) -> str | None:
    if not is_connected(parts):
        return (
            "No calendar is connected. Run `limpet connect google`, or `limpet connect calendar` for CalDAV."
        )
    return missing_extra() if parts.settings.calendar.url else None


def open_calendar(parts: Parts) -> closing[Calendar]:
    if cure := missing(parts):
        raise LimpetError(cure)
    settings, zone = parts.settings.calendar, parts.settings.user.zone
    if not settings.url:
        from limpet.integrations.calendar.google import GoogleCalendar
        from limpet.integrations.google.api import Api

        return closing(GoogleCalendar(Api.of(parts), parts.settings.google.address, zone))
    from limpet.integrations.calendar.caldav import CalDav
    from limpet.integrations.calendar.dav import Dav

    if not (password := parts.home.keys.get(PASSWORD, settings.url)):
        raise LimpetError("No password is stored for this calendar. Run `limpet connect calendar`.")
    address = settings.address or parts.settings.mail.address
    return closing(CalDav(Dav(settings.url, settings.username, password), address.lower(), zone))
