"""Whatever a model or the owner writes, a parser gives a result that can be stored, or a clear refusal."""

import json
from contextlib import suppress
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import msgspec
import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from limpet.core.arguments import parse_arguments
from limpet.core.text_calls import TextCalls
from limpet.errors import UsageError
from limpet.memory.learning.answers import grounded, read_answer
from limpet.memory.notes.markdown import NoteFile, file_name, render
from limpet.memory.recall.dates import find_dates
from limpet.memory.records import Memory
from limpet.paths import write_private
from limpet.schedule.dictation import dictated_reminder
from limpet.schedule.phrases import read_spoken_timing
from limpet.settings import Settings, load_settings
from limpet.settings.loading import SettingsError
from tests.fakes.garble import ODD_VALUES, garbled, made_of

JSON = (
    "{",
    "}",
    "[",
    "]",
    '"',
    "'",
    ":",
    ",",
    "\\",
    "\\ud83d",
    "\n",
    " ",
    "1e999",
    "9" * 30,
    "null",
    "(",
    ")",
)
CALLS = (
    *(
        '{"name": "echo", "arguments": ',
        '{"text": "a"}',
        '"tool_calls": ',
        '{"function": ',
        "```",
        "```json\n",
    ),
    *("<tool_call>", "</tool_call>", "<function=echo>", "</function>", "<parameter=text>", "</parameter>"),
    *("[TOOL_CALLS]", "[echo(text=", "**", "b'x'", "1j", "...", "{1}", ")]", "Let me check.\n"),
    *("<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>echo", "<｜tool▁call▁end｜>", "<arg_key>a</arg_key>"),
)
NUMBERS = ("0", "1", "2", "12", "29", "31", "60", "0.1", "9999", "9" * 40, "٣", "²")
WHEN = (
    *(
        "in",
        "at",
        "on",
        "every",
        "the",
        "of",
        "each month",
        "other",
        "half past",
        "tomorrow",
        "tonight",
        "friday",
    ),
    *("february", "29th", "days", "weeks", "months", "years", "minutes", "pm", "02:30", "24:00", "midnight"),
    *("9999-12-31", "0001-01-01", "9999-12-31T23:59-23:00", "0001-01-01T00:00+23:00", "*", "*/0", "5#6", "L"),
)
NOW = datetime(2031, 3, 29, 12, tzinfo=UTC).timestamp()
SAID = Memory(kind="turn", text="My sister Ana lives in Faro.", time=NOW)
FACT = {"fact": SAID.text, "wing": "personal", "importance": 7, "replaces": 1}
FACT["relations"] = [["Ana", "lives in", "Faro"]]
FRONT_MATTER = st.tuples(
    st.sampled_from(("id", "title", "time", "until", "importance", "wing", "scope", "source", "tags")),
    st.sampled_from([*map(str, ODD_VALUES), *map(json.dumps, ODD_VALUES)]).filter(str.isprintable),
).map(": ".join)
SETTINGS = json.loads(msgspec.json.encode(Settings())) | {
    "mcp_servers": {"a.b": {"command": "tide", "env": {"A": "1"}, "args": ["x"]}},
    "gateway": {"agents": [{"name": "a", "tools": ["x"]}], "pipelines": {"p": ["a"]}},
}


def storable(value):
    return msgspec.json.decode(msgspec.json.encode(value)) is not None


def read_calls(pieces):
    reader = TextCalls(lambda name: name == "echo")
    shown = "".join(map(reader.feed, pieces))
    rest, calls = reader.finish()
    return shown + rest, calls


@given(made_of(*CALLS, *JSON))
def test_any_reply_gives_the_same_text_and_calls_however_it_is_streamed(reply):
    assert read_calls([reply]) == read_calls(reply)
    assert storable(read_calls([reply]))


@given(made_of(*JSON, '"a": ', "/*", "#", "True"))
def test_mended_arguments_can_be_stored(inside):
    arguments = parse_arguments(f"{{{inside}}}")
    assert arguments is None or (isinstance(arguments, dict) and storable(arguments))


@given(made_of(*JSON, "\t", "//", "“", "🐚", "n", "u0041", "True"))
def test_mending_changes_no_value(content):
    arguments, written = {"content": content}, json.dumps(content)
    with_line_breaks = "\n".join(json.dumps(line)[1:-1] for line in content.split("\n"))
    assert parse_arguments(f'{{"content": {written},}}') == arguments
    assert parse_arguments(f'{{content: "{with_line_breaks}", // As asked\n}}') == arguments
    assert parse_arguments(repr(arguments | {"whole": True})) == arguments | {"whole": True}


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (r'{"pattern": "\d+\.\d"}', {"pattern": r"\d+\.\d"}),
        (r'{"path": "C:\new\dir"}', None),
        ('{"text": "He said "no", twice"}', None),
        ('{"command": "rm -r old}', None),
    ],
)
def test_arguments_that_take_a_guess_go_back_to_the_model(text, arguments):
    assert parse_arguments(text) == arguments


@given(made_of(*WHEN, *NUMBERS, most=5, glue=" "), st.sampled_from(("Europe/Lisbon", "Pacific/Kiritimati")))
def test_any_phrase_is_a_time_to_come_or_is_refused(phrase, zone):
    with suppress(UsageError):
        assert read_spoken_timing(phrase, zone, NOW).after(NOW) > NOW
    call = dictated_reminder(f"remind me {phrase} to row")
    assert call is None or call.arguments["text"] == "row"


@given(made_of(*WHEN, *NUMBERS, "last ", " ago", "sept", "月", "日", "年", "-", "/", " ", "2024"))
def test_any_question_gives_days_in_order(question):
    assert all(first <= last for first, last in find_dates(question, date(2032, 2, 29))[0])


@given(st.lists(FRONT_MATTER, max_size=4), st.sampled_from(("Asia/Tokyo", "America/Lima")))
def test_any_front_matter_leaves_a_note_that_can_be_written_again(lines, zone):
    file, zone = NoteFile.parse("\n".join(["---", *lines, "---", "The boat is blue."])), ZoneInfo(zone)
    note = file.as_new(NOW, zone)
    assert "The boat is blue." in note.text
    assert file_name(note, zone).endswith(".md")
    assert NoteFile.parse(render(note, zone, file.foreign)).applied_to(note) == note


@given(garbled({"facts": [FACT, FACT]}), made_of(*JSON, most=3))
def test_any_learning_answer_gives_only_facts_that_the_owner_said(answer, around):
    for candidate in read_answer(f"{around}{json.dumps(answer)}{around}", [SAID]).candidates:
        assert storable(candidate)
        assert 1 <= candidate.importance <= 10
        assert (grounded(candidate, [SAID]) is not None) == (candidate.text == SAID.text)


def without_none(tree):
    return (
        {key: without_none(each) for key, each in tree.items() if each is not None}
        if isinstance(tree, dict)
        else tree
    )


@given(tree=garbled(SETTINGS, st.sampled_from([each for each in ODD_VALUES if each not in (None, "\ud83d")])))
def test_any_settings_load_or_are_refused_in_one_line(paths, tree):
    write_private(paths.settings, tomlkit.dumps(without_none(tree)) if isinstance(tree, dict) else str(tree))
    try:
        outcome = type(load_settings(paths)).__name__
    except SettingsError as error:
        outcome = str(error)
    assert outcome == "Settings" or (outcome.startswith(str(paths.settings)) and "\n" not in outcome)
