import shutil
import sqlite3
from contextlib import closing

import pytest

from limpet.schedule.store import Schedule
from limpet.settings import load_settings
from limpet.settings.saving import save_settings
from limpet.vault.keys import Keys

OLD = """
CREATE TABLE notes (note_id, title, tags, created, modified);
CREATE TABLE note_bodies (note_id, body);
CREATE TABLE turns (turn_id, session, role, content, tool_name, ts);
INSERT INTO notes VALUES ('n1', 'Boat', '[]', 1700000000, 1700000000),
    ('n2', '', '["_auto_extract"]', 1700000000, 0),
    ('n3', '', '["_compact_archive"]', 1, 1),
    ('n4', '', '["x", "_skill_usage"]', 1, 1),
    ('n5', NULL, '{', 1, 1);
INSERT INTO note_bodies VALUES ('n1', 'The boat is blue.'),
    ('n2', 'Lives in Porto.'),
    ('n3', 'a'),
    ('n4', 'b');
INSERT INTO turns VALUES ('t2', 's', 'assistant', 'second', NULL, 1700000009),
    ('t1', 's', 'user', 'first', NULL, 1700000001),
    ('t3', 's', 'tool', 'a page', 'fetch_url', 1700000009), ('t4', 's', 'user', 'third', NULL, 1700000009);
"""
NEW = """
ALTER TABLE notes ADD scope; ALTER TABLE notes ADD note_type; ALTER TABLE notes ADD memory_kind;
UPDATE notes SET scope = 'agent:coder', note_type = 'preference' WHERE note_id = 'n2';
CREATE TABLE message_states (message_id, session_id, hidden, excluded, purged);
CREATE TABLE events (event_id, session_id, payload_json);
CREATE TABLE user_profile_facts (category, key, value_json, updated);
CREATE TABLE scheduled_tasks (cron, prompt, agent, enabled, run_once, title);
INSERT INTO turns VALUES ('t5', 's', 'user', 'gone', NULL, 1700000010),
    ('t6', 's', 'user', 'gone too', NULL, 1700000011);
INSERT INTO events VALUES ('e1', 's', '{"input": "gone too"}');
INSERT INTO message_states VALUES ('turn:t5', 's', 0, 0, 1),
    ('event:e1', 's', 1, 0, 0),
    ('t4', 's', 0, 1, 0),
    ('t1', 's', 0, 0, 0);
INSERT INTO user_profile_facts VALUES ('preferences', 'reply_style', '{"value": "short"}', 1700000000);
INSERT INTO scheduled_tasks VALUES ('0 8 * * 0-4', 'Say the tide', '', 1, 0, 'Tide');
"""
KEY = "sk-not-a-real-key-0001"


@pytest.fixture
def hushclaw(tree, tmp_path):
    """A folder as a crash leaves it, with all of its data in the write-ahead log."""

    def hushclaw(script, **files):
        folder = tree({"workspace/SOUL.md": "Be brief."} | files)
        with closing(sqlite3.connect(tmp_path / "memory.db")) as live:
            live.executescript(f"PRAGMA journal_mode=WAL; {script}")
            for name in ("memory.db", "memory.db-wal"):
                shutil.copy(tmp_path / name, folder)
        return folder

    return hushclaw


def test_an_old_database_comes_in_from_its_log(run, hushclaw, stored, paths):
    output = run("hushclaw", hushclaw(OLD))
    assert [memory.text for memory in stored("turn")] == ["first", "second", "third"]
    assert [(note.title, note.text, note.time) for note in stored("note")] == [
        ("Boat", "The boat is blue.", 1.7e9)
    ]
    assert [memory.text for memory in stored("fact")] == ["Lives in Porto."]
    assert "Skipped 2: HushClaw's own bookkeeping" in output
    assert (paths.config / "SOUL.md").read_text() == "Be brief.\n"


def test_removed_messages_stay_removed_and_a_second_run_adds_nothing(run, hushclaw, stored, database):
    folder = hushclaw(OLD + NEW)
    assert "1 paused task" in run("hushclaw", folder)
    assert run("hushclaw", folder).startswith("Imported nothing new.")
    [task] = Schedule(database).listed()
    assert (str(task.timing), task.due) == ("at 08:00 on Monday through Friday", None)
    assert [memory.text for memory in stored("turn")] == ["first", "second"]
    assert {(fact.text, fact.scope, fact.wing) for fact in stored("fact")} == {
        ("reply style: short", "owner", "preference"),
        ("Lives in Porto.", "agent:coder", "preference"),
    }


def test_note_files_fill_in_what_the_database_lacks(run, hushclaw, stored):
    def note(name, body):
        return f"---\nnote_id: {name}\ntitle: To do: paint [hull\ncreated: 1600000000\n---\n\n{body}\n"

    files = {f"notes/2020-09-13/{name}.md": note(name, f"File {name}.") for name in ("n1", "n5", "n9")}
    run("hushclaw", hushclaw(OLD, **files))
    assert {(memory.title, memory.text) for memory in stored("note")} == {
        ("Boat", "The boat is blue."),
        ("To do: paint [hull", "File n5."),
        ("To do: paint [hull", "File n9."),
    }


def test_a_damaged_database_costs_only_itself(run, tree, stored):
    output = run("hushclaw", tree({"memory.db": "rubbish" * 100, "notes/a.md": "The boat is blue."}))
    assert "the database is damaged" in output
    assert len(stored()) == 1


@pytest.mark.parametrize(
    ("theirs", "name", "address", "key_name"),
    [
        (
            'name = "anthropic-sdk"\nbase_url = "https://api.anthropic.com/v1"',
            "anthropic",
            None,
            "ANTHROPIC_API_KEY",
        ),
        ('name = "openai-raw"', "openai", None, "OPENAI_API_KEY"),
        (
            'name = "openai-raw"\nbase_url = "http://127.0.0.1:1/v1"',
            "openai-compatible",
            "http://127.0.0.1:1/v1",
            "LIMPET_API_KEY",
        ),
        ('name = "aigocode-raw"', "anthropic", "https://api.aigocode.com/v1", "LIMPET_API_KEY"),
    ],
)
def test_the_provider_is_mapped_and_its_key_kept_apart(
    run, tree, paths, stored, theirs, name, address, key_name
):
    text = f'[provider]\n{theirs}\napi_key = "{KEY}"\ncost_per_1k_input_tokens = 0.0\n[agent]\nmodel = "m"\n'
    folder = tree({"hushclaw.toml": text, "notes/a.md": f"My key is {KEY}"})
    run("hushclaw", folder)
    settings = load_settings(paths)
    assert (settings.provider.name, settings.provider.base_url, settings.agent.model) == (name, address, "m")
    assert settings.provider.cost_per_1k_input_tokens is None
    assert Keys(paths).get(key_name, address) == KEY
    assert KEY not in paths.settings.read_text() + stored()[0].text
    assert "Skipped" not in run("hushclaw", folder)


def test_the_owners_settings_and_persona_are_kept_and_no_door_is_opened(run, tree, paths):
    save_settings(paths, {"provider": {"name": "ollama"}})
    (paths.config / "SOUL.md").write_text("Mine.")
    theirs = f"""
        provider = {{name = "openai-raw", api_key = "{KEY}"}}
        agent = {{model = "m", max_tokens = 0, max_tool_rounds = 7, system_prompt = "Theirs."}}
        user = {{timezone = "UTC"}}
        server = {{host = "0.0.0.0"}}
        gateway.agents = [{{name = "coder", system_prompt = "Code.", tools = [], colour = "red"}}]
    """
    output = run("hushclaw", tree({"hushclaw.toml": theirs, "workspace/SOUL.md": "Theirs."}))
    settings = load_settings(paths)
    assert (settings.provider.name, settings.agent.model, settings.agent.system_prompt) == (
        "ollama",
        None,
        "",
    )
    assert (settings.user.timezone, settings.server.host) == ("Asia/Tokyo", "127.0.0.1")
    assert settings.agent.max_tool_rounds == 7
    assert (settings.gateway.agents[0].instructions, settings.gateway.agents[0].tools) == ("Code.", None)
    assert (paths.config / "SOUL.md").read_text() == "Mine."
    assert Keys(paths).places() == {}
    assert "(provider, provider.api_key, user.timezone)" in output


def test_settings_are_found_in_their_own_folder_on_linux(run, tree, paths):
    owner = tree(
        {
            ".local/share/hushclaw/notes/a.md": "Tide.",
            ".config/hushclaw/hushclaw.toml": 'provider.name = "ollama"',
        }
    )
    run("hushclaw", owner / ".local/share/hushclaw")
    assert load_settings(paths).provider.name == "ollama"
