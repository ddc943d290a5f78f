"""`limpet connect`."""

import threading
from contextlib import closing
from pathlib import Path

import click
import msgspec

from limpet.cli.common import is_interactive, say, standard_input, with_home
from limpet.documents import read_bytes
from limpet.errors import LimpetError, UsageError
from limpet.home import Home
from limpet.integrations.accounts import addresses, plain_address
from limpet.settings.accounts import MailSettings
from limpet.settings.saving import save_settings
from limpet.system.threads import in_thread

MAIL_NEWS = "`limpet jobs watch mail` tells you of important mail."
MEETING_NEWS = "`limpet jobs watch meetings` tells you 15 minutes before a meeting."


@click.group()
def connect() -> None:
    """Set up an account and test it. Nothing is saved unless it works."""


@connect.command()
@click.argument("client_file", type=click.Path(path_type=Path), required=False)
@with_home
async def google(home: Home, client_file: Path | None) -> None:
    """Gmail and Google Calendar. CLIENT_FILE is your OAuth client's JSON, needed the first time."""
    from limpet.integrations.calendar.google import GoogleCalendar
    from limpet.integrations.google import oauth
    from limpet.integrations.google.account import CLIENT_SECRET, REFRESH_TOKEN
    from limpet.integrations.google.api import Api
    from limpet.integrations.mail.gmail import Gmail

    settings = home.parts().settings
    if client_file:
        client = oauth.Client.from_download(read_bytes(client_file))
    elif settings.google.client_id and (secret := home.keys.get(CLIENT_SECRET, oauth.TOKEN_URL)):
        client = oauth.Client(settings.google.client_id, secret)
    else:
        raise UsageError(
            "In Google's Cloud console, enable the Gmail and Calendar APIs, make an OAuth client of the type "
            '"Desktop app", and download it. Then run `limpet connect google FILE`. docs/mail.md says more.'
        )
    login = await oauth.log_in(client, _open)
    with closing(Api(login)) as api:
        address = await in_thread(Gmail(api).address)
        calendars = await in_thread(GoogleCalendar(api, address, settings.user.zone).calendars)
    home.keys.set(CLIENT_SECRET, client.client_secret, oauth.TOKEN_URL)
    home.keys.set(REFRESH_TOKEN, login.refresh_token, oauth.TOKEN_URL)
    save_settings(home.paths, {"google": {"address": address, "client_id": client.client_id}})
    say(f"Connected {address}. Calendars: {', '.join(calendars.values())}.\n{MAIL_NEWS}\n{MEETING_NEWS}")
    for table, url in (("mail", settings.mail.imap_url), ("calendar", settings.calendar.url)):
        if url:
            say(f"Your {table} at {url} comes first. To use Google's, remove [{table}] from the settings.")


@connect.command()
@click.option("--address", help="Your mail address.")
@click.option("--imap", metavar="HOST", help="Or imap://HOST for STARTTLS.")
@click.option("--smtp", metavar="HOST", help="Or smtp://HOST for STARTTLS.")
@click.option("--username", default="", help="If it is not the address.")
@with_home
async def mail(home: Home, address: str | None, imap: str | None, smtp: str | None, username: str) -> None:
    """Mail over IMAP and SMTP. The password is typed unseen or piped in."""
    from limpet.integrations.mail.account import IMAP_PASSWORD, SMTP_PASSWORD, missing_extra

    if cure := missing_extra():
        raise LimpetError(cure)
    from limpet.integrations.mail.imap import Imap
    from limpet.integrations.mail.smtp import Smtp

    known = home.parts().settings.mail
    address = _address(_asked(address, "--address", "Mail address", known.address))
    settings = MailSettings(
        address=address,
        username=username or (known.username if address == known.address else ""),
        imap_url=_url(_asked(imap, "--imap", "IMAP server", known.imap_url), "imap", plain_port=143),
        smtp_url=_url(_asked(smtp, "--smtp", "SMTP server", known.smtp_url), "smtp", plain_port=587),
        important=known.important,
    )
    password = _password()
    sender = Smtp(settings, password)
    await in_thread(lambda: Imap(settings, password, sender).close())
    await in_thread(sender.check)
    home.keys.set(IMAP_PASSWORD, password, settings.imap_url)
    home.keys.set(SMTP_PASSWORD, password, settings.smtp_url)
    table = {
        name: value or None for name, value in msgspec.to_builtins(settings).items() if name != "important"
    }
    save_settings(home.paths, {"mail": table})
    say(f"Connected {address}, for reading and sending.\n{MAIL_NEWS}")


@connect.command()
@click.option("--url", help="The CalDAV address of the server, your account or one calendar.")
@click.option("--username", help="Your name on that server.")
@click.option("--address", default="", help="The mail address that invitations know you by.")
@with_home
async def calendar(home: Home, url: str | None, username: str | None, address: str) -> None:
    """A calendar over CalDAV. The password is typed unseen or piped in."""
    from limpet.integrations.calendar.account import PASSWORD, missing_extra
    from limpet.integrations.calendar.dav import Dav

    if cure := missing_extra():
        raise LimpetError(cure)
    known = home.parts().settings.calendar
    url = _url(_asked(url, "--url", "CalDAV address", known.url), "http", plain_port=80)
    username = _asked(username, "--username", "User name", known.username)
    own = _address(address) if address else known.address or plain_address(username)
    password = _password()
    with closing(Dav(url, username, password)) as dav:
        url = await in_thread(dav.discover)
        names = await in_thread(dav.calendars)
    home.keys.set(PASSWORD, password, url)
    save_settings(home.paths, {"calendar": {"url": url, "username": username, "address": own}})
    say(f"Connected. Calendars: {', '.join(names.values())}. New events go to the first.\n{MEETING_NEWS}")


def _asked(given: str | None, option: str, question: str, known: str) -> str:
    if not given and is_interactive():
        given = click.prompt(question, default=known or None, err=True)
    if not (answer := (given or known).strip()):
        raise UsageError(f"There is no terminal to ask on. Add {option}.")
    return answer


def _address(written: str) -> str:
    found = addresses([written])
    if len(found) != 1:
        raise UsageError("Give one mail address.")
    return found[0]


def _url(written: str, protocol: str, plain_port: int) -> str:
    return (
        written
        if "://" in written
        else f"{protocol}{'s' * (not written.endswith(f':{plain_port}'))}://{written}"
    )


def _password() -> str:
    typed = (
        click.prompt("Password", hide_input=True, err=True) if is_interactive() else standard_input().read()
    )
    if not ((password := typed.strip()) and password.isascii() and password.isprintable()):
        raise UsageError("The password is empty or not plain ASCII. Make an app password with your provider.")
    return password


def _open(url: str) -> None:
    import webbrowser

    say(f"Allow access in a browser on this computer:\n{url}")
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
