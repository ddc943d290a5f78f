"""Handing a message to the owner's SMTP server."""

import smtplib
import ssl
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from email.message import EmailMessage

from limpet.errors import LimpetError
from limpet.integrations.accounts import Server
from limpet.integrations.results import line
from limpet.net.clients import PATIENCE_SECONDS
from limpet.settings.accounts import MailSettings

_OWN_NAME = "[127.0.0.1]"
"""The machine's real name would be copied into every message's headers."""


class Smtp:
    def __init__(self, settings: MailSettings, password: str) -> None:
        self._settings, self._password = settings, password
        self._server = Server.at(settings.smtp_url, "smtp", 587, 465)

    def check(self) -> None:
        with self._logged_in():
            pass

    def send(self, message: EmailMessage, recipients: Sequence[str]) -> str:
        with self._logged_in() as client:
            try:
                refused = client.send_message(message, self._settings.address, recipients)
            except smtplib.SMTPRecipientsRefused as error:
                raise LimpetError(f"Nothing was sent. {_refusals(error.recipients)}") from None
            except smtplib.SMTPResponseException as error:
                raise LimpetError(f"Nothing was sent. The server said: {_said(error.smtp_error)}") from None
            except OSError:
                raise LimpetError(
                    "The connection broke while sending. Whether it went is unknown: ask before repeating it."
                ) from None
        reached = ", ".join(each for each in recipients if each not in refused)
        return f"Sent to {reached}. {_refusals(refused)}".strip()

    @contextmanager
    def _logged_in(self) -> Iterator[smtplib.SMTP]:
        (host, port, from_the_start), tls = self._server, ssl.create_default_context()
        try:
            client = (
                smtplib.SMTP_SSL(host, port, _OWN_NAME, timeout=PATIENCE_SECONDS, context=tls)
                if from_the_start
                else smtplib.SMTP(host, port, _OWN_NAME, PATIENCE_SECONDS)
            )
            with closing(client):
                if not (from_the_start or self._server.is_local):
                    client.starttls(context=tls)
                client.ehlo()
                if client.has_extn("auth"):
                    client.login(self._settings.username or self._settings.address, self._password)
                yield client
        except smtplib.SMTPAuthenticationError:
            raise LimpetError(
                f"{host} refused the user name or password for sending. Run `limpet connect mail`."
            ) from None
        except OSError as error:
            raise self._server.unreachable(error) from None


def _said(words: bytes | str) -> str:
    return line(words if isinstance(words, str) else words.decode(errors="replace"))


def _refusals(refused: Mapping[str, tuple[int, bytes]]) -> str:
    return " ".join(f"The server refused {address} ({_said(why)})." for address, (_, why) in refused.items())
