import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limpet.net.addresses import PrivateAddressError, dial, is_allowed, is_plainly_private, is_public, resolve

PRIVATE = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 192.0.0.8 224.0.0.1
    240.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1
    64:ff9b::a00:1 64:ff9b:1::808:808 2002:7f00:1:: 2001::1 2001:db8::1 nonsense
"""


@pytest.mark.parametrize("ip", PRIVATE.split())
def test_private_and_special_addresses_are_not_public(ip):
    assert not is_public(ip)


@pytest.mark.parametrize("ip", ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "64:ff9b::808:808"])
def test_ordinary_addresses_are_public(ip):
    assert is_public(ip)


@given(st.ip_addresses(v=4) | st.ip_addresses(network="10.0.0.0/8"))
def test_every_spelling_of_an_address_is_judged_alike(ip: IPv4Address):
    number = int(ip)
    inside_ipv6 = [f"::ffff:{ip}", f"64:ff9b::{ip}", IPv6Address(0x2002 << 112 | number << 80)]
    hosts = [ip, f"{ip}.", number, hex(number), ".".join(f"0{byte:o}" for byte in ip.packed)]
    for host in hosts + [f"[{each}]" for each in inside_ipv6]:
        assert is_plainly_private(f"http://{host}/") == (not is_public(str(ip)))


@pytest.mark.parametrize(
    "url",
    [
        "http://LOCALHOST.:8765/x",
        "localhost:3000",
        "http://app.localhost/",
        "http://printer.local/",
        "http://nas/",
        "http://127.1/",
        "http://１２７。０。０。１/",
        "http://%31%32%37.0.0.1/",
        "http://example.com@10.0.0.1/",
        "http://10.0.0.1\\@example.com/",
    ],
)
def test_private_urls_are_known_without_a_look_up(url):
    assert is_plainly_private(url)


@pytest.mark.parametrize("url", ["https://example.com/127.0.0.1", "example.com", "http://local.example.com"])
def test_public_names_are_left_to_the_look_up(url):
    assert not is_plainly_private(url)


@given(st.text() | st.text("htp:/[]%.019xf@\\\0"))
def test_no_text_makes_the_checks_fail(text):
    assert isinstance(is_plainly_private(text, [text]), bool)
    assert isinstance(is_public(text), bool)


@pytest.mark.parametrize(
    ("entry", "host", "port", "allowed"),
    [
        ("nas.local", "NAS.local.", 5000, True),
        ("nas.local:5000", "nas.local", 5000, True),
        ("nas.local:5000", "nas.local", 22, False),
        (" http://nas.local:5000/ ", "nas.local", 5000, True),
        ("nas.local", "my.nas.local", 80, False),
        ("::1", "[0::1]", 80, True),
        ("[::1]:81", "::1", 80, False),
        ("localhost", "127.0.0.1", 80, False),
        ("nas.local:port", "nas.local", 80, False),
        ("", "", 80, False),
    ],
)
def test_an_entry_allows_one_host_and_perhaps_one_port(entry, host, port, allowed):
    assert is_allowed(host, port, [entry]) == allowed


def test_an_entry_with_a_port_matches_the_usual_port_of_the_scheme():
    assert not is_plainly_private("http://nas.local/", ["nas.local:80"])
    assert is_plainly_private("https://nas.local/", ["nas.local:80"])


def answer_with(monkeypatch, *ips):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", (ip, 0)) for ip in ips])


async def test_a_name_with_one_private_address_is_refused(monkeypatch):
    answer_with(monkeypatch, "8.8.8.8", "10.0.0.1")
    with pytest.raises(PrivateAddressError, match="allow_hosts"):
        await resolve("example.com", 80)
    assert await resolve("example.com", 80, ["example.com"]) == ["8.8.8.8", "10.0.0.1"]


async def test_dialling_needs_the_owners_entry():
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        with pytest.raises(PrivateAddressError):
            await dial("127.0.0.1", port)
        reader, writer = await dial("127.0.0.1", port, [f"127.0.0.1:{port}"])
        assert await reader.read() == b""
        writer.close()
