"""The running service: its delay, many chats at once, and what it takes when idle, beside nanobot."""

import asyncio
import random
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import aiohttp

from benchmarks.harness import REPLY, Limpet, Nanobot, arguments, medians, sentence, show
from limpet.settings.saving import save_settings
from limpet.system.presence import find_service
from tests.fakes.model_server import ModelServer, Say

IDLE_SECONDS = 20
CHATS, CHUNKS = 200, 100


async def delays(socket, server):
    """From sending a message to its request's arrival at the model, in ms."""
    arrivals, found, dice = [], [], random.Random(3)

    def note(request):
        arrivals.extend([time.perf_counter()] if request.tool_names else [])
        return REPLY

    server.default = note
    for number in range(205):
        started = time.perf_counter()
        await socket.send_json(
            {"type": "chat", "text": f"Is it true that {sentence(dice)}", "session_id": f"d{number // 10}"}
        )
        while (frame := await socket.receive_json())["type"] != "done":
            assert frame["type"] != "error", frame
        found.append(1000 * (arrivals[-1] - started))
        await asyncio.sleep(0.2)
    return {"median": median(found[5:]), "p95": quantiles(found[5:], n=20)[-1]}


async def crowd(socket, server):
    def words(name):
        return [f"{name}.{n} " for n in range(CHUNKS)]

    server.default = lambda request: Say(
        words(request.last_text.split()[-1]), delay=0.1 if request.tool_names else 0
    )
    heard = {f"c{n}": "" for n in range(CHATS)}
    started, streaming, most, ended = time.perf_counter(), set(), 0, 0
    for name in heard:
        await socket.send_json({"type": "chat", "text": f"Count for {name}", "session_id": name})
    while ended < CHATS:
        frame = await socket.receive_json()
        if frame["type"] == "chunk":
            heard[frame["session_id"]] += frame["text"]
            streaming.add(frame["session_id"])
            most = max(most, len(streaming))
        elif frame["type"] in ("done", "error"):
            ended += 1
            streaming.discard(frame["session_id"])
    whole = sum(text == "".join(words(name)) for name, text in heard.items())
    seconds = time.perf_counter() - started
    print(
        f"{whole} of {CHATS} chats whole and in order, {most} streaming at once, "
        f"in {seconds:.1f} s (the model takes 10)"
    )


async def over_a_socket(service, server):
    async with (
        aiohttp.ClientSession() as http,
        http.ws_connect(f"{service.url}/ws", headers={"X-API-Key": service.key}) as socket,
    ):
        show("Delay before the request, 10,000 memories", await delays(socket, server), "ms", 1)
        await crowd(socket, server)


def at_rest(processes):
    def family(process):
        return [process, *process.children(recursive=True)]

    assert all(each.poll() is None for each in processes.values())

    def processor_seconds():
        return {name: sum(sum(each.cpu_times()[:2]) for each in family(p)) for name, p in processes.items()}

    before = processor_seconds()
    time.sleep(IDLE_SECONDS)
    used = {name: 1000 * (seconds - before[name]) for name, seconds in processor_seconds().items()}
    show(
        "Idle memory",
        {name: sum(each.memory_info().rss for each in family(p)) / 1e6 for name, p in processes.items()},
        "MB",
        1,
    )
    show(f"Processor time in {IDLE_SECONDS} idle seconds", used, "ms")


def main():
    options = arguments(__doc__)
    with tempfile.TemporaryDirectory() as scratch, ModelServer(default=REPLY) as server:
        limpet = Limpet(Path(scratch) / "limpet", server)
        nanobot = options.nanobot and Nanobot(options, Path(scratch) / "nanobot", server)
        limpet.fill(10_000)
        # The quiet spell is shortened, and the token cap that an unpriced model has is lifted.
        save_settings(
            limpet.paths, {"server": {"idle_seconds": IDLE_SECONDS}, "budget": {"daily_tokens": 10**9}}
        )
        processes = {"Limpet": limpet.start("serve", "--no-browser", "--port", "0")}
        try:
            while not limpet.paths.presence.exists():
                time.sleep(0.1)
            actions = {"Limpet through the service": lambda: limpet.say("hello")}
            if nanobot:
                actions["nanobot"] = lambda: nanobot.say("hello")
            show("One message", medians(options.runs, actions), "s", 3)
            asyncio.run(over_a_socket(find_service(limpet.paths), server))
            if nanobot:
                processes["nanobot"] = nanobot.start("gateway")
            time.sleep(3 * IDLE_SECONDS)
            at_rest(processes)
        finally:
            for process in processes.values():
                process.terminate()
                process.wait()


if __name__ == "__main__":
    main()
