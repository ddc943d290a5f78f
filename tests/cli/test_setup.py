import json

import pytest

from limpet.cli.main import COMMANDS
from limpet.cli.options import zone_name
from limpet.files.labels import FileLabels
from limpet.settings import load_settings
from limpet.vault.keys import Keys
from tests.fakes.command import Terminal, run

KEY = "sk-right-0123456789"


def test_setup_asks_tests_and_saves_only_what_works(server, paths):
    paths.settings.unlink()
    server.key = KEY
    provider = [("Provider [", "openai-compatible"), ("Address", server.base_url)]
    with Terminal("setup") as terminal:
        for question, answer in [
            ("Your name", "Owner"),
            ("Time zone", "Atlantis"),
            ("unknown time zone", "Europe/Lisbon"),
            ("GitHub", ""),
            ("Languages", "Python"),
            *provider,
            ("API key", "sk-wrong-0123456789"),
            ("Try again?", "y"),
            *provider,
            ("API key", KEY),
            ("Model [test-model]", ""),
        ]:
            terminal.sees(question)
            terminal.types(answer)
        terminal.sees("answered in")
        assert terminal.ends() == 0
    settings = load_settings(paths)
    assert (settings.user.timezone, settings.agent.model) == ("Europe/Lisbon", "test-model")
    assert Keys(paths).get("LIMPET_API_KEY", server.base_url) == KEY


def test_setup_never_prompts_without_a_terminal(paths):
    run("setup", status=2)
    run("setup", "--name", "Owner")
    assert load_settings(paths).user.name == "Owner"


def test_a_new_provider_does_not_inherit_the_old_ones_model_names(server, configure, paths):
    names = {"background_model": "haiku", "fallback_models": ["opus", "ollama:qwen3"]}
    configure(provider={"name": "anthropic"}, agent=names)
    run("setup", "--provider", "openai-compatible", "--base-url", server.base_url)
    agent = load_settings(paths).agent
    assert (agent.background_model, agent.fallback_models) == (None, ("ollama:qwen3",))


def test_with_no_terminal_the_first_runs_choice_is_told_once(server, paths, monkeypatch):
    paths.settings.write_text('[memory]\nembed_provider = "none"')
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    assert ["Ollama is running" in run("chat", "hi").stderr for _ in range(2)] == [True, False]


def test_doctor_misses_a_local_models_file(configure, tmp_path):
    configure(provider={"name": "local"}, agent={"model": str(tmp_path / "gone.gguf")})
    assert "There is no model file" in run("doctor", status=1).stdout


def test_a_stored_key_is_used_and_never_shown(server, paths, monkeypatch):
    server.key = KEY
    monkeypatch.setenv("LIMPET_LOG_LEVEL", "debug")
    run("keys", "set", stdin=f"{KEY}\n")
    shown = [
        run(*command) for command in (("chat", "hi"), ("keys",), ("config", "show"), ("doctor",), ("logs",))
    ]
    assert not any(KEY in each.stdout + each.stderr for each in shown)
    run("keys", "remove", "LIMPET_API_KEY")
    assert "FAIL model" in run("doctor", status=1).stdout


def test_config_set_takes_numbers_text_and_lists():
    for key, value in (
        ("budget.daily_usd", "10"),
        ("user.name", "007"),
        ("agent.model", "4.1"),
        ("tools.disabled", '["a"]'),
    ):
        run("config", "set", key, value)
    assert "Did you mean 'daily_usd'" in run("config", "set", "budget.daily", "1", status=1).stderr
    shown = json.loads(run("config", "show").stdout)
    assert (shown["budget"]["daily_usd"], shown["agent"]["model"], shown["tools"]["disabled"]) == (
        10,
        "4.1",
        ["a"],
    )


def test_usage_is_shown_by_day_chat_and_purpose(server, configure):
    configure(provider={"cost_per_1k_input_tokens": 1, "cost_per_1k_output_tokens": 0})
    run("chat", "--session", "s", "hello")
    usage = json.loads(run("usage", "--json").stdout)
    assert usage["today"]["cost"] == pytest.approx(len(server.chats[0].raw) // 4 / 1000)
    assert (usage["by_session"][0]["session"], usage["by_purpose"][0]["purpose"]) == ("s", "chat")
    assert "of $5.00" in run("usage").stdout


def test_grants_are_listed_and_revoked():
    run("grants", "add", "fetch_*")
    assert "fetch_*" in run("grants").stdout
    run("grants", "revoke", "1")
    run("grants", "revoke", "1", status=1)


def test_a_grant_that_could_never_apply_is_refused_or_mended(tmp_path):
    assert "Did you mean read_file?" in run("grants", "add", "readfile", status=2).stderr
    assert "permissions.read" in run("grants", "add", "read_file", str(tmp_path), status=2).stderr
    run("grants", "add", "read_file", "a.txt", cwd=tmp_path)
    assert str(tmp_path / "a.txt") in run("grants").stdout


def test_the_owner_can_vouch_for_a_marked_file(database, tmp_path):
    files = [tmp_path / name for name in ("notes/a.md", "notes2.md", "letter.eml")]
    files[0].parent.mkdir()
    for file in files:
        file.touch()
    FileLabels(database).set(files, outside=True)
    run("grants", "vouch", str(files[0].parent))
    assert "saved mail" in run("grants", "vouch", str(files[2]), status=1).stderr
    assert run("grants", "vouch").stdout == f"{files[1]}\n"


@pytest.mark.parametrize("typed", ["Europe/Lisbon", "europe/lisbon", "lisbon"])
def test_a_time_zone_may_be_given_by_its_city(paths, typed):
    run("setup", "--timezone", typed)
    assert load_settings(paths).user.timezone == "Europe/Lisbon"


@pytest.mark.parametrize(("typed", "zone"), [("utc", "UTC"), ("new york", "America/New_York"), ("", None)])
def test_a_zone_is_known_by_its_whole_name_before_its_ending(typed, zone):
    assert zone_name(typed) == zone


def test_help_names_every_command():
    shown = run("--help").stdout
    assert all(f"  {name} " in shown for section in COMMANDS.values() for name in section)
