"""Which mailbox the owner has: their own servers if set, or else Gmail."""

from contextlib import closing
from importlib.util import find_spec

from limpet.errors import LimpetError, MissingExtraError
from limpet.home import Parts
from limpet.integrations.google import account as google
from limpet.integrations.mail.mailbox import Mailbox

IMAP_PASSWORD = "LIMPET_IMAP_PASSWORD"
SMTP_PASSWORD = "LIMPET_SMTP_PASSWORD"


def is_connected(parts: Parts) -> bool:
    return bool(parts.settings.mail.imap_url) or google.is_connected(parts)


def missing_extra() -> str | None:
    return None if find_spec("imapclient") else str(MissingExtraError("Mail over IMAP", "mail"))


def missing(parts: Parts) -> str | None:
    if not is_connected(parts):
        return "No mail is connected. Run `limpet connect google` for Gmail, or else `limpet connect mail`."
    return missing_extra() if parts.settings.mail.imap_url else None


def own_address(parts: Parts) -> str:
    settings = parts.settings
    return (settings.mail if settings.mail.imap_url else settings.google).address.lower()


def open_mailbox(parts: Parts) -> closing[Mailbox]:
    if cure := missing(parts):
        raise LimpetError(cure)
    settings, keys = parts.settings.mail, parts.home.keys
    if not settings.imap_url:
        from limpet.integrations.google.api import Api
        from limpet.integrations.mail.gmail import Gmail

        return closing(Gmail(Api.of(parts)))
    from limpet.integrations.mail.imap import Imap
    from limpet.integrations.mail.smtp import Smtp

    reading, sending = keys.get(IMAP_PASSWORD, settings.imap_url), keys.get(SMTP_PASSWORD, settings.smtp_url)
    if not (reading and sending):
        raise LimpetError("No password is stored for these mail servers. Run `limpet connect mail`.")
    return closing(Imap(settings, reading, Smtp(settings, sending)))
