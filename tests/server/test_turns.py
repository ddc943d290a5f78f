import asyncio
import base64

import pytest

from limpet.server.client import Client
from limpet.server.limits import MAX_BACKLOG_BYTES
from tests.fakes.scripted import call
from tests.fakes.service import serving


def text_of(frames):
    return "".join(frame["text"] for frame in frames if frame["type"] == "chunk").strip()


def types(frames):
    return [frame["type"] for frame in frames]


@pytest.fixture
def outside_file(tmp_path):
    (tmp_path / "outside.txt").write_text("Contents.")
    return call("read_file", path=str(tmp_path / "outside.txt"))


async def test_a_turn_gives_the_public_events(client, model):
    model.says(call("get_time"), ["It is ", "late."])
    await client.send("chat", text="Tell me something")
    done = await client.until("done")
    assert types(client.heard) == [
        "config_status",
        "session",
        "tool_call",
        "tool_result",
        "chunk",
        "chunk",
        "done",
    ]
    assert (done["text"], done["output_tokens"]) == ("It is late.", 20)


@pytest.mark.parametrize(
    "junk", ["{", "[]", '{"type": "nonsense"}', '{"type": "chat", "text": 5}', "[" * 100_000]
)
async def test_a_bad_message_gets_an_error_and_the_socket_lives(client, junk):
    await client.connection.send_str(junk)
    assert (await client.until("error"))["kind"] == "usage"
    assert (await client.ask("ping"))["type"] == "pong"


async def test_a_message_that_is_not_utf8_is_the_clients_mistake(client):
    await client.connection.send_bytes('{"type": "chat", "text": "Olá"}'.encode("latin-1"))
    assert (await client.until("error"))["kind"] == "usage"


async def test_a_reload_mid_reply_loses_nothing_and_two_tabs_agree(service, client, model):
    gate = asyncio.Event()
    model.says("Earlier.", ["One ", "two ", gate, "three."])
    await client.ask("chat", text="First", session_id="s")
    await client.send("chat", text="Count", session_id="s")
    await client.until("chunk")
    await client.connection.close()

    tabs = [await service.socket(watch=True) for _ in range(2)]
    pages = [await tab.ask("open_session", session_id="s") for tab in tabs]
    gate.set()
    for tab, page in zip(tabs, pages, strict=True):
        await tab.until("done")
        assert page["running"]
        assert text_of(page["events"] + tab.heard) == "Earlier.\n\nOne two three."
        assert [each["text"] for each in page["events"] if each["type"] == "user_message"] == [
            "First",
            "Count",
        ]


async def test_a_message_sent_again_is_said_once(client, model):
    for _ in range(2):
        await client.ask("chat", text="Hello", message_id="m1")
    assert len(model.requests) == 1


async def test_steer_and_cancel(client, model):
    model.says(["Thinking", asyncio.Event()])
    await client.send("chat", text="Go", session_id="s")
    await client.until("chunk")
    assert (await client.ask("steer", session_id="s", text="Faster"))["taken"]
    await client.send("cancel", session_id="s")
    assert (await client.until("error"))["kind"] == "cancelled"
    page = await client.ask("open_session", session_id="s")
    assert types(page["events"]) == ["user_message", "chunk", "error", "user_message", "error"]


async def test_any_tab_can_answer_a_question_once(service, client, model, outside_file):
    model.says(outside_file)
    await client.send("chat", text="Go")
    question = await client.until("approval")
    other = await service.socket()
    assert (await other.ask("list_sessions"))["items"][0]["waiting"]
    assert (await other.ask("approve", id=question["id"], answer="once"))["type"] == "ok"
    assert (await other.ask("approve", id=question["id"], answer="no"))["type"] == "error"
    assert "Contents." in (await client.until("tool_result"))["result"]


async def test_a_question_survives_a_restart_of_the_service(model, outside_file):
    model.says(outside_file)
    async with serving() as service:
        await (client := await service.socket()).send("chat", text="Go", session_id="s")
        await client.until("approval")
    async with serving() as service:
        client = await service.socket()
        assert (await client.ask("open_session", session_id="s"))["paused"]
        await client.send("resume", session_id="s")
        await client.send("approve", id=(await client.until("approval"))["id"], answer="once")
        await client.until("done")
    assert "Contents." in model.last


async def test_unattended_turns_are_refused_instead_of_asked(client, model, outside_file):
    model.says(outside_file)
    await client.ask("chat", text="Go", attended=False)
    assert "Refused" in model.last


async def test_attachments_reach_the_model(client, model):
    data = base64.b64encode(b"Milk and eggs").decode()
    await client.ask("chat", session_id="s", attachments=[{"name": "list.txt", "data": data}])
    assert "Milk and eggs" in model.last
    assert (await client.ask("open_session", session_id="s"))["events"][0]["attachments"] == ["list.txt"]


async def test_a_long_chat_comes_in_pages_of_whole_turns(client, model, configure):
    configure(context={"history_budget": 800, "auto_extract": False})
    for number in range(40):
        model.says(*([call("get_time")] * (number % 2)), f"Reply {number}")
        await client.ask("chat", text=f"Message {number}", session_id="s")
    events, page = [], {"before": None}
    while not events or page["before"]:
        page = await client.ask("open_session", session_id="s", before=page["before"])
        assert page["events"][0]["type"] == "user_message"
        events[:0] = page["events"]
    ends = [each for each in events if each["type"] == "done"]
    live = [each for each in client.heard if each["type"] == "done"]
    assert [(each["text"], each["input_tokens"]) for each in ends] == [
        (each["text"], each["input_tokens"]) for each in live
    ]
    assert types(events).count("compaction") == types(client.heard).count("compaction") > 0


async def test_many_chats_stream_at_once_in_order(client, model):
    gate = asyncio.Event()
    model.default = lambda request: [gate, *(f"{request.messages[-1].text}.{n} " for n in range(5))]
    for number in range(30):
        await client.send("chat", text=f"m{number}", session_id=str(number))
    while len(model.requests) < 30:
        await asyncio.sleep(0.01)
    gate.set()
    for _ in range(30):
        await client.until("done")
    for number in range(30):
        own = [frame for frame in client.heard if frame.get("session_id") == str(number)]
        assert text_of(own).split() == [f"m{number}.{n}" for n in range(5)]


async def test_a_client_that_never_reads_is_dropped_and_holds_up_nobody(service, client, model):
    stalled = Client("app")
    stalled.send({"unread": "x" * MAX_BACKLOG_BYTES})
    service.server.service.hub.look_at(stalled, "s")
    model.says(["x" * 1000] * 30)
    await client.send("chat", text="Go", session_id="s")
    assert len((await client.until("done"))["text"]) == 30_000
    assert stalled.closed


async def test_deleting_a_chat_stops_its_turn(client, model):
    model.says(["Hm", asyncio.Event()])
    await client.send("chat", text="About walruses", session_id="s")
    await client.until("chunk")
    assert (await client.ask("list_sessions", query="walrus"))["items"]
    assert (await client.ask("delete_session", session_id="s"))["type"] == "ok"
    assert not (await client.ask("list_sessions"))["items"]


async def test_a_pipeline_shows_each_step(client, model):
    model.says("Findings.", "Article.")
    await client.send("pipeline", text="Tides", agents=["research", "writer"])
    assert (await client.until("done"))["text"] == "Article."
    steps = [(each["agent"], each["output"]) for each in client.heard if each["type"] == "pipeline_step"]
    assert steps == [("research", "Findings."), ("writer", "Article.")]


async def test_a_message_with_an_unreadable_attachment_is_handed_back(client, model):
    await client.send("chat", text="Look", attachments=[{"name": "a.bin", "data": "AAAAAP8A"}])
    assert (await client.until("error"))["kind"] == "usage"


async def test_words_typed_while_a_question_is_open_refuse_it_and_steer(client, model, outside_file):
    model.says(outside_file)
    await client.send("chat", text="Go", session_id="s")
    await client.until("approval")
    await client.send("steer", session_id="s", text="Not there, please")
    await client.until("done")
    assert "Not there, please" in model.last
    assert "Declined" in model.results[-1].text
