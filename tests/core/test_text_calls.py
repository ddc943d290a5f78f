import pytest
from hypothesis import given
from hypothesis import strategies as st

from limpet.core.text_calls import TextCalls

CALL = '{"name": "read_file", "arguments": {"path": "a.txt"}}'
DEEPSEEK = "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"
RUN = [
    (CALL, ""),
    (f"\n```json\n{CALL}\n```\n", ""),
    (f"[{CALL}]", ""),
    ('{"name": "read_file", "arguments": {"path": "a.txt",},}', ""),
    ('{"name": "read_file", "parameters": {"path": "a.txt"}}', ""),
    ('{"type":"function","function":{"name":"read_file","arguments":"{\\"path\\":\\"a.txt\\"}"}}', ""),
    (f"Reading. <tool_call>\n{CALL}\n</tool_call> One moment.", "Reading.  One moment."),
    (f"<tool_call>{CALL}", ""),
    (
        "<tool_call>\n<function=read_file>\n<parameter=path>\na.txt\n</parameter>\n</function>\n</tool_call>",
        "",
    ),
    ("<function=read_file>\n<parameter=path>\na.txt\n</function>", ""),
    ('<function=read_file>{"path": "a.txt"}</function>', ""),
    (
        '<function_calls><invoke name="read_file"><parameter name="path">a.txt</parameter></invoke>'
        "</function_calls>",
        "",
    ),
    (f"[TOOL_CALLS][{CALL}]", ""),
    ('[TOOL_CALLS]read_file[ARGS]{"path": "a.txt"}', ""),
    (f"<|python_tag|>{CALL}", ""),
    (f"Let me read it.\n{CALL}", "Let me read it."),
    (f"Sure! I'll check the file:\n\n```json\n{CALL}\n```", "Sure! I'll check the file:"),
    ('[read_file(path="a.txt")]', ""),
    ("```tool_code\nprint(default_api.read_file(path='a.txt'))\n```", ""),
    ('<|tool_call_start|>[read_file(path="a.txt")]<|tool_call_end|>', ""),
    ("<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a.txt</arg_value>\n</tool_call>", ""),
    (DEEPSEEK.format('read_file<｜tool▁sep｜>{"path": "a.txt"}'), ""),
    (DEEPSEEK.format('function<｜tool▁sep｜>read_file\n```json\n{"path": "a.txt"}\n```'), ""),
]
SHOWN = [
    f"A call looks like {CALL}, you see.",
    f"It would be:\n```json\n{CALL}\n```",
    f"{CALL}\n\nThat is how a call looks.",
    f"Models write `<tool_call>{CALL}</tool_call>`.",
    f"```\n<tool_call>{CALL}</tool_call>\n```",
    f"Let me see.\n{CALL}\nThat is how a call looks.",
    '[sorted(key="a")]',
    "[read_file(path=open('a').read())]",
    "[read_file](https://example.com)",
    '```python\nread_file(path="a.txt")\n```',
    '{"name": "Lisbon"}',
    '{"name": "Lisbon", "population": 545000}',
    '{"name": "tide", "parameters": {"type": "object", "properties": {}}}',
    "[1] is a footnote, and 1 < 2 <tool",
    "```python\nprint(1)\n```",
]


def read(text, size):
    reader = TextCalls(lambda name: name == "read_file")
    shown = "".join(reader.feed(text[start : start + size]) for start in range(0, len(text), size))
    rest, calls = reader.finish()
    return shown + rest, calls


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize(("text", "visible"), RUN)
def test_a_written_call_runs_and_is_never_shown(text, visible, size):
    shown, calls = read(text, size)
    assert shown.strip() == visible
    assert [(call.name, call.arguments) for call in calls] == [("read_file", {"path": "a.txt"})]


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize("text", SHOWN)
def test_a_quoted_call_or_plain_json_is_only_shown(text, size):
    assert read(text, size) == (text, [])


def test_several_calls_run_in_order():
    other = CALL.replace("a.txt", "b.txt")
    for text in (f"{CALL}\n{other}", f"<tool_call>{CALL}</tool_call>\n<tool_call>{other}</tool_call>"):
        assert [call.arguments["path"] for call in read(text, 5)[1]] == ["a.txt", "b.txt"]


@pytest.mark.parametrize("opener", ["<tool_call>", ""])
def test_a_call_that_was_cut_short_is_neither_run_nor_shown(opener):
    shown, [call] = read(opener + '{"name": "read_file", "arguments": {"path": "a.t', 4)
    assert (shown, call.name, call.arguments) == ("", "read_file", {})
    assert call.unparsed


def test_prose_streams_at_once():
    assert TextCalls(bool).feed("Hello") == "Hello"


PIECES = [
    "<tool_call>",
    "</tool_call>",
    CALL,
    "`",
    "```",
    "\n",
    "{",
    '"name"',
    "[",
    "<",
    "word ",
    "Let me check.\n",
    "read_file()]",
    "<function=",
    "}",
]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join), st.integers(1, 9))
def test_chunking_never_changes_the_outcome(text, size):
    assert read(text, size) == read(text, len(text) + 1)


@pytest.mark.parametrize(
    "start",
    ["```", '{"name": "a"}', '{"name": "a", "arguments":', DEEPSEEK.partition("{")[0] + "read_file"],
)
@pytest.mark.parametrize("filler", [" ", "\n"])
def test_a_reply_that_runs_off_into_white_space_does_not_hang(start, filler):
    written = TextCalls(lambda name: True)
    written.feed(start)
    written.feed(filler * 20_000 + "}x")
    shown, calls = written.finish()
    assert shown.endswith("}x") or calls[0].unparsed
