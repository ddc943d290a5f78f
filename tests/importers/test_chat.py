import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limpet.errors import LimpetError
from limpet.importers import chat, sources
from limpet.importers.times import readings


def line(number, text, **fields):
    turn = {"id": f"m{number}", "session": "1", "speaker": "Ana", "time": "2024-03-15T09:30:00", "text": text}
    return json.dumps(turn | fields)


@pytest.fixture
def log(tree):
    return lambda *lines, name="chat.jsonl": tree({name: "\n".join(lines)}) / name


def test_turns_keep_id_speaker_order_and_the_owners_zone(run, log, stored):
    output = run("chat", log(line(2, "tide"), line(9, "other", session="2"), line(1, "harbour")))
    first, other, second = stored()
    assert output == "Imported 3 turns.\n"
    assert (first.source_id, first.speaker, second.text) == ("m2", "Ana", "harbour")
    assert first.thread == second.thread != other.thread
    assert first.time == datetime(2024, 3, 15, 0, 30, tzinfo=UTC).timestamp()


def test_a_renamed_and_grown_file_adds_only_its_new_lines(run, log, stored):
    run("chat", log(line(1, "tide"), line(2, "harbour")))
    output = run("chat", log(line(1, "tide"), line(2, "harbour"), line(3, "gull"), name="moved.jsonl"))
    assert output == "Imported 1 turn.\nAlready here: 2 turns.\n"
    assert len({memory.thread for memory in stored()}) == 1


def test_files_that_reuse_ids_and_sessions_stay_whole_and_apart(run, log, stored):
    run("chat", log(line(1, "tide"), line(2, "harbour")))
    run("chat", log(line(1, "oven"), line(2, "bread")))
    assert [memory.source_id for memory in stored()] == ["m1", "m2", "m1", "m2"]
    assert len({memory.thread for memory in stored()}) == 2


def test_repeated_words_with_no_id_are_separate_turns(run, log, stored):
    path = log(*['{"role": "user", "content": "ok"}'] * 3)
    run("chat", path)
    run("chat", path)
    assert [memory.text for memory in stored()] == ["ok"] * 3


def test_a_bad_line_costs_that_line_only(run, tree, stored, monkeypatch):
    for module in (chat, sources):
        monkeypatch.setattr(module, "MAX_LINE_CHARACTERS", 3000)
    bad = ["[1]", '{"text": "to', "[" * 2000, line(1, ""), line(1, "x", time="soon"), line(1, "x" * 7000)]
    content = "\n".join([*bad, line(2, "half \ud83d"), ""]).encode() + b'{"text": "caf\xe9"}\n'
    output = run("chat", tree({"chat": content + line(3, "last").encode()}) / "chat")
    assert [memory.text for memory in stored()] == ["half ?", "last"]
    assert "Skipped 3: not a JSON object" in output
    assert "(line 5: soon)" in output
    assert "UTF-8 (line 8)" in output


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff\r\n" + line(1, "tide", id=7) + "\r\n\r\n",
        json.dumps([json.loads(line(1, "tide", id="7"))], indent=2),
        '{"ID": 7, "Session": 1, "Speaker": "Ana", "Time": "15 March 2024, 9:30 am", " Text": "tide"}',
    ],
)
def test_another_way_of_saving_is_the_same_turn(run, log, content):
    run("chat", log(line(1, "tide", id="7")))
    assert run("chat", log(content)) == "Imported nothing new.\nAlready here: 1 turn.\n"


@pytest.mark.parametrize(
    "time",
    [
        1710462600,
        "1710462600000",
        "2024-03-15T00:30Z",
        "3/15/2024 9:30 AM",
        "15.03.2024 09:30",
        "2024年3月15日 09:30",
        "Fri, 15 Mar 2024 01:30:00 GMT+1",
        "March 14, 2024 8:30 pm EDT",
    ],
)
def test_times_as_people_spell_them(run, log, stored, time):
    run("chat", log(line(1, "tide", time=time)))
    assert stored()[0].time == 1710462600


def test_an_ambiguous_date_is_settled_by_the_file_or_the_owner_and_never_guessed(run, log, stored):
    unclear = line(1, "tide", time="01/02/2024 12:00")
    with pytest.raises(LimpetError, match="--day-first"):
        run("chat", log(unclear))
    run("chat", log(unclear, line(2, "gull", time="25/02/2024 12:00")))
    run("chat", log(unclear), "--month-first")
    assert [datetime.fromtimestamp(memory.time, UTC).month for memory in stored()] == [2, 2, 1]


@given(st.text("0123456789/-.:+ TZMarch", max_size=30))
def test_no_text_makes_the_time_reader_fail(text):
    assert all(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() for moment in readings(text))


def test_keys_are_scrubbed(run, log, stored, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
    run("chat", log(line(1, "use sk-not-a-real-key")))
    assert stored()[0].text == "use [hidden key]"


def test_a_forgotten_turn_does_not_come_back(run, log, stored, forget):
    path = log(line(1, "tide"), line(2, "harbour"))
    run("chat", path)
    forget(stored()[0])
    assert "Skipped 1: you had Limpet forget it" in run("chat", path)
    assert [memory.text for memory in stored()] == ["harbour"]


@pytest.mark.parametrize("kind", ["chat", "notes", "hushclaw", "clawspan", "openclaw"])
def test_a_wrong_path_is_named(run, tmp_path, kind):
    with pytest.raises(LimpetError, match="nowhere"):
        run(kind, tmp_path / "nowhere")


@pytest.mark.parametrize(
    "saved",
    [
        '{"text": "One"}\r{"text": "Two"}\r',
        '{"text": "One",}\n{"text": "Two", },\n',
        '\ufeff{"text": "One"}\n\ufeff{"text": "Two"}',
        '{"content": [{"type": "text", "text": "One"}, {"type": "image"}]}\n{"content": ["Two"]}',
    ],
    ids=["old Mac line ends", "trailing commas", "two files joined", "content in parts"],
)
def test_a_log_from_another_program_loses_no_turn(run, tree, stored, saved):
    assert run("chat", tree({"log": saved}) / "log") == "Imported 2 turns.\n"
    assert [turn.text for turn in stored()] == ["One", "Two"]
