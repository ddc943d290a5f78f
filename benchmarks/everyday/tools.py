"""The built-in tools, each from the model's call until the request that carries its result."""

import asyncio
import json
import tempfile
import time
from unittest.mock import patch

from benchmarks.everyday.meter import Cost
from benchmarks.everyday.protocol import ask
from benchmarks.harness import REPLY
from limpet import Assistant
from limpet.core.toolbox import PLUMBING
from tests.fakes.model_server import Call, Say

NOTE, DOCUMENT = "tides-<round>.txt", "Documents/Tides <round>.md"
CALLS = [
    ("find_tools", {"query": "remind me"}),
    ("get_time", {}),
    ("platform_info", {}),
    ("remember", {"text": "The fuse box is behind panel <round>."}),
    ("recall", {"query": "the lease in Porto"}),
    ("search_notes", {"query": "the lease in Porto"}),
    ("relations", {"name": "landlord"}),
    ("list_dir", {"path": "Documents"}),
    ("search_files", {"query": "spring tide"}),
    ("write_file", {"path": NOTE, "content": "High at noon.\n"}),
    ("read_file", {"path": NOTE}),
    ("edit_file", {"path": NOTE, "old": "noon", "new": "one"}),
    ("show_diff", {}),
    ("undo", {}),
    ("run_shell", {"command": f"echo Low at six. >> {NOTE}"}),
    ("save_document", {"title": "Tides <round>", "markdown": "High at noon."}),
    ("revise_document", {"path": DOCUMENT, "old": "noon", "new": "one"}),
    ("export_document", {"path": DOCUMENT, "to": "docx"}),
    ("list_documents", {}),
    ("fetch_url", {"url": "<site>/"}),
    ("check_site", {"address": "<site>/"}),
    ("crab_reports", {}),
    ("ask_crab", {"crab": "pinch", "topic": "Harbours"}),
    ("list_jobs", {}),
    ("read_notifications", {}),
    ("remind", {"when": "in 30 days", "text": "Descale kettle <round>"}),
    ("schedule_task", {"when": "in 30 days", "prompt": "Look up tide <round>"}),
    ("schedule_briefing", {"when": "in 30 days"}),
    ("pause_job", {"job_id": "<job>"}),
    ("watch", {"kind": "site", "url": "<site>/"}),
    ("remove_job", {"job_id": "<job>"}),
    ("read_skill", {"name": "tides"}),
    ("delegate", {"agent": "writer", "task": "A line on tides"}),
]
LEFT_OUT = {
    "read_more": "it reads one row by its key",
    "browse": "it is a browser's start, and reads no store",
    "check_certificate": "it needs a host with a certificate, and reads no store",
    "forget": "it needs an approval; the `forget` command is timed",
    "send_file": "it needs a chat app",
    "crawl_site": "it only adds a job, as `remind` does",
    **dict.fromkeys(("web_search", "deep_research"), "it needs a search engine"),
    **dict.fromkeys(
        ("calendar_*", "*_mail", "read_mail_attachment", "*github_*", "*aws*", "*server*", "watch_meetings"),
        "it needs an outside service",
    ),
    **dict.fromkeys(
        (
            *("*_app", "list_apps", "*_tab", "list_tabs", "open_url", "open_document", "*_screen*"),
            *("type_text", "press_keys", "set_volume", "*_music", "now_playing", "copy_*", "read_clipboard"),
        ),
        "it needs a desktop, on which benchmarks.desktop times the commonest",
    ),
}


def existing():
    async def names():
        async with Assistant() as assistant:
            return {each.name for each in await assistant.toolbox.states()}

    with tempfile.TemporaryDirectory() as home, patch.dict("os.environ", LIMPET_HOME=home):
        return asyncio.run(names()) | set(PLUMBING)


def timed():
    return {name for name, _ in CALLS}


async def measure(bench):
    async with bench.http.ws_connect("/ws", max_msg_size=0) as socket:
        for name, arguments in CALLS:
            call = Call(name, json.loads(bench.filled(json.dumps(arguments))))
            with bench.trying(name):
                bench.costs[f"tool {name}"].append(await _cost(bench, socket, call))


async def _cost(bench, socket, call):
    marks = []

    def reply(request):
        if not request.tool_names:
            return REPLY
        marks.append(Cost(bench.used(), time.perf_counter()))
        return Say(calls=[call]) if len(marks) == 1 else REPLY

    await bench.settled()
    with patch.object(bench.model, "default", reply):
        frames = await ask(socket, "chat", text="Go on.", session_id=f"tools-{bench.round}")
    results = [frame for frame in frames if frame["type"] == "tool_result"]
    assert results, frames
    assert not any(each.get("is_error") for each in results), results
    return Cost(marks[-1].processor - marks[0].processor, marks[-1].elapsed - marks[0].elapsed)
