"""The protocol, the HTTP routes and the command line."""

import base64
import json

from limpet.attachments import MAX_MESSAGE_CHARACTERS
from tests.fakes.command import Terminal, run
from tests.fakes.model_server import ModelServer
from tests.fakes.scripted import call
from tests.fakes.service import KEY, serving


async def test_a_crab_hatched_over_http_is_listed_and_starts_to_work(model):
    async with serving() as service:
        url, headers = f"{service.url}/api/crabs", {"X-API-Key": KEY}
        assert (await service.http.get(url)).status == 401
        bodies = [{"name": "Pinch"}, {"name": "pinch"}, {"name": ""}, []]
        statuses = [(await service.http.post(url, json=body, headers=headers)).status for body in bodies]
        assert statuses == [201, 409, 400, 400]
        assert [each["name"] for each in await (await service.http.get(url, headers=headers)).json()] == [
            "Pinch"
        ]
        await model.asked.wait()


async def test_the_app_watches_a_crab_work_and_reads_what_it_made(model, configure):
    configure(crab={"thinking_pace_seconds": 1000})
    model.says(call("write_file", path="research/a.md", content="# Kelp"), "Wrote it.")
    async with serving() as service:
        app = await service.socket(watch=True)
        await app.ask("create_crab", name="Pinch", keystrokes=[{"key": "a", "time": 1.5}], interest="kelp")
        while (await app.until("crab"))["item"]["state"] != "asleep":
            pass
        live = [frame["item"] for frame in app.heard if frame["type"] in ("crab", "crab_entry")]
        assert ("writing", "desk") in [(each.get("activity"), each.get("location")) for each in live]
        assert [each["kind"] for each in live if "kind" in each] == ["nudge", "tool", "report", "thought"]

        await app.ask("update_crab", crab="pinch", paused=True)
        page = await app.ask("get_crab_feed", crab="pinch", limit=3)
        top = await app.ask("get_crab_feed", crab="pinch", before=page["before"])
        assert (len(page["items"]), len(top["items"]), top["before"]) == (3, 1, None)
        assert "Current Focus" in (await app.ask("get_crab_plan", crab="pinch"))["text"]
        assert (await app.ask("list_crab_reflections", crab="pinch"))["items"] == []
        [report] = (await app.ask("list_crab_reports", crab="pinch"))["items"]
        assert (await app.ask("read_crab_report", crab="pinch", path=report["path"]))["text"] == "# Kelp"
        assert (await app.ask("read_crab_report", crab="pinch", path="../../limpet.toml"))["type"] == "error"
        given = await app.ask("give_crab", crab="pinch", name="a.txt", data=base64.b64encode(b"x").decode())
        assert given["path"] == "a.txt"
        assert (await app.ask("tell_crab", crab="pinch", text=" "))["kind"] == "usage"
        assert (await app.ask("list_crabs"))["allowance"] == {"spent": 0, "cap": 1, "left": 1}


def test_a_crab_on_the_command_line(configure, monkeypatch):
    with ModelServer(default="Hello there.") as server:
        for name, value in server.env("openai-compatible").items():
            monkeypatch.setenv(name, value)
        configure(memory={"embed_provider": "none"}, crab={"quiet_hours": "00:00-23:59"})
        with Terminal("crab", "new", "Pinch") as terminal:
            terminal.sees("Mash")
            terminal.types("qwerty")
            terminal.sees("Curious about")
            assert terminal.ends() == 0
        assert run("crab", "run", "pinch", "--cycles", "3").stdout.count("thought: Hello there.") == 3
        assert len(server.chats) == json.loads(run("crab", "list", "--json").stdout)["cycles"] == 3
        configure(budget={"daily_tokens": 10})
        run("crab", "run", "pinch", status=3)


def test_a_passphrase_guards_running_a_crab(paths):
    run("passphrase", "set", stdin="seven silver shells\n")
    assert "passphrase" in run("crab", "run", "pinch", status=1).stderr


def test_endless_input_to_a_crab_is_refused(model):
    run("crab", "new", "Pinch")
    refused = run("crab", "say", "pinch", "-", stdin="x" * (MAX_MESSAGE_CHARACTERS + 1), status=2)
    assert f"over {MAX_MESSAGE_CHARACTERS:,} characters" in refused.stderr
