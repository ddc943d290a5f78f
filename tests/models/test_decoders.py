import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limpet.core.arguments import parse_arguments
from limpet.core.messages import Thinking, ToolCall
from limpet.core.model import TextDelta
from limpet.models.formats.base import CutShortError
from limpet.models.formats.chat import ChatCompletions
from tests.fakes.model_server.dialect import sse
from tests.models.helpers import FORMATS, decode, recorded


def chat(*deltas):
    events = [sse({"choices": [{"delta": delta}]}) for delta in deltas]
    return decode(ChatCompletions(), [*events, b"data: [DONE]\n\n"])


def call(name=None, arguments=None, **fields):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}


@given(st.sampled_from(list(FORMATS)), st.integers(1, 90), st.sampled_from([b"\n", b"\r\n"]))
def test_how_the_bytes_are_split_makes_no_difference(path, size, newline):
    whole = b"".join(recorded(path))
    sent = whole.replace(b"\n", newline)
    pieces = [sent[start : start + size] for start in range(0, len(sent), size)]
    assert decode(FORMATS[path], pieces) == decode(FORMATS[path], [whole])


@pytest.mark.parametrize("path", FORMATS)
def test_a_stream_cut_at_any_byte_before_its_ending_is_no_reply(path):
    content, _ = recorded(path)
    for size in range(len(content) + 1):
        with pytest.raises(CutShortError):
            decode(FORMATS[path], [content[:size]])


@pytest.mark.parametrize(
    ("text", "thinking", "said"),
    [
        ("\n<think>a < b</think>\n\nYes.", "a < b", "Yes."),
        ("<think>never closed </th", "never closed </th", ""),
        ("Use a <think> tag.", "", "Use a <think> tag."),
        ("<thin", "", "<thin"),
    ],
)
@given(size=st.integers(1, 9))
def test_leading_think_tags_are_thinking_wherever_they_are_split(text, thinking, said, size):
    *pieces, reply = chat(*({"content": text[at : at + size]} for at in range(0, len(text), size)))
    assert (
        "".join(piece.text for piece in pieces if isinstance(piece, TextDelta)) == reply.message.text == said
    )
    assert "".join(part.text for part in reply.message.of(Thinking)) == thinking


@pytest.mark.parametrize(
    ("deltas", "expected"),
    [
        ([call("f", '{"a":1}', id=""), call("f", '{"a":2}', id="")], [{"a": 1}, {"a": 2}]),
        ([call("f", '{"a":1}', id="x", index=0), call("f", "", id="y", index=0)], [{"a": 1}, {}]),
        ([call("f", '{"a":', id="x", index=0), call("f", "{}}", id="x", index=0)], [{"a": {}}]),
        ([call("f", index=0), call("g", index=1), call(None, '{"a":1}', index=0)], [{"a": 1}, {}]),
        ([call("f", "{}", index=0), call(None, '{"a":1}', index=0)], [{"a": 1}]),
        ([call("f", {"a": 1}, index=0)], [{"a": 1}]),
    ],
)
def test_calls_are_told_apart_however_a_server_numbers_them(deltas, expected):
    assert [each.arguments for each in chat(*deltas)[-1].message.of(ToolCall)] == expected


def test_a_server_that_ignores_stream_is_understood():
    body = json.dumps({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}, indent=2)
    assert decode(ChatCompletions(), [body.encode()])[-1].message.text == "Hi"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" ", {}),
        ("null", {}),
        ('{"a": [1,],}', {"a": [1]}),
        ("{'a': 'b}'}", {"a": "b}"}),
        ('{"a": "two\nlines"}', {"a": "two\nlines"}),
        (json.dumps('{"a": 1}'), {"a": 1}),
        ("[1]", None),
        ('"hello"', None),
        ('{"a": 1}{"a": 2}', None),
        ('{"a": "\\ud83d"}', None),
        pytest.param('{"a":' * 5000 + "1," + "}" * 5000, None, id="deep"),
    ],
)
def test_slips_in_arguments_are_mended(text, expected):
    assert parse_arguments(text) == expected


@given(st.dictionaries(st.text("a'}"), st.text("{}[]'\"\\x ") | st.dictionaries(st.text("b"), st.integers())))
def test_arguments_that_were_cut_short_never_become_a_call(arguments):
    text = json.dumps(arguments)
    assert parse_arguments(text) == arguments
    assert [text[:size] for size in range(1, len(text)) if parse_arguments(text[:size]) is not None] == []
