import os
import secrets
from datetime import UTC, datetime
from types import SimpleNamespace

import httpx2
import pytest
import trustme
from imapclient import IMAPClient

from limpet.integrations.calendar.account import PASSWORD as CALDAV_PASSWORD
from limpet.integrations.google import account as google_keys
from limpet.integrations.google import api, oauth
from limpet.integrations.mail.account import IMAP_PASSWORD, SMTP_PASSWORD
from limpet.jobs.watching import run_now
from limpet.notifications import Outbox
from limpet.schedule.store import Schedule
from limpet.vault.keys import Keys
from tests.fakes.google import CLIENT, OWNER, serve_google
from tests.fakes.google_description import faults
from tests.fakes.scripted import call
from tests.integrations.accounts import servers
from tests.integrations.accounts.servers import PASSWORD


@pytest.fixture(autouse=True)
def no_real_google(monkeypatch):
    for module, name in ((api, "API_URL"), (oauth, "TOKEN_URL"), (oauth, "CONSENT_URL")):
        monkeypatch.setattr(module, name, "http://127.0.0.1:1")
    monkeypatch.setattr(api, "BACKOFF_SECONDS", (0, 0, 0))
    monkeypatch.setattr("webbrowser.open", lambda url: None)


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def dovecot(authority):
    with servers.dovecot(authority.issue_cert("127.0.0.1")) as ports:
        yield ports


@pytest.fixture(scope="session")
def radicale(tmp_path_factory):
    users = [f"user{number}" for number in range(100)]
    with servers.radicale(tmp_path_factory.mktemp("radicale"), users) as url:
        yield SimpleNamespace(url=url, users=users)


@pytest.fixture
def postbox():
    with servers.smtp() as postbox:
        yield postbox


@pytest.fixture
def google_server(no_real_google, monkeypatch):
    with serve_google() as google:
        monkeypatch.setattr(api, "API_URL", google.url)
        monkeypatch.setattr(oauth, "TOKEN_URL", f"{google.url}/token")
        monkeypatch.setattr(oauth, "_access_tokens", {})
        yield google
    if folder := os.environ.get("GOOGLE_DISCOVERY"):
        assert [fault for each in google.exchanges for fault in faults(folder, *each)] == []


@pytest.fixture
def google(google_server, configure, paths):
    configure(google={"address": OWNER, "client_id": CLIENT["client_id"]})
    Keys(paths).set(google_keys.CLIENT_SECRET, CLIENT["client_secret"], oauth.TOKEN_URL)
    Keys(paths).set(google_keys.REFRESH_TOKEN, "a-refresh-token", oauth.TOKEN_URL)
    return google_server


@pytest.fixture
def imap(dovecot, postbox, configure, paths):
    username = f"{secrets.token_hex(4)}@example.org"
    urls = {"imap_url": f"imap://127.0.0.1:{dovecot.port}", "smtp_url": f"smtp://127.0.0.1:{postbox.port}"}
    configure(mail={"address": OWNER, "username": username, **urls})
    for name, url in zip((IMAP_PASSWORD, SMTP_PASSWORD), urls.values(), strict=True):
        Keys(paths).set(name, PASSWORD, url)
    with IMAPClient("127.0.0.1", dovecot.port, ssl=False) as client:
        client.login(username, PASSWORD)

        def deliver(content, at=None):
            client.append("INBOX", content, msg_time=at and datetime.fromtimestamp(at, UTC))

        yield SimpleNamespace(deliver=deliver, sent=postbox.sent)


@pytest.fixture
def gmail(google):
    return SimpleNamespace(deliver=google.gmail.add, sent=google.gmail.sent)


@pytest.fixture(params=["imap", "gmail"])
def mail(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def caldav(radicale, configure, paths):
    """A client at the owner's one calendar."""
    user = radicale.users.pop()
    url = f"{radicale.url}/{user}/"
    configure(calendar={"url": url, "username": user, "address": OWNER})
    Keys(paths).set(CALDAV_PASSWORD, PASSWORD, url)
    with httpx2.Client(
        base_url=f"{url}main/", auth=(user, PASSWORD), trust_env=False, verify=False
    ) as client:
        client.request("MKCALENDAR", "").raise_for_status()
        yield client


@pytest.fixture(params=["caldav", "google"])
def calendar(request):
    return request.getfixturevalue(request.param)


class Owner:
    """Has the model make one call in a new chat, through the real loop and policy."""

    def __init__(self, limpet, model):
        self._limpet, self._model = limpet, model
        self.answer, self.asked, self.meanwhile = "once", [], lambda: None

    async def __call__(self, tool, **arguments):
        result = await self._result(tool, arguments)
        assert not result.is_error, result.text
        return result.text

    async def fails(self, tool, **arguments):
        result = await self._result(tool, arguments)
        assert result.is_error, result.text
        return result.text

    async def hears(self):
        """Runs every job, and gives what is newly sent."""
        home = self._limpet.home
        before = len(Outbox(home.database).recent(100))
        for job in Schedule(home.database).listed():
            await run_now(home, job)
        return [each.text for each in Outbox(home.database).recent(100)[::-1][before:]]

    async def _result(self, tool, arguments):
        self._model.says(call("call_tool", name=tool, arguments=arguments))
        self.chat = self._limpet.session()
        await self.chat.send("Carry on.", approver=self._approve)
        return self._model.results[-1]

    async def _approve(self, approval):
        self.asked.append(approval)
        self.meanwhile()
        return self.answer


@pytest.fixture
def owner(limpet, model, configure):
    configure(user={"timezone": "Europe/Lisbon", "name": "The Owner"})
    return Owner(limpet, model)
