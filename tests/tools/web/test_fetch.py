import asyncio
import gzip
import io
import subprocess
import sys

import docx
import pytest

from limpet.core.effects import Action, Effect
from limpet.core.tool import ToolError
from limpet.tools.web import http
from tests.fakes.context import make_context


def pdf(text):
    body = f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F<</Subtype/Type1>>>>>>>> endobj
4 0 obj <</Length {len(text) + 20}>> stream
BT /F 12 Tf ({text}) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
startxref
0
%%EOF"""
    return body.encode()


@pytest.fixture
def fetch(use, site):
    return lambda url: use("fetch_url", url, allow_hosts=(site.address, f"site.example:{site.port}"))


def test_the_policy_sees_the_url_and_the_result_is_outside(web_tool, tmp_path):
    for tool in map(web_tool, ("fetch_url", "browse")):
        assert tool.action({"url": "u"}, make_context(tmp_path)) == Action(Effect.FETCH, ("u",))
        assert tool.outside


def test_listing_the_tools_imports_nothing_heavy():
    code = "import sys, limpet.tools.web; print({'aiohttp', 'lxml', 'ddgs', 'playwright'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


async def test_links_start_from_where_the_redirect_ended(site, fetch):
    site.pages["/new/page"] = "<p>See <a href=next>more</a>"
    result = await fetch(site.add("/old", status=301, Location="/new/page"))
    assert result.text == f"See [more]({site.url}/new/next)"


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        (b"a <b> c\n", "text/plain", "a <b> c"),
        (b'\xef\xbb\xbf{"tide": 1}', "application/json", '{"tide": 1}'),
        ("<p>café".encode("latin-1"), "text/html; charset=ISO-8859-1", "café"),
        ("<p>café".encode(), "text/html; charset=nonsense", "café"),
        ("<meta charset=gbk><p>今天下午涨潮".encode("gbk"), "text/html", "今天下午涨潮"),
        ("<meta charset=windows-1252><p>Thé à 5 €".encode("cp1252"), "text/html", "Thé à 5 €"),
        (pdf("High tide"), "application/octet-stream", "High tide"),
        (b"", "text/plain", "The reply was empty."),
    ],
    ids=["text", "json", "latin-1", "bad-charset", "gbk", "cp1252", "pdf", "empty"],
)
async def test_each_kind_of_reply_becomes_text(site, fetch, body, content_type, text):
    assert (await fetch(site.add("/", body, Content_Type=content_type))).text == text


async def test_a_word_file_is_read(site, fetch):
    document, file = docx.Document(), io.BytesIO()
    document.add_paragraph("Low tide")
    document.save(file)
    assert (await fetch(site.add("/tides.docx", file.getvalue()))).text == "Low tide"


async def test_an_image_is_passed_on_and_other_binaries_are_not(site, fetch):
    (image,) = (await fetch(site.add("/a", b"\x89PNG\r\n\x1a\n\0"))).images
    assert image.media_type == "image/png"
    with pytest.raises(ToolError, match="binary"):
        await fetch(site.add("/b", b"PK\3\4\0\0\xff" * 50))


async def test_an_empty_shell_points_to_the_browser(site, fetch):
    site.pages["/"] = "<div id=root></div><script>start()</script>"
    assert "browse" in (await fetch(site.url)).text


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "0x7f000001", "site.example"])
async def test_a_private_address_is_refused_directly_and_after_a_redirect(site, forbidden, fetch, host):
    url = f"http://{host}:{forbidden.port}/"
    for start in (url, site.add("/", status=302, Location=url)):
        with pytest.raises(ToolError, match="private address"):
            await fetch(start)
    assert not forbidden.requests


async def test_a_name_is_looked_up_once_so_the_checked_address_is_the_one_dialled(site, fetch, names):
    site.pages["/"] = "home"
    assert (await fetch(f"http://site.example:{site.port}/")).text == "home"
    assert names.asked.count("site.example") == 1
    assert site.requests[0].host == f"site.example:{site.port}"


@pytest.mark.parametrize("url", ["file:///notes.txt", "ftp://site.example/", "", "http://", "http://a:b/"])
async def test_only_web_addresses_are_fetched(site, fetch, url):
    with pytest.raises(ToolError, match="not a web address"):
        await fetch(url)


async def test_failures_are_told_in_one_line(site, fetch):
    failures = {
        f"{site.url}/absent": "404 Not Found",
        "unknown.example": "could not be reached",
        site.add("/loop", status=302, Location="/loop"): "without end",
        site.add("/file", status=302, Location="file:///notes.txt"): "not a web address",
        site.add("/torn", b"not gzip", Content_Encoding="gzip"): "broken reply",
        f"https://{site.address}/": "secure connection",
    }
    for url, message in failures.items():
        with pytest.raises(ToolError, match=message):
            await fetch(url)


async def test_the_size_limit_counts_unpacked_bytes(site, fetch):
    with pytest.raises(ToolError, match="larger than 20 MB"):
        await fetch(site.add("/", gzip.compress(b"a" * 21_000_000, 1), Content_Encoding="gzip"))


async def test_a_slow_site_is_given_up_on(site, fetch, monkeypatch):
    monkeypatch.setattr(http, "SECONDS", 0.1)
    site.pages["/"] = lambda _: asyncio.sleep(5)
    with pytest.raises(ToolError, match="took too long"):
        await fetch(site.url)
