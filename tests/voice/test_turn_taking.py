import asyncio

import pytest

from limpet import tool
from limpet.core.events import Failed
from limpet.errors import LimpetError
from limpet.notifications import Outbox
from limpet.voice.events import Level, Notified, StateChanged, Transcript
from tests.fakes.scripted import call

STORY = (
    "Once upon a time. There lived a crab who walked very slowly along the whole shore. It never got home."
)


def asked(model):
    return [request.messages[-1].text for request in model.requests]


def finals(room):
    return [event.text for event in room.events if isinstance(event, Transcript) and event.final]


async def test_nothing_is_read_shown_or_stored_before_the_wake_phrase(enter, configure):
    configure(voice={"recogniser": "deepgram"})
    room = await enter(wake=True)
    await room.hears("my bank code is secret.")
    await room.wait(3)
    assert room.events == [StateChanged("loading"), StateChanged("waiting")]
    assert not any(engine.heard for engine in room.engines.values())
    assert room.assistant.parts.sessions.recent() == []


async def test_a_command_follows_in_one_breath_and_a_follow_up_needs_no_phrase(enter, model):
    model.says("Noon.", "Friday.")
    room = await enter(wake=True)
    await room.hears("Hey Limpet, what time is it?")
    await room.says("Noon.")
    await room.hears("Which day?")
    await room.says("Friday.")
    await room.wait(9)
    await room.hears("Not meant for it.")
    await room.wait(2)
    assert asked(model) == ["what time is it?", "Which day?"]
    assert room.session.state == "waiting"
    assert any(isinstance(event, Level) for event in room.events)


async def test_the_phrase_alone_opens_the_window(enter, model):
    room = await enter(wake=True)
    await room.hears("Hey Limpet,")
    await room.wait(3)
    await room.hears("Hello.")
    await room.says("Noted.")
    assert asked(model) == ["Hello."]


@pytest.mark.parametrize("start", ["Remind me to", "Remind me to.", "Well,", "Please call.", "Call my..."])
async def test_a_pause_mid_sentence_does_not_end_the_turn(enter, model, start):
    room = await enter()
    await room.hears(start)
    await room.wait(1.2)
    await room.hears("dentist tomorrow.")
    await room.says("Noted.")
    assert asked(model) == [f"{start} dentist tomorrow."]


async def test_no_tool_runs_on_half_a_request(enter, model):
    lit = []

    @tool(effect="none")
    def light(where: str):
        lit.append(where)

    model.says(call("light", where="everywhere"), call("light", where="hall"), "Lit.")
    room = await enter(tools=[light])
    await room.hears("Lights on.")
    await room.wait(0.5)
    await room.until(lambda: model.requests, frozen=True)
    await asyncio.sleep(0.2)
    await room.hears("Only in the hall.")
    await room.says("Lit.")
    assert lit == ["hall"]
    assert asked(model)[1] == "Lights on. Only in the hall."
    assert "had only paused" in model.last


async def test_words_after_a_long_pause_join_a_request_that_is_still_being_thought_about(enter, model):
    model.says([asyncio.Event(), "Where?"], "Booked.")
    room = await enter()
    await room.hears("Reserve a table.")
    await room.wait(2)
    await room.until(lambda: model.requests, frozen=True)
    await room.hears("For six.")
    await room.says("Booked.")
    assert asked(model)[1] == "Reserve a table. For six."


async def test_a_short_end_of_a_sentence_is_not_taken_for_an_echo(enter, model):
    model.says(STORY, "Booked.")
    room = await enter()
    await room.hears("Reserve it.")
    await room.wait(0.4)
    await room.until(lambda: room.unplayed, frozen=True)
    await room.wait(0.1)
    await room.hears("Tonight.")
    await room.says("Booked.")
    assert asked(model)[1] == "Reserve it. Tonight."


async def test_push_to_talk_outlasts_any_pause_and_needs_no_phrase(enter, model):
    room = await enter(wake=True)
    room.session.press()
    await room.hears("One.")
    await room.wait(4)
    await room.hears("Two and")
    room.session.release()
    await room.says("Noted.")
    assert asked(model) == ["One. Two and"]


async def test_the_first_clause_plays_while_the_rest_is_written(enter, model):
    model.says(["Of course, I", asyncio.Event(), " can."])
    room = await enter()
    await room.hears("Can you help?")
    await room.until(lambda: "course," in room.played)
    assert room.said == ["Of course,"]


async def test_talking_over_it_stops_it_and_the_model_learns_how_much_was_heard(enter, model):
    model.says(STORY, "Fine.")
    room = await enter()
    await room.hears("A story.")
    await room.until(lambda: "who" in room.played)
    await room.step("Make")
    await room.step("Make")
    assert not room.unplayed
    await room.hears("Make it shorter.")
    await room.says("Fine.")
    assert 'this much of it: \\"Once upon a time. There lived a crab\\"' in model.last
    assert "shore." not in room.played


async def test_a_cough_only_pauses_it(enter, model):
    model.says(STORY)
    room = await enter()
    await room.hears("A story.")
    await room.until(lambda: "who" in room.played)
    await room.hears("(cough)")
    await room.says("home.")
    assert "shore." in room.played
    assert len(model.requests) == 1


async def test_a_clatter_pauses_it_at_once_but_a_run_of_them_does_not_make_it_stutter(enter, model):
    model.says(STORY)
    room = await enter()
    room.hiss = 1e-5
    await room.hears("A story.")
    room.hiss = 1e-6
    await room.until(lambda: "who" in room.played)
    paused = []
    for _ in range(2):
        room.hiss = 4e-6
        await room.step()
        paused.append(not room.unplayed)
        room.hiss = 1e-6
        await room.wait(1.6)
    await room.says("home.")
    assert paused == [True, False]
    assert len(model.requests) == 1


async def test_stop_costs_no_model_call(enter, model):
    model.says(STORY)
    room = await enter()
    await room.hears("A story.")
    await room.until(lambda: "who" in room.played)
    await room.hears("Stop.")
    await room.wait(5)
    assert "shore." not in room.played
    assert len(model.requests) == 1


@pytest.mark.parametrize("claims_to_cancel", [False, True])
async def test_it_never_answers_itself(enter, model, claims_to_cancel):
    model.says(STORY)
    room = await enter(cancels_echo=claims_to_cancel)
    room.echoing = True
    await room.hears("A story.")
    await room.says("home.")
    await room.wait(3)
    assert finals(room) == ["A story."]
    assert "home." in room.played
    assert bool(room.problems) == claims_to_cancel


async def test_it_hears_nothing_while_it_gives_way_to_a_browser(enter):
    browsers = ["one"]
    room = await enter(gives_way=lambda: bool(browsers))
    await room.hears("For the browser.")
    await room.wait(2)
    browsers.clear()
    await room.hears("For the room.")
    await room.says("Noted.")
    assert finals(room) == ["For the room."]


async def test_without_cancellation_it_is_deaf_until_800_ms_after_it_speaks(enter):
    room = await enter(cancels_echo=False)
    await room.hears("Hello.")
    await room.says("Noted.")
    await room.hears("Early.")
    await room.wait(0.2)
    await room.hears("Late.")
    await room.wait(2)
    assert finals(room) == ["Hello.", "Late."]


async def test_an_urgent_notification_waits_for_a_pause_and_is_said_once(enter, model):
    model.says(STORY)
    room = await enter()
    await room.hears("A story.")
    outbox = Outbox(room.assistant.home.database)
    outbox.post("The **server** is down.", priority="urgent")
    outbox.post("The post has come.")
    await room.says("The server is down.")
    await room.wait(5)
    assert room.said[-2:] == ["It never got home.", "The server is down."]
    assert Notified("The **server** is down.") in room.events


async def test_a_dropped_cloud_falls_back_to_the_local_engines(enter, model, configure):
    configure(voice={"recogniser": "deepgram", "synthesiser": "cartesia"})
    room = await enter()
    room.engines["deepgram"].error = LimpetError("Deepgram is gone.")
    room.engines["cartesia"].error = LimpetError("Cartesia is gone.")
    await room.hears("Still there?")
    await room.says("Noted.")
    assert asked(model) == ["Still there?"]
    assert room.engines["piper"].said[-1] == "Noted."
    assert room.problems == ["Deepgram is gone.", "Cartesia is gone."]


async def test_a_failed_turn_is_told_and_the_next_one_works(enter, model):
    model.says(LimpetError("The model is away. Try later."))
    room = await enter()
    await room.hears("Hello.")
    await room.says("The model is away")
    await room.hears("Again.")
    await room.says("Noted.")
    assert room.problems == ["The model is away. Try later."]


async def test_an_outage_is_told_without_its_address(enter, model, monkeypatch):
    room = await enter()

    async def stream(*_, **__):
        yield Failed("Can't reach http://127.0.0.1:1/v1. Check the address.", "outage")

    monkeypatch.setattr(room.session.chat, "stream", stream)
    await room.hears("Hello.")
    await room.says("The model is not answering.")
    assert "127.0.0.1" in room.problems[0]
