"""The service's WebSocket messages and HTTP routes."""

import asyncio
import json
import tempfile
from unittest.mock import patch

from limpet.server.app import Server
from limpet.server.commands.base import Command
from limpet.settings.schema import ServerSettings

CRAB = {"crab": "pinch"}
ASKED = "When did the landlord ask about the boiler?"
MESSAGES = [
    ("ping", {}),
    ("watch", {}),
    ("attend", {"visible": True}),
    ("chat", {"text": ASKED}),
    ("chat in the long chat", {"text": ASKED, "session_id": "long"}),
    ("pipeline", {"text": "A line on tides", "agents": "writer,writer"}),
    ("steer", {"session_id": "long", "text": "Briefly."}),
    ("cancel", {"session_id": "long"}),
    ("list_sessions", {}),
    ("list_sessions by words", {"query": "boiler"}),
    ("open_session", {"session_id": "long"}),
    ("update_session", {"session_id": "<chat>", "title": "Tides"}),
    ("delete_session", {"session_id": "<chat>"}),
    ("render", {"texts": ["# Tides\n\nHigh at *noon*."] * 30}),
    ("list_memories", {}),
    ("list_memories of a wing", {"wing": "project"}),
    ("list_memories of turns", {"kinds": ["turn"]}),
    ("list_memories by words", {"query": "the lease in Porto"}),
    ("save_memory", {"text": "The meter is behind door <round>."}),
    ("get_memory", {"note_id": "<note>"}),
    ("delete_memory", {"note_id": "<note>"}),
    ("get_graph", {}),
    ("list_agents", {}),
    ("save_agent", {"agent": {"name": "tidal", "description": "Reads tide tables."}}),
    ("delete_agent", {"name": "tidal"}),
    ("save_pipeline", {"name": "twice", "agents": ["writer", "writer"]}),
    ("list_tools", {}),
    ("list_jobs", {}),
    ("list_runs", {}),
    ("list_notifications", {}),
    ("add_job", {"kind": "reminder", "when": "every 30 days", "text": "Descale the kettle"}),
    ("run_job", {"id": "<job>"}),
    ("change_job", {"id": "<job>", "action": "remove"}),
    ("list_crabs", {}),
    ("get_crab_feed", CRAB),
    ("get_crab_plan", CRAB),
    ("list_crab_reflections", CRAB),
    ("list_crab_reports", CRAB),
    ("read_crab_report", CRAB | {"path": "research/0.md"}),
    ("update_crab", CRAB | {"interest": "tides"}),
    ("tell_crab", CRAB | {"text": "Look into harbours."}),
    ("give_crab", CRAB | {"name": "tides.txt", "data": "bm9vbg=="}),
    ("create_crab", {"name": "Nipper"}),
    ("release_crab", {"crab": "nipper"}),
    ("list_files", {"path": "Documents"}),
    ("read_file", {"path": "project-0/0.txt"}),
    ("get_usage", {}),
    ("get_usage of a year", {"days": 366}),
    ("list_activity", {}),
    ("list_grants", {}),
    ("get_config_status", {}),
    ("get_config", {}),
    ("get_proposal", {}),
    ("save_config", {"config": {"user": {"name": "Sam"}}}),
    ("list_models", {}),
    ("list_channels", {}),
    ("get_voice", {}),
]
"""A name's first word is the message's type."""
ROUTES = [
    ("GET /healthz", "/healthz", {}),
    ("GET /{name}", "/", {}),
    ("GET /files/{path}", "/files/project-0/0.txt", {}),
    ("GET /v1/models", "/v1/models", {}),
    ("GET /v1/models/{name}", "/v1/models/limpet", {}),
    (
        "POST /v1/chat/completions",
        "/v1/chat/completions",
        {"json": {"model": "limpet", "messages": [{"role": "user", "content": ASKED}]}},
    ),
    ("POST /api/message", "/api/message", {"json": {"type": "ping"}}),
    ("GET /api/crabs", "/api/crabs", {}),
    ("POST /api/crabs", "/api/crabs", {"json": {"name": "Nipper"}}),
    ("GET /signin", "/signin", {}),
    ("POST /signin", "/signin", {"data": {"key": "<key>"}}),
    ("POST /signout", "/signout", {}),
]
LEFT_OUT = {
    "approve": "it needs an open question, and the tools that ask are answered with it",
    "resume": "it needs a question that a restart left open",
    **dict.fromkeys(("revoke_folder", "revoke_grant"), "it does what `limpet grants revoke` does"),
    "test_model": "it is one call to the provider, and reads no store",
    "*_voice": "benchmarks.voice times the sessions that it drives",
    "voice_sound": "benchmarks.voice times the sessions that it drives",
    "*_channel": "it needs a chat app",
    "*_pairing": "it needs a chat app",
}


def existing():
    async def routes():
        server = Server(ServerSettings(), "a-key-that-opens-nothing")
        async with server.service.assistant:
            return {
                f"{each.method} {each.resource.canonical}"
                for each in server._app.router.routes()
                if each.method != "HEAD"
            }

    with tempfile.TemporaryDirectory() as home, patch.dict("os.environ", LIMPET_HOME=home):
        return asyncio.run(routes()) | {each.__struct_config__.tag for each in Command.__subclasses__()}


def timed():
    return {"GET /ws", *(name.split()[0] for name, _ in MESSAGES), *(name for name, *_ in ROUTES)}


async def ask(socket, kind, /, **fields):
    """Every frame up to the reply. A question is answered with yes."""
    await socket.send_json({"type": kind, "request_id": kind, **fields})
    frames = []
    while not frames or frames[-1].get("request_id") != kind:
        frames.append(frame := await socket.receive_json())
        assert frame["type"] != "error", (kind, frame)
        assert frame.get("ok", True), (kind, frame)
        if frame["type"] == "approval":
            await socket.send_json({"type": "approve", "id": frame["id"], "answer": "once"})
    return frames


async def measure(bench):
    async with bench.timing("GET /ws"):
        socket = await bench.http.ws_connect("/ws", max_msg_size=0)
        await socket.receive_json()
    async with socket:
        for name, fields in MESSAGES:
            filled = json.loads(bench.filled(json.dumps(fields)))
            async with bench.timing(f"ws {name}"):
                await ask(socket, name.split()[0], **filled)
        for name, path, body in ROUTES:
            filled = json.loads(json.dumps(body).replace("<key>", bench.service.key))
            request = bench.http.request(name.split()[0], path, allow_redirects=False, **filled)
            async with bench.timing(name), request as response:
                assert response.ok, (name, await response.text())
                await response.read()
        await ask(socket, "release_crab", crab="nipper")
