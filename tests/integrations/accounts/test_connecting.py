import json
import ssl

import httpx2
import pytest
from click.testing import CliRunner

from limpet.cli.connect import connect
from limpet.errors import LimpetError
from limpet.integrations.accounts import Server
from limpet.settings import load_settings
from limpet.vault.keys import Keys
from tests.fakes.google import CLIENT, OWNER
from tests.integrations.accounts import servers
from tests.integrations.accounts.servers import PASSWORD


def run(*arguments, password=PASSWORD):
    return CliRunner().invoke(connect, arguments, input=password, catch_exceptions=False).output


def connect_mail(imap, smtp, **options):
    return run("mail", "--address", OWNER, "--imap", imap, "--smtp", smtp, **options)


@pytest.fixture
def browser(google_server, monkeypatch, tmp_path):
    """Consents. Gives the client's file."""

    def consent(url):
        back = google_server.sign_in.consent(url)
        for each in (back.replace("state=", "state=x").replace("code=", "code=x"), back):
            httpx2.get(each, trust_env=False)

    monkeypatch.setattr("webbrowser.open", consent)
    (tmp_path / "client.json").write_text(json.dumps({"installed": CLIENT | {"redirect_uris": []}}))
    return str(tmp_path / "client.json")


def test_google_is_connected_through_the_browser_and_again_without_the_file(browser, paths):
    assert f"Connected {OWNER}" in run("google", browser)
    assert f"Connected {OWNER}" in run("google")
    assert CLIENT["client_secret"] not in paths.settings.read_text()
    assert Keys(paths).get("LIMPET_GOOGLE_REFRESH_TOKEN", "https://elsewhere.example") is None


def test_a_box_left_unticked_saves_nothing(browser, google_server, paths):
    google_server.sign_in.withheld = "gmail.modify"
    with pytest.raises(LimpetError, match="tick every box"):
        run("google", browser)
    assert Keys(paths).places() == {}


async def test_googles_token_is_kept_and_renewed_and_a_revoked_one_names_the_cure(google, owner):
    await owner("search_mail")
    await owner("search_mail")
    assert len(google.sign_in.access_tokens) == 1
    google.sign_in.access_tokens.clear()
    await owner("search_mail")
    google.sign_in.access_tokens.clear()
    google.sign_in.refresh_tokens.clear()
    assert "limpet connect google" in await owner.fails("search_mail")


async def test_googles_limits_are_waited_out_but_an_unclear_send_is_never_repeated(google, owner):
    google.trouble = [(403, "userRateLimitExceeded"), (429, "rateLimitExceeded"), (503, "backendError")]
    await owner("search_mail")
    google.trouble = [(429, "rateLimitExceeded")] * 4
    assert "rate limit" in await owner.fails("search_mail")
    google.trouble = [(500, "backendError")]
    assert "unknown" in await owner.fails("send_mail", to=["a@example.com"], subject="Hi", body="Hi")
    assert google.gmail.sent == []


@pytest.mark.parametrize("starttls", [False, True])
def test_mail_servers_are_used_only_with_a_good_certificate(
    starttls, dovecot, authority, monkeypatch, tmp_path, paths
):
    monkeypatch.setattr(Server, "is_local", False)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with servers.smtp(**{"tls_context" if starttls else "ssl_context": tls}) as postbox:
        imap = f"imap://127.0.0.1:{dovecot.port}" if starttls else f"127.0.0.1:{dovecot.tls_port}"
        smtp = f"{'smtp://' * starttls}127.0.0.1:{postbox.port}"
        with pytest.raises(LimpetError, match="cannot be verified"):
            connect_mail(imap, smtp)
        assert Keys(paths).places() == {}
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert "Connected" in connect_mail(imap, smtp)
    assert load_settings(paths).mail.address == OWNER


def test_no_password_goes_as_plain_text_beyond_loopback(
    dovecot, postbox, radicale, authority, monkeypatch, tmp_path
):
    assert [Server(host, 1, False).is_local for host in ("::1", "localhost", "10.0.0.1", "127.example")] == [
        True,
        True,
        False,
        False,
    ]
    monkeypatch.setattr(Server, "is_local", False)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with pytest.raises(LimpetError, match="STARTTLS"):
        connect_mail(f"imap://127.0.0.1:{dovecot.port}", f"smtp://127.0.0.1:{postbox.port}")
    with pytest.raises(LimpetError, match="plain text"):
        run("calendar", "--url", radicale.url, "--username", "user0")


def test_a_wrong_password_is_named(dovecot, postbox, radicale):
    with pytest.raises(LimpetError, match="user name or password"):
        connect_mail(f"imap://127.0.0.1:{dovecot.port}", f"smtp://127.0.0.1:{postbox.port}", password="wrong")
    with pytest.raises(LimpetError, match="user name or password"):
        run("calendar", "--url", radicale.url, "--username", "user0", password="wrong")


def test_calendars_are_found_from_the_servers_address_alone(caldav, radicale, paths):
    known = load_settings(paths).calendar
    assert "main" in run("calendar", "--url", radicale.url)
    assert load_settings(paths).calendar == known


async def test_one_calendars_own_address_works_too(caldav, owner, configure, paths):
    configure(calendar={"url": str(caldav.base_url)})
    assert "No password is stored" in await owner.fails("calendar_agenda")
    Keys(paths).set("LIMPET_CALDAV_PASSWORD", PASSWORD, str(caldav.base_url))
    event = (await owner("calendar_create", title="Sail", start="tomorrow 10:00")).split()[-1]
    assert "Moved" in await owner("calendar_move", id=event, start="11:00")
