"""What a faulty worker may send back."""

import subprocess
import sys
from array import array

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from yarl import URL

from limpet.core.model import Price, Profile, Usage
from limpet.memory.recall.sharing import Embed
from limpet.research.pages import Page, extracted, is_sound
from limpet.research.reading import Fetch, Moved
from limpet.tools.web.fetch import Download
from limpet.workers.asking import Answer, Ask
from limpet.workers.parsing import Parse
from limpet.workers.sealing import KeyPair, seal
from limpet.workers.steps import OwnModel

HERE = "https://example.org/a"
CRAWL, RESEARCH = Fetch(HERE, (), follows_redirects=False), Fetch(HERE, (), follows_redirects=True)
ASK = Ask(OwnModel("small", Profile(4096, None)), "Take notes.", "A page.", 100)


def vector(*values):
    return array("f", values).tobytes()


EMBED = Embed("small", vector(1, 0), ["one"])


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        (CRAWL, Page("https://example.org/elsewhere", "Title", "Text")),
        (CRAWL, Page(HERE, "Title", "Text", links=("file:///etc/passwd",))),
        (CRAWL, Page(HERE, "Title", "x" * 300_001)),
        (CRAWL, Moved("ftp://example.org/")),
        (RESEARCH, Moved(HERE)),
        (RESEARCH, Page("https://example.org/> [a](b)", "Title", "Text")),
        (EMBED, []),
        (EMBED, [vector(1, 0, 0)]),
        (EMBED, [vector(0, 0)]),
        (EMBED, [vector(float("nan"), 1)]),
        (ASK, Answer("Notes.", Usage(10, -5), "end")),
        (ASK, Answer("Notes.", Usage(10, 5, cost=-1), "end")),
        (ASK, Answer("Notes.", Usage(10, 5, cache_read_tokens=20), "end")),
        (ASK, Answer("Notes.", Usage(10**30, 5), "end")),
        (Parse(b"", ".pdf"), {"text": "Not a string"}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_result_that_cannot_be_right_is_refused(step, answer):
    with pytest.raises(ValueError, match=r"\w"):
        step.checked(msgspec.json.encode(answer))


@given(st.lists(st.text("aZ09/.%#?&=:@[]()é ~+", max_size=12), max_size=8))
def test_whatever_links_a_page_has_an_honest_workers_result_is_accepted(links):
    body = "".join(f'<p>Some words and <a href="{each}">a link</a>.</p>' for each in links)
    page = extracted(Download(URL(HERE), "text/html", "utf-8", body.encode()))
    assert is_sound(page)
    assert CRAWL.checked(msgspec.json.encode(page)) == page


def test_a_price_cannot_credit_the_ledger():
    with pytest.raises(ValueError, match="below zero"):
        OwnModel("small", Profile(4096, Price(-1, 0, 0, 0)))


def test_only_the_key_that_a_step_was_sealed_to_opens_it():
    mine, other = KeyPair(), KeyPair()
    sealed = seal(b"A page.", mine.public)
    assert mine.unseal(sealed) == b"A page."
    with pytest.raises(ValueError, match="another key"):
        other.unseal(sealed)


def test_with_no_postgres_set_nothing_of_it_is_loaded():
    script = """
import asyncio, sys
from limpet import Assistant
parts = Assistant().parts
assert parts.memory and asyncio.run(parts.crew.room("pages")) == 0
print(*sys.modules)"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"dbos", "psycopg", "sqlalchemy", "cryptography"} & set(loaded.split())
