import os
import time

import aiohttp
import pytest

from limpet.server import links
from limpet.vault.passphrase import Passphrase
from tests.fakes.service import KEY, serving

SIGNED = {"X-API-Key": KEY}


async def status(service, path, method="GET", **options):
    async with service.http.request(method, service.url + path, allow_redirects=False, **options) as response:
        return response.status


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", "/ws"),
        ("GET", "/v1/models"),
        ("POST", "/v1/chat/completions"),
        ("POST", "/api/message"),
        ("GET", "/index.html"),
        ("GET", "/files/a"),
        ("GET", "/no-such-page"),
        ("GET", f"/v1/models?api_key={KEY}"),
    ],
)
async def test_every_route_needs_the_key_on_loopback_too(service, method, path):
    assert await status(service, path, method) == 401
    assert await status(service, path, method, headers={"X-API-Key": "wrong"}) == 401


async def test_only_health_and_sign_in_are_open(service):
    assert [await status(service, path) for path in ("/healthz", "/signin", "/")] == [200, 200, 303]
    assert await status(service, "/v1/models", headers={"Authorization": f"Bearer {KEY}"}) == 200


@pytest.mark.reported("access")
@pytest.mark.parametrize("origin", ["https://theirs.example", "http://127.0.0.1:1", "null"])
async def test_a_page_from_another_origin_cannot_open_the_socket(service, origin):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await service.http.ws_connect(f"{service.url}/ws", headers=SIGNED, origin=origin)


@pytest.mark.parametrize("host", ["theirs.example", "127.0.0.1.theirs.example", "[bad"])
async def test_a_foreign_host_is_refused(service, host):
    assert await status(service, "/v1/models", headers=SIGNED | {"Host": host}) == 403


async def test_the_public_address_is_accepted(model):
    async with serving(public_url="https://mine.example") as service:
        headers = SIGNED | {"Host": "mine.example", "Origin": "https://mine.example"}
        assert await status(service, "/v1/models", headers=headers) == 200


async def test_a_link_signs_in_once_with_a_cookie_that_scripts_cannot_read(service, paths):
    link = links.new_link(paths, "")
    async with service.http.get(service.url + link, allow_redirects=False) as response:
        cookie = response.headers["Set-Cookie"]
    assert ("HttpOnly" in cookie, "SameSite=Strict" in cookie, KEY in cookie) == (True, True, False)
    assert await status(service, "/v1/models") == 200
    service.http.cookie_jar.clear()
    assert [await status(service, link), await status(service, "/v1/models")] == [401, 401]


async def test_an_old_link_and_a_forged_cookie_fail(service, paths):
    link = links.new_link(paths, "")
    [file] = paths.run.glob("link-*")
    os.utime(file, (0, time.time() - links.LINK_SECONDS))
    assert await status(service, link) == 401
    await status(service, "/signin", "POST", data={"key": KEY})
    [cookie] = service.http.cookie_jar
    service.http.cookie_jar.clear()
    assert await status(service, "/v1/models", cookies={cookie.key: f"9{cookie.value}"}) == 401


async def test_a_passphrase_gates_sign_in_and_ends_old_ones(service, paths):
    await status(service, "/signin", "POST", data={"key": KEY})
    Passphrase(paths).set("Fifty red crabs")
    link = links.new_link(paths, "")
    assert [await status(service, link), await status(service, "/v1/models")] == [200, 401]
    form = {"token": link.partition("=")[2]}
    assert await status(service, "/signin", "POST", data=form | {"passphrase": "no"}) == 401
    assert await status(service, "/signin", "POST", data={"passphrase": "50 red crabs"}) == 401
    assert await status(service, "/signin", "POST", data=form | {"passphrase": "50 red crabs"}) == 303
    assert await status(service, "/v1/models") == 200


async def test_guessing_is_slowed_without_locking_the_owner_out(service):
    assert 429 in [await status(service, "/v1/models") for _ in range(60)]
    assert await status(service, "/v1/models", headers=SIGNED) == 200


async def test_an_oversized_request_is_refused(service):
    assert await status(service, "/signin", "POST", data=b"x" * 100_000) == 413


async def test_a_workspace_file_is_never_served_as_a_page(service, paths):
    service.assistant.session()
    (paths.workspace / "a.html").write_text("<script>1</script>")
    (paths.workspace / "out").symlink_to(paths.settings)
    async with service.http.get(f"{service.url}/files/a.html", headers=SIGNED) as response:
        assert response.content_type == "application/octet-stream"
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    for path in ("/files/out", "/files/..%2Flimpet.toml", "/..%2F..%2Fkeys.py"):
        assert await status(service, path, headers=SIGNED) == 404
