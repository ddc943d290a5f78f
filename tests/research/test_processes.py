"""The real command and process for jobs, with no service."""

import asyncio
import threading

import psutil

from tests.fakes.command import run, spawn, wait_for
from tests.fakes.model_server import Call, ModelServer, Say


async def test_research_survives_kill_9_and_repeats_no_finished_step(
    world, configure, monkeypatch, schedule, documents
):
    configure(memory={"embed_provider": "none"})
    never = threading.Event()
    world.answers["write"] = [Say("Lost.", gate=never), world.answers["write"]]

    def side(request):
        return world.answer(request.json["messages"][0]["content"], request.last_text)

    with ModelServer() as server:
        for name, value in server.env().items():
            monkeypatch.setenv(name, value)
        asking = Call("call_tool", {"name": "deep_research", "arguments": {"question": "Kelpworks"}})
        server.script(Say(calls=[asking]), *[side] * 6)
        with spawn("chat", "Research Kelpworks") as chat:
            try:
                await asyncio.to_thread(wait_for, lambda: "write" in world.kinds)
                children = psutil.Process(chat.pid).children()
            finally:
                chat.kill()
        wait_for(lambda: all(not each.is_running() or each.status() == "zombie" for each in children))
        [job] = schedule.listed()
        done = await asyncio.to_thread(run, "jobs", "run", job.id)
        never.set()
    assert str(documents / "Kelpworks.md") in done.stdout
    assert (world.kinds, len(world.fetched)) == (["plan", "study", "study", "gaps", "write", "write"], 2)
