"""Whatever a server sends gives a sound reply or a clear error, for work in proportion to its size."""

import json
import tracemalloc
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from limpet.core.messages import Message
from limpet.core.model import Reply, TextDelta, Usage
from limpet.models.failures import Attempt, http_failure, stream_failure
from limpet.models.formats.base import CutShortError, ReportedError, UnreadableError
from limpet.models.formats.framing import Events, Lines
from limpet.models.formats.think_tags import Prose
from tests.fakes.model_server.dialect import sse
from tests.models.helpers import FORMATS, decode, recorded

ANTHROPIC, RESPONSES, CHAT, OLLAMA = FORMATS
ATTEMPT = Attempt("The server", "http://127.0.0.1:1", "m", "KEY", "secret")
ODD_VALUES = [None, True, -1, 10**30, 1.5, "", "x", [], [1], {}, {"a": [None]}]
REPORTS = st.recursive(
    st.sampled_from(ODD_VALUES) | st.text(),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["error", "message", "code", "type", "metadata", "raw"]), inner)
    ),
)


def check(path, chunks):
    """The reply must be one that can be shown, stored, read again and billed."""
    with suppress(CutShortError, ReportedError, UnreadableError):
        *pieces, reply = decode(FORMATS[path], chunks)
        assert isinstance(reply, Reply)
        assert all(isinstance(piece.text, str) for piece in pieces)
        assert (
            msgspec.json.decode(msgspec.json.encode(reply.message), type=Message).text == reply.message.text
        )
        usage = msgspec.convert(msgspec.to_builtins(reply.usage or Usage()), Usage)
        assert all(0 <= (number or 0) < 2**63 for number in msgspec.structs.astuple(usage))


def spoiled(value):
    """The value with each of its places, in turn, left out or holding each odd value."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        for key, inner in value.items():
            yield {name: each for name, each in value.items() if name != key}
            yield from (value | {key: odd} for odd in spoiled(inner))
    elif isinstance(value, list) and value:
        yield from ([odd, *value[1:]] for odd in spoiled(value[0]))


@pytest.mark.parametrize("path", FORMATS)
def test_any_field_of_any_event_may_hold_anything(path):
    lines = b"".join(recorded(path)).splitlines(keepends=True)
    for place, line in enumerate(lines):
        field, brace, rest = line.partition(b"{")
        for event in spoiled(json.loads(brace + rest)) if brace else ():
            check(path, [*lines[:place], field + json.dumps(event).encode() + b"\n", *lines[place + 1 :]])


@settings(max_examples=300)
@given(st.sampled_from(list(FORMATS)), st.data())
def test_events_may_be_lost_repeated_or_mixed_with_any_bytes(path, data):
    whole = b"".join(recorded(path))
    events = [each + b"\n\n" for each in whole.split(b"\n" if path == OLLAMA else b"\n\n")]
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(whole))] * 2)))
    filling = data.draw(st.lists(st.sampled_from(events) | st.binary(max_size=8), max_size=4))
    check(path, [whole[:start], *filling, whole[end:]])
    check(path, [*filling, *events[-3:]])


@pytest.mark.parametrize("path", FORMATS)
def test_deep_nesting_is_an_error(path):
    with pytest.raises((UnreadableError, CutShortError)):
        decode(FORMATS[path], [b"data: " * (path != OLLAMA) + b'{"error":' * 100_000 + b"\n\n"])


@given(REPORTS, st.integers(300, 599))
def test_any_report_of_an_error_becomes_one_short_line(report, status):
    for error in (
        stream_failure(ATTEMPT, report),
        http_failure(ATTEMPT, status, json.dumps(report).encode(), {}),
    ):
        assert str(error).isprintable()
        assert len(str(error)) < 500


def test_a_report_may_be_deep_or_hold_an_endless_number():
    deep = "Down."
    for _ in range(5000):
        deep = {"error": deep}
    for report in (deep, {"code": deep}, {"code": "9" * 5000}, {"metadata": {"raw": "[" * 5000}}):
        assert stream_failure(ATTEMPT, report).retryable


@given(
    st.sampled_from([Lines, Events]),
    st.lists(
        st.sampled_from([b"data:", b"error:", b"\n", b"\r\n", b":", b"\xef\xbb\xbf"]) | st.binary(max_size=3)
    ),
)
def test_frames_do_not_depend_on_how_the_bytes_were_split(kind, pieces):
    def frames(chunks):
        framer = kind()
        return [*(frame for chunk in chunks for frame in framer.feed(chunk)), *framer.close()]

    whole = b"".join(pieces)
    assert frames([whole]) == frames(bytes([byte]) for byte in whole)


@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "</", "think", ">", " ", "\n", "a"])))
def test_think_tags_do_not_depend_on_how_the_text_was_split(pieces):
    def read(texts):
        prose = Prose()
        deltas = [*(delta for text in texts for delta in prose.write(text)), *prose.flush()]
        assert "".join(each.text for each in deltas if isinstance(each, TextDelta)) == prose.parts[1].text
        return prose.parts

    whole = "".join(pieces)
    assert read([whole]) == read(whole)
    if not whole.lstrip().startswith("<think>"):
        assert read([whole])[1].text == whole.lstrip()


def chat(**delta):
    return sse({"choices": [{"delta": delta}]})


WORDS = "word " * 20
BLOCK = sse({"type": "content_block_start", "content_block": {"type": "thinking"}})


@pytest.mark.parametrize(
    ("path", "opening", "repeated"),
    [
        (CHAT, b"data: ", WORDS.encode()),
        (CHAT, b"", b"data: x\n"),
        (CHAT, b"", chat(content=WORDS)),
        (CHAT, b"", chat(content=" " * 100)),
        (CHAT, chat(content="<think>"), chat(content=f"{WORDS}</th")),
        (CHAT, b"", chat(tool_calls=[{"function": {"name": "f", "arguments": WORDS}}])),
        (CHAT, b"", chat(reasoning_details=[{"type": "reasoning.text", "text": WORDS}])),
        (ANTHROPIC, BLOCK, sse({"type": "content_block_delta", "delta": {"signature": WORDS}})),
        (RESPONSES, b"", sse({"type": "response.output_text.delta", "delta": WORDS})),
        (OLLAMA, b"", json.dumps({"message": {"content": WORDS}}).encode() + b"\n"),
    ],
    ids=range(10),
)
def test_a_chunk_does_not_copy_what_came_before_it(path, opening, repeated):
    """That is how a decoder turns quadratic. Bytes allocated tell it more steadily than a clock."""
    decoder = FORMATS[path].decoder("test:m")
    list(decoder.feed(opening + repeated * 1000))
    tracemalloc.start()
    try:
        list(decoder.feed(repeated))
        assert tracemalloc.get_traced_memory()[1] < 50_000
    finally:
        tracemalloc.stop()
