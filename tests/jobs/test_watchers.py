import asyncio
import shutil
import ssl
import subprocess
from contextlib import suppress
from types import SimpleNamespace

import pytest

from limpet.errors import LimpetError, UsageError
from limpet.jobs.watching import check
from limpet.schedule import watchers
from limpet.schedule.timing import Every
from limpet.schedule.watchers import Battery, Certificate, PageWatcher, Site, watcher
from tests.fakes.site import serve_site


@pytest.fixture
async def site(configure, monkeypatch):
    monkeypatch.setattr(watchers, "SECOND_LOOK_SECONDS", 0)
    async with serve_site() as site:
        configure(web={"allow_hosts": [site.address]})
        yield site


@pytest.fixture
def look(limpet, schedule):
    async def look(what, times=1):
        job = schedule.add(what, Every("UTC", 3600, 0))
        for _ in range(times):
            with suppress(LimpetError):
                await check(limpet.home, job, what)

    return look


@pytest.mark.reported("watcher")
async def test_a_page_checked_ten_times_speaks_only_when_its_words_change(site, look, sent, outbox, model):
    page = PageWatcher(f"{site.url}/")
    for nonce in range(10):
        site.pages["/"] = f"<script>n={nonce}</script><h1>Boots</h1><p id={nonce}>Sold <b>out</b>"
        await look(page)
    assert sent() == []
    site.pages["/"] = "<h1>Boots</h1><p>In stock"
    await look(page, 3)
    assert sent() == [f"{site.url}/ has changed.\n\n```\n+ In stock\n- Sold out\n```"]
    assert outbox.recent()[0].label.outside
    assert model.requests == []


async def test_a_page_that_keeps_failing_is_told_once_and_is_no_change(site, look, sent):
    page, site.pages["/"] = PageWatcher(f"{site.url}/"), "<p>Here"
    await look(page)
    del site.pages["/"]
    await look(page, 6)
    site.pages["/"] = "<p>Here"
    await look(page)
    [told] = sent()
    assert "HTTP 404" in told


async def test_a_site_is_told_when_it_goes_down_gets_slow_and_recovers(site, look, sent, monkeypatch):
    health = Site(site.add("/"))
    await look(health, 2)
    site.add("/", status=503)
    await look(health, 2)
    site.add("/")
    for limit in (0, 30):
        monkeypatch.setattr(watchers, "SLOW_SECONDS", limit)
        await look(health, 2)
    assert [each.split()[2].strip(",:") for each in sent()] == ["down", "slow", "fine"]


async def test_the_address_rules_hold_when_it_is_made_and_at_every_check(site, look, configure):
    with pytest.raises(UsageError, match="allow_hosts"):
        watcher("page", site.url, ())
    configure(web={"allow_hosts": []})
    await look(PageWatcher(site.add("/")))
    assert site.requests == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
async def test_a_certificate_is_told_once_when_invalid_and_once_when_expiring(
    look, sent, configure, tmp_path, monkeypatch
):
    pem, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 5 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", pem, "-keyout", key]
    subprocess.run(["openssl", *request.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem, key)
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", ssl=tls) as server:
        address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        configure(web={"allow_hosts": [address]})
        await look(Certificate(f"https://{address}"), 2)
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        await look(Certificate(f"https://{address}"), 2)
    invalid, expiring = sent()
    assert "is not valid" in invalid
    assert expiring.endswith("expires in 5 days.")


async def test_a_low_battery_is_told_once_for_each_discharge(look, sent, monkeypatch):
    for percent, plugged in [(50, False), (19, False), (12, False), (15, True), (9, False)]:
        reading = SimpleNamespace(percent=percent, power_plugged=plugged)
        monkeypatch.setattr("psutil.sensors_battery", lambda reading=reading: reading)
        await look(Battery())
    assert sent() == [f"The battery is at {each}%. Plug in soon." for each in (19, 9)]
