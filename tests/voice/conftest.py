import asyncio
from contextlib import AsyncExitStack

import pytest

from limpet import Assistant
from limpet.voice import engines, session
from tests.voice.room import Engine, Room, Wake, word_of


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """Threads that wait for each other crawl on a busy machine."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture
async def enter(model, monkeypatch):
    """Starts a session in a room where words are tones, and time passes only when the test says."""
    made = {name: Engine() for name in ("whisper", "piper", "deepgram", "cartesia")}
    monkeypatch.setattr(engines, "_engine", lambda parts, name: made[name])
    monkeypatch.setattr(session, "speech_detector", lambda: lambda frame: float(bool(word_of(frame))))
    monkeypatch.setattr(session, "wake_for", lambda parts: Wake())

    async def start(*, tools=(), cancels_echo=True, wake=False, **options):
        assistant = await stack.enter_async_context(Assistant(tools=tools))
        room = Room(made, cancels_echo)
        room.assistant = assistant
        room.session = session.Session(assistant, room, room.events.append, wake=wake, **options)
        room.running = asyncio.create_task(room.session.run())
        stack.push_async_callback(room.leave)
        await room.wait(0.1)
        return room

    async with AsyncExitStack() as stack:
        yield start
