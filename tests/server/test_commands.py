import json
from datetime import UTC, datetime

import pytest

from limpet.schedule.store import Schedule
from limpet.server.rendering import render
from limpet.settings import load_settings
from limpet.vault.keys import Keys
from tests.fakes.scripted import call

SECRET = "sk-a-very-secret-key"


async def test_memories_are_saved_found_edited_and_forgotten(client):
    note = (await client.ask("save_memory", text="The boat is at berth 12", wing="reference"))["item"]
    await client.ask("save_memory", note_id=note["note_id"], text="The boat is at berth 14")
    [found] = (await client.ask("list_memories", query="boat", wing="reference"))["items"]
    assert found["text"].endswith("14")
    assert "Saved by you" in (await client.ask("get_memory", note_id=note["note_id"]))["provenance"]["words"]
    assert [(await client.ask("delete_memory", note_id=note["note_id"]))["ok"] for _ in range(2)] == [
        True,
        False,
    ]
    assert (await client.ask("list_memories"))["items"] == []


async def test_agents_and_pipelines_are_made_and_removed(client):
    await client.ask("save_agent", agent={"name": "chef", "instructions": "Cook."})
    await client.ask("save_pipeline", name="menu", agents=["research", "chef"])
    listing = await client.ask("list_agents")
    assert "chef" in [each["name"] for each in listing["items"]]
    assert listing["pipelines"] == {"menu": ["research", "chef"]}
    assert (await client.ask("save_pipeline", name="bad", agents=["nobody"]))["type"] == "error"
    await client.ask("save_pipeline", name="menu")
    assert (await client.ask("list_agents"))["pipelines"] == {}


async def test_what_a_turn_did_shows_in_files_activity_and_usage(client, model):
    model.says(call("write_file", path="report.md", content="# $500"))
    await client.ask("chat", text="Write it down")
    assert [each["name"] for each in (await client.ask("list_files"))["items"]] == ["report.md"]
    assert (await client.ask("read_file", path="report.md"))["text"] == "# $500"
    assert (await client.ask("read_file", path="../limpet.toml"))["type"] == "error"
    [entry] = (await client.ask("list_activity"))["items"]
    assert (entry["tool"], entry["origin"], entry["title"]) == ("write_file", "app", "Write it down")
    usage = await client.ask("get_usage", days=2)
    assert [day.get("chat", {}).get("calls") for day in usage["days"].values()] == [None, 2]


async def test_saving_applies_at_once_keeps_comments_and_says_when_to_restart(client, model, paths):
    paths.settings.write_text(f"# mine\n{paths.settings.read_text()}")
    saved = await client.ask(
        "save_config", config={"agent": {"instructions": "Rhyme."}}, persona={"USER.md": "Tall."}
    )
    await client.ask("chat", text="Hi")
    assert (saved["ok"], saved["restart_required"]) == (True, False)
    assert all(text in model.last for text in ("Rhyme.", "Tall."))
    assert (await client.ask("save_config", config={"server": {"port": 9999}}))["restart_required"]
    assert paths.settings.read_text().startswith("# mine\n")


@pytest.mark.parametrize(
    "change",
    [
        {"config": {"budget": {"daily_usd": "lots"}}},
        {"config": {"provider": {"base_url": 5}}},
        {"config": {"mcp_servers": {"a": {"command": "sh"}}}},
        {"config": {"permissions": {"write": ["/"]}}},
        {"config": {"memory": {"embed_base_url": "http://theirs.example"}}},
        {"persona": {"../escape.md": "x"}},
    ],
)
async def test_a_bad_or_dangerous_change_is_refused_whole(client, paths, change):
    before = paths.settings.read_text()
    assert not (await client.ask("save_config", **change))["ok"]
    assert paths.settings.read_text() == before


async def test_the_apps_daily_jobs_follow_its_time_zone(client, database):
    await client.ask("add_job", kind="reminder", text="Stretch", when="every day at 07:30")
    await client.ask("save_config", config={"user": {"timezone": "Asia/Kolkata"}})
    [job] = Schedule(database).listed()
    assert f"{datetime.fromtimestamp(job.due, UTC):%H:%M}" == "02:00"


async def test_a_stored_key_is_never_sent_back_nor_to_a_changed_address(client, paths):
    await client.ask("save_config", config={"provider": {"api_key": SECRET}})
    assert (await client.ask("get_config_status"))["api_key_set"]
    await client.ask("get_config")
    await client.ask("save_config", config={"provider": {"base_url": "http://127.0.0.1:2/v1"}})
    assert not (await client.ask("get_config_status"))["api_key_set"]
    assert Keys(paths).get("LIMPET_API_KEY", load_settings(paths).provider.base_url) is None
    assert SECRET not in json.dumps(client.heard) + paths.settings.read_text()


@pytest.mark.parametrize("variable", ["OPENAI_API_KEY", "LIMPET_API_KEY"])
async def test_a_key_in_the_environment_does_not_follow_a_changed_address(client, monkeypatch, variable):
    monkeypatch.setenv(variable, SECRET)
    address = "http://127.0.0.1:2/v1"
    for command in ("list_models", "test_model"):
        refusal = await client.ask(command, choice={"provider": "openai", "base_url": address})
        assert "new address" in refusal["message"]
    assert not (
        await client.ask("save_config", config={"provider": {"name": "openai", "base_url": address}})
    )["ok"]


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "![a](https://theirs.example/a.png)",
        "[![a](https://theirs.example/a.png)](https://theirs.example)",
        "[a](javascript:alert(1)) [b](/signout) [c](data:text/html,x)",
        '```"><script>\n<script>\n```',
        "| a |\n|--:|\n| <b> |",
    ],
)
def test_rendered_text_never_runs_or_loads(text):
    from lxml.html import fragment_fromstring

    page = fragment_fromstring("".join(block.html for block in render(text)), create_parent="div")
    assert not page.xpath("//script | //img | //b | //*[@style or @onerror or @src]")
    assert all(target.startswith("https://") for target in page.xpath("//@href"))


def test_rendering_gives_blocks_with_their_lines():
    blocks = render("Hello\n\n- a\n- b\n\n```python\nif x: pass\n```")
    assert [block.line for block in blocks] == [0, 2, 5]
    assert 'class="hl-k"' in blocks[2].html


def test_a_task_list_is_drawn_with_boxes():
    [block] = render("- [x] **Boots**\n- [ ] Bucket\n- `[ ] code`")
    assert all(piece in block.html for piece in ("☑ <strong>Boots", "☐ Bucket", "<code>[ ] code"))
