"""The owner's mail and calendar accounts."""

from limpet.settings.table import Table


class GoogleSettings(Table, frozen=True):
    """[Gmail and Google Calendar](mail.md). `limpet connect google` fills it in."""

    address: str = ""
    """The account."""
    client_id: str = ""
    """Of your OAuth client."""


class MailSettings(Table, frozen=True):
    """A [mailbox](mail.md). `limpet connect mail` fills it in."""

    address: str = ""
    """Who mail is from."""
    username: str = ""
    """The login, if it is not the address."""
    imap_url: str = ""
    """Such as `imaps://imap.example.org`."""
    smtp_url: str = ""
    """Such as `smtps://smtp.example.org`."""
    important: tuple[str, ...] = ()
    """Senders, or domains as `@example.org`, that the watcher always tells you of. For Gmail too."""


class CalendarSettings(Table, frozen=True):
    """A CalDAV [calendar](mail.md). `limpet connect calendar` fills it in."""

    url: str = ""
    """Of the account, or of one calendar."""
    username: str = ""
    """The login."""
    address: str = ""
    """The mail address that invitations know you by."""
