import asyncio
from itertools import count, cycle, pairwise

import pytest

from limpet import Assistant, BudgetError, LimpetError, tool
from limpet.core.dispatch import go_ahead
from limpet.core.events import Chunk, Done, Failed, Notice, SessionOpened, ToolCalled, ToolFinished
from limpet.core.messages import Message, Text, ToolCall, ToolOutput
from limpet.core.model import ModelError, Price, Usage
from limpet.core.origin import Origin
from limpet.settings.schema import AgentDefinition
from tests.fakes.scripted import call, collect, extends, of


async def test_a_turn_streams_runs_tools_in_order_and_ends_in_done(limpet, model, bench):
    model.says(["Two things.", call("echo", text="a"), call("echo", text="b")], ["All ", "done."])
    events = await collect(limpet.session().stream("Go"))
    kinds = [SessionOpened, Chunk, ToolCalled, ToolFinished, ToolCalled, ToolFinished, Chunk, Chunk, Done]
    assert list(map(type, events)) == kinds
    assert "".join(each.text for each in of(Chunk, events)) == "Two things.\n\nAll done."
    assert (bench.ran, events[-1].text, events[-1].output_tokens) == (["a", "b"], "All done.", 20)


@pytest.mark.reported("cache")
async def test_every_request_extends_the_last_across_restarts_and_new_memories(model, bench):
    model.says("One.", call("remember", text="I own a red kayak."), "Two.", ModelError("Down."), "Four.")
    for text in ("First", "Remember my kayak", "Third", "What colour is my kayak?"):
        async with bench.assistant() as limpet:
            await collect(limpet.session("same").stream(text))
            await limpet.remember(f"I was told about {text} at work.")
    assert len(model.requests) == 5
    assert all(extends(*pair) for pair in pairwise(model.requests))


async def test_what_was_said_reaches_the_model_in_a_new_chat(model):
    async with Assistant() as limpet:
        await limpet.chat("The spare key is under the blue flowerpot.")
    async with Assistant() as limpet:
        await limpet.chat("Where is the spare key?")
        assert "blue flowerpot" in model.last
        await limpet.chat("Tell me again where the spare key is.")
        assert model.last.count("blue flowerpot") == 1


async def test_duplicate_and_empty_ids_still_pair(limpet, model):
    calls = [call("echo", "same", text="a"), call("echo", "same", text="b"), call("echo", "", text="c")]
    model.says(calls, call("echo", "same", text="d"), call("echo", "odd|id", text="e"))
    await limpet.chat("Go")
    assert [output.text for output in model.results] == list("abcde")
    assert model.results[0].call_id == "same"


@pytest.mark.reported("pairing")
async def test_only_an_orphaned_result_is_left_out(limpet, model):
    chat = limpet.session()
    await chat.send("First")
    limpet.parts.sessions.history(chat.id).append(Message("tool", (ToolOutput("gone", "echo", "ORPHAN"),)))
    await chat.send("Second")
    assert [message.text for message in model.requests[-1].messages] == ["First", "Noted.", "Second"]


@pytest.mark.parametrize(
    ("made", "told"),
    [
        (call("echo", times="many"), "Bad arguments"),
        (call("echo", txet="a"), "unknown field `txet`"),
        (ToolCall("", "echo", unparsed='{"text": "a'), "cut short"),
        (call("ecko"), "Did you mean echo?"),
        (call("broken"), "broken failed: KeyError"),
        (call("call_tool", arguments={}), "call_tool"),
    ],
)
async def test_a_bad_call_gets_an_error_and_the_turn_goes_on(limpet, model, bench, made, told):
    model.says(made)
    assert await limpet.chat("Go") == "Noted."
    assert model.results[0].is_error
    assert told in model.results[0].text
    assert not bench.ran


async def test_a_tool_that_hangs_times_out(limpet, model, configure):
    configure(tools={"timeout": 0.05})
    model.says(call("slow"))
    await limpet.chat("Go")
    assert "unknown" in model.results[0].text


async def test_a_call_written_as_text_runs_unseen(limpet, model, bench):
    model.says(['{"name": "ec', 'ho", "arguments": {"text": "a",}}'], "Done.")
    events = await collect(limpet.session().stream("Go"))
    assert (bench.ran, of(Chunk, events)) == (["a"], [Chunk("Done.")])


async def test_a_long_result_is_capped_and_can_be_read_whole_in_pages(limpet, model):
    def read_on(request):
        text = request.messages[-1].parts[0].text
        return (
            call("call_tool", name="read_more", arguments=text[text.rfind("{") : -1])
            if "[Cut" in text
            else "Read."
        )

    model.says(call("echo", text="naïve 海 ", times=4000))
    model.default = read_on
    await limpet.chat("Go")
    assert len(model.results) > 2
    assert "".join(each.text.partition("\n[Cut")[0] for each in model.results) == "naïve 海 " * 4000


async def test_unlisted_tools_are_found_and_called_without_changing_the_prefix(model):
    many = [
        tool(name=f"gadget_{n}", description=f"Polish gadget number {n}.")(lambda: "shiny")
        for n in range(200)
    ]
    tide = tool(name="tide", description="The next high tide at a port.")(lambda port: f"14:05 at {port}")
    model.says(
        call("find_tools", query="high tides"), call("call_tool", name="tide", arguments={"port": "Faro"})
    )
    async with Assistant(tools=[*many, tide]) as limpet:
        await limpet.chat("Go")
    assert model.results[0].text.startswith("tide: The next high tide")
    assert model.results[1].text == "14:05 at Faro"
    assert extends(model.requests[0], model.requests[-1])
    assert "tide" not in [spec.name for spec in model.requests[0].tools]


async def test_a_tool_that_is_switched_off_is_neither_listed_nor_run(limpet, model, bench, configure):
    configure(tools={"disabled": ["ech*"]})
    model.says(call("echo", text="a"))
    await limpet.chat("Go")
    assert "echo" not in [spec.name for spec in model.requests[0].tools]
    assert not bench.ran


@pytest.mark.reported("loop")
@pytest.mark.parametrize(("texts", "calls"), [("a", 5), ("ab", 6), ("abc", 7), ("abcdefg", 15)])
async def test_repeats_and_cycles_are_stopped(limpet, model, bench, texts, calls):
    arguments = cycle(texts)
    model.default = lambda request: call("echo", text=next(arguments))
    with pytest.raises(LimpetError, match="kept repeating echo"):
        await limpet.chat("Go")
    assert len(bench.ran) == calls


async def test_progress_goes_on_until_the_round_limit(limpet, model, bench, configure):
    configure(agent={"max_tool_rounds": 12})
    numbers = count()
    model.default = lambda request: call("echo", text=str(next(numbers)))
    with pytest.raises(LimpetError, match="max_tool_rounds"):
        await limpet.chat("Go")
    assert len(bench.ran) == 12


@pytest.mark.reported("weak model")
@pytest.mark.parametrize("idle", ["Let me check that now.", ""])
async def test_a_promise_or_silence_gets_one_nudge(limpet, model, bench, idle):
    model.says(idle, call("echo", text="a"), "Checked.")
    assert await limpet.chat("Go") == "Checked."
    model.says(idle, idle)
    events = await collect(limpet.session().stream("Again"))
    assert "nothing ran" in of(Notice, events)[0].message if idle else "empty reply" in events[-1].message
    assert len(model.requests) == 5


@pytest.mark.parametrize(
    "reply", ["Let me know if that helps.", "I'll look into it when you ask.", "Shall I check?"]
)
async def test_an_ordinary_reply_gets_no_nudge(limpet, model, reply):
    model.says(reply)
    assert await limpet.chat("Go") == reply


@pytest.mark.reported("stream")
async def test_a_cut_stream_is_never_a_finished_answer(limpet, model):
    model.says(["The safe dose is 1", ModelError("The connection ended.", retryable=True)])
    chat = limpet.session()
    events = await collect(chat.stream("How much?"))
    assert not of(Done, events)
    assert "cut off" in events[-1].message
    await chat.send("Go on")
    assert "incomplete" in model.requests[-1].messages[1].model_text
    assert not [hit for hit in await limpet.search("safe dose") if "dose" in hit.memory.text]


async def test_a_reply_at_the_output_limit_is_marked(limpet, model):
    model.stop = "length"
    assert "incomplete" in of(Notice, await collect(limpet.session().stream("Go")))[0].message


@pytest.mark.reported("spend")
async def test_the_cap_stops_a_tool_loop_and_raising_it_goes_on(limpet, model, bench, configure):
    model.price, model.usage = Price(1, 1e6, 1, 1), Usage(1, 2)
    model.says(*(call("echo", text=str(n)) for n in range(4)))
    with pytest.raises(BudgetError, match=r"budget\.daily_usd"):
        await limpet.chat("Go")
    assert bench.ran == ["0", "1", "2"]
    configure(budget={"daily_usd": 50})
    await limpet.chat("go on")
    assert [each.text for each in model.results] == ["0", "1", "2", "3"]


async def test_a_message_typed_mid_turn_steers_it(limpet, model, bench):
    model.says([call("slow"), call("echo", text="unwanted")], "As you wish.")
    chat = limpet.session()
    turn = asyncio.create_task(chat.send("Go"))
    await bench.started.wait()
    assert chat.steer("Skip the rest.")
    bench.release.set()
    assert await turn == "As you wish."
    assert (bench.ran, model.requests[-1].messages[-1].text) == (["slow"], "Skip the rest.")
    assert not chat.steer("Too late.")


async def test_steering_during_the_last_reply_is_answered_too(limpet, model):
    gate, chat = asyncio.Event(), limpet.session()
    model.says(["Lisbon", gate], "Porto, then.")
    turn = asyncio.create_task(chat.send("Pick a city"))
    await model.asked.wait()
    chat.steer("In the north.")
    gate.set()
    assert await turn == "Porto, then."


async def test_cancel_in_a_tool_leaves_one_result_for_every_call(limpet, model, bench):
    model.says([call("slow"), call("echo", text="a")])
    chat = limpet.session()
    turn = asyncio.create_task(collect(chat.stream("Go")))
    await bench.started.wait()
    assert chat.cancel()
    assert (await turn)[-1] == Failed("Stopped.", "cancelled")
    await chat.send("Well?")
    assert ["unknown" in each.text for each in model.results] == [True, False]
    assert bench.ran == ["slow"]


@pytest.mark.parametrize("ticks", range(0, 24, 2))
async def test_cancel_at_any_point_keeps_the_words_and_the_chat(limpet, model, ticks):
    model.says(["Working.", call("echo", text="a"), call("echo", text="b")], ["Still", asyncio.Event()])
    chat = limpet.session()
    events = chat.stream("Precious words")
    await anext(events)
    for _ in range(ticks):
        await asyncio.sleep(0.0003)
    await events.aclose()
    model.steps.clear()
    assert await chat.send("Next") == "Noted."
    assert "Precious words" in model.last


async def test_turns_of_one_chat_run_in_order_even_from_two_assistants(limpet, model, paths):
    model.default = lambda request: f"Re {request.messages[-1].text}"
    async with Assistant() as other:
        sent = [(limpet, other)[n % 2].session("one").send(str(n)) for n in range(6)]
        assert await asyncio.gather(*sent) == [f"Re {n}" for n in range(6)]
    assert len(model.requests[-1].messages) == 11
    assert not list(paths.run.glob("chat-*"))


async def test_a_turn_that_waits_for_another_window_can_be_stopped(limpet, model):
    model.says(["Working", finish := asyncio.Event()])
    async with Assistant() as other:
        busy = other.session("one").stream("First")
        while not isinstance(await anext(busy), Chunk):
            pass
        waiting = limpet.session("one").stream("Second")
        while not isinstance(await anext(waiting), Notice):
            pass
        assert limpet.session("one").cancel()
        assert await collect(waiting) == [Failed("Stopped.", "cancelled")]
        finish.set()
        assert (await collect(busy))[-1].text == "Working"
    await limpet.session("one").send("Third")
    assert "Second" in model.last


async def test_an_oversized_message_is_kept_and_the_chat_goes_on(limpet, model, paths):
    model.window = 4096
    with pytest.raises(LimpetError, match="too long"):
        await limpet.chat("word " * 20_000)
    [kept] = paths.workspace.iterdir()
    assert kept.read_text() == "word " * 20_000
    assert await limpet.chat("What is in it?", attachments=[kept]) == "Noted."
    assert "read_more" in model.last


async def test_keys_never_reach_the_model_or_the_disk(limpet, model, monkeypatch, paths):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-sk-secret-")
    model.says(call("echo", text="sk-secret-", times=2))
    await limpet.chat("My key is sk-secret-sk-secret-, and this is no text: \udcff")
    assert "sk-secret-sk-secret-" not in model.last
    assert not any(b"sk-secret-sk-secret-" in file.read_bytes() for file in paths.data.glob("limpet.db*"))


async def test_a_posted_message_is_answered_once_however_often_the_chat_is_resumed(limpet, model):
    model.says(["Half", ModelError("Cut.")], "Whole.")
    chat = limpet.session()
    chat.post(Message("user", (Text("Go"),)))
    ends = [(await collect(chat.resume(None)))[-1] for _ in range(3)]
    assert [getattr(end, "text", None) for end in ends] == [None, "Whole.", "Whole."]
    assert len(model.requests) == 2


async def test_a_plain_command_needs_no_model_at_all(limpet, model, monkeypatch):
    monkeypatch.setattr(model, "profile", None)
    assert (await limpet.chat("What time is it?")).startswith("It's")


async def test_a_second_message_before_the_first_request_keeps_roles_alternating(limpet, model):
    chat = limpet.session()
    engine = limpet.parts.engine

    class Slow:
        compact, after_turn = engine.compact, engine.after_turn

        async def assemble(self, scene, message):
            if message.text == "Pick a city":
                chat.post(Message("user", (Text("In the north."),)))
            return message

    async with Assistant(context_engine=Slow()) as slow:
        assert await slow.session(chat.id).send("Pick a city") == "Noted."
        await slow.session(chat.id).send("Thanks")
    assert model.requests[0].messages[-1].text == "Pick a city\n\nIn the north."
    assert extends(*model.requests)


async def test_a_message_typed_during_a_plain_command_is_answered(limpet, model):
    chat = limpet.session()

    async def steer(tool):
        chat.steer("And the tide?")

    go_ahead.set(steer)
    assert (await chat.send("What time is it?")).endswith("\n\nNoted.")
    assert model.requests[0].messages[-1].text == "And the tide?"


async def test_an_attachment_is_capped_even_if_the_turn_fails_before_reading_it(limpet, model, monkeypatch):
    async def unreachable():
        raise ModelError("Cannot connect.", retryable=True)

    chat = limpet.session()
    with monkeypatch.context() as outage:
        outage.setattr(model, "profile", unreachable)
        with pytest.raises(LimpetError, match="connect"):
            await chat.send("Sum this up", attachments=[("log.txt", b"tide " * 200_000)])
    assert (await collect(chat.resume(None)))[-1].text == "Noted."
    assert "read_more" in model.requests[-1].messages[-1].model_text


async def test_deeply_nested_arguments_do_not_spoil_the_chat(limpet, model):
    nested = "[" * 900 + "]" * 900
    model.says(f'<tool_call>{{"name": "echo", "arguments": {{"text": {nested}}}}}</tool_call>')
    await limpet.chat("Go")
    model.says(call("page"))
    assert await limpet.chat("Search") == "Noted."
    assert [each.is_error for each in model.results] == [True, False]
    assert "[[[" not in str(model.requests[-1].messages[1].of(ToolCall)[0].arguments)


async def test_the_owners_chat_goes_on_after_its_specialist_is_deleted(limpet, model):
    limpet.parts.specialists.save(AgentDefinition(name="tides", description="Tides.", tools=("echo",)))
    await limpet.session("own", agent="tides").send("Hello")
    unasked = Origin(channel="job", workspace=limpet.home.paths.workspace, background=True)
    await limpet.session_as(unasked, "job", agent="tides").send("Hello")
    limpet.parts.specialists.delete("tides")

    events = await collect(limpet.session("own").stream("Still there?"))
    assert isinstance(events[-1], Done)
    assert "tides" in of(Notice, events)[0].message
    with pytest.raises(LimpetError, match="no agent named"):  # Nobody would see its tools widen.
        await limpet.session_as(unasked, "job").send("Again")
