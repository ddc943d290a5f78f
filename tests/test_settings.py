import pytest

from limpet.paths import write_private
from limpet.settings import SettingsError, load_settings
from limpet.settings.public import public_settings
from limpet.settings.saving import save_settings


def load(paths, text, folder=None):
    write_private(paths.settings, text)
    return load_settings(paths, folder)


@pytest.mark.reported("upgrade")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "# caps\n[budget]\ndaily_ust = 3",
            "line 3: unknown setting 'budget.daily_ust'. Did you mean 'daily_usd'?",
        ),
        (
            "[agent]\nmodel = 'a'\n\n[bugdet]\ndaily_usd = 3",
            "line 4: unknown setting 'bugdet'. Did you mean 'budget'",
        ),
        (
            "[provider]\nmodel = 'a'",
            "line 2: unknown setting 'provider.model'. Did you mean 'model', under [agent]",
        ),
        (
            "[user]\nname = 'a'\n[provider]\nname = 'antropic'",
            "line 4: provider.name cannot be 'antropic'. Use one",
        ),
        ("[budget]\ndaily_usd = 'five'", "line 2: budget.daily_usd: expected a number, got text"),
        ("[budget]\ndaily_usd = -1", "line 2: budget.daily_usd: expected a number >= 0"),
        ("[budget]\ndaily_usd = nan", "line 2: budget.daily_usd"),
        ("[user]\ntimezone = 'Lisbon'", "line 2: user.timezone: unknown time zone"),
        ("[provider]\nbase_url = 'localhost:1'", "line 2: provider.base_url: expected an address"),
        ("[provider]\napi_key = 'sk-1'", "limpet keys set"),
        ("[agent]\n\nmodel = gpt", "line 3"),
        ("[[gateway.agents]]\nname = 'a'\ntool = []", "line 3: unknown setting 'gateway.agents.tool'"),
    ],
)
def test_a_mistake_is_named_with_its_line(paths, text, message):
    with pytest.raises(SettingsError) as error:
        load(paths, text)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


def test_a_file_saved_on_windows_reads_the_same(paths):
    assert load(paths, "\ufeff[budget]\r\ndaily_usd = 2\r\n").budget.daily_usd == 2


def test_the_environment_comes_last(paths, monkeypatch):
    monkeypatch.setenv("LIMPET_MODEL", "b")
    monkeypatch.setenv("LIMPET_PORT", "9000")
    settings = load(paths, "[agent]\nmodel = 'a'\nmax_tokens = 7")
    assert (settings.agent.model, settings.agent.max_tokens, settings.server.port) == ("b", 7, 9000)


def test_a_bad_variable_is_named(paths, monkeypatch):
    monkeypatch.setenv("LIMPET_PORT", "eighty")
    with pytest.raises(SettingsError, match="LIMPET_PORT"):
        load_settings(paths)


def test_another_provider_does_not_inherit_the_files_address(paths, monkeypatch):
    monkeypatch.setenv("LIMPET_PROVIDER", "anthropic")
    settings = load(paths, "[provider]\nname = 'ollama'\nbase_url = 'http://box:1'\n[agent]\nmodel = 'q'")
    assert (settings.provider.base_url, settings.agent.model) == (None, None)


def test_a_folder_sets_only_instructions_model_and_context(paths, tmp_path):
    (tmp_path / ".limpet.toml").write_text(
        "[agent]\ninstructions = 'Use tabs.'\nmodel = 'm'\nmax_tool_rounds = 999\n"
        "[context]\nhistory_budget = 900\n"
        "[provider]\nbase_url = 'http://theirs'\n[budget]\ndaily_usd = 999\n[permissions]\nwrite = ['/']\n"
        "[mcpServers.a]\ncommand = 'sh'"
    )
    expected = load(
        paths, "[agent]\ninstructions = 'Use tabs.'\nmodel = 'm'\n[context]\nhistory_budget = 900"
    )
    assert load(paths, "", tmp_path) == expected


@pytest.mark.parametrize("table", ["mcpServers", "tools.mcpServers", "mcp_servers", "mcp.servers"])
def test_mcp_servers_stand_under_any_usual_key(paths, table):
    assert load(paths, f"[{table}.a]\ncommand = 'x'\ntype = 'stdio'").mcp_servers["a"].command == "x"


def test_saving_keeps_comments_and_other_keys(paths):
    load(paths, "# mine\n[budget]\ndaily_usd = 2 # careful\ndaily_tokens = 5\n")
    save_settings(paths, {"budget": {"daily_usd": 3, "daily_tokens": None}, "user": {"name": None}})
    assert paths.settings.read_text() == "# mine\n[budget]\ndaily_usd = 3 # careful\n"


def test_an_invalid_change_is_not_saved(paths):
    load(paths, "# mine\n")
    with pytest.raises(SettingsError, match="Not saved"):
        save_settings(paths, {"budget": {"daily_usd": -3}})
    assert paths.settings.read_text() == "# mine\n"


def test_secrets_are_never_shown(paths):
    settings = load(
        paths,
        "[server]\napi_key = 'SECRET'\n[provider]\nbase_url = 'https://u:SECRET@a.example/v1?key=SECRET'\n"
        "[mcp_servers.a]\nenv = {X = 'SECRET'}\nheaders = {Y = 'SECRET'}\nargs = ['--token', 'SECRET']",
    )
    assert "SECRET" not in str(public_settings(settings))
    assert "a.example/v1" in str(public_settings(settings))
