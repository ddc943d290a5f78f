import asyncio
import time

import pytest
from msgspec.structs import replace

from limpet.channels.answering import Answerer
from limpet.channels.platforms.telegram import Telegram
from limpet.core.messages import OUTSIDE, PLAIN, PRIVATE
from limpet.core.model import ModelError
from limpet.files.labels import FileLabels
from limpet.notifications import Outbox
from tests.channels.conformance import PNG
from tests.channels.frame import ask, at_rest, everything_stored, running
from tests.fakes.chat_apps.base import until
from tests.fakes.scripted import call


@pytest.mark.reported("restart")
async def test_a_message_is_answered_once_though_it_comes_twice_and_three_sends_fail(
    service, telegram, model
):
    model.says("**High** at noon.")
    telegram.failing += ["down"] * 3
    await telegram.say("Tides?")
    await telegram.repeat()
    await until(lambda: telegram.sent)
    await telegram.repeat()
    await ask(telegram, "/help")
    assert telegram.texts[0] == "High at noon."
    assert (len(telegram.sent), len(model.requests)) == (2, 1)
    assert model.requests[0].messages[-1].label == PLAIN


@pytest.mark.reported("chat app")
async def test_refused_markup_goes_again_as_plain_text(service, telegram, model):
    model.says("**1 < 2**")
    telegram.failing.append("markup")
    sent = await ask(telegram, "Hello")
    assert (sent.text, sent.formatted) == ("1 < 2", False)


@pytest.mark.filterwarnings("ignore:.*`retry_after`")
async def test_pieces_keep_the_platforms_pace_and_wait_when_told_to(service, telegram, model, monkeypatch):
    monkeypatch.setattr(Telegram, "limits", replace(Telegram.limits, pause=0.2))
    model.says("\n\n".join(letter * 4000 for letter in "abc"))
    telegram.failing += [None, "busy", None, "down"]
    await ask(telegram, "Hello")
    began = time.monotonic()
    await until(lambda: len(telegram.sent) == 3)
    assert time.monotonic() - began > 1.4
    assert [text[0] for text in telegram.texts] == ["a", "b", "c"]


async def test_typing_shows_and_a_second_message_steers_the_turn(service, telegram, model):
    model.says([gate := asyncio.Event(), "Noon."], "And at midnight.")
    await telegram.say("High tide?")
    await until(lambda: telegram.typing and model.requests)
    await telegram.say("And the next?")
    await until(lambda: service.home.database.value("SELECT 1 FROM inbox"))
    gate.set()
    await at_rest(service)
    assert telegram.texts == ["Noon.", "And at midnight."]


async def test_a_turn_cut_off_by_a_restart_is_finished_after_it(telegram, model):
    model.says(["The safe dose is 1", asyncio.Event()], "The safe dose is 10.")
    async with running():
        await telegram.say("Dose?")
        await until(lambda: model.requests)
    async with running() as service:
        await until(lambda: telegram.sent)
        await at_rest(service)
    assert telegram.texts == ["The safe dose is 10."]


async def test_a_newer_message_does_not_bury_the_one_that_a_restart_cut_off(telegram, model):
    model.says(asyncio.Event(), "Both.")
    async with running():
        await telegram.say("One")
        await until(lambda: model.requests)
        await telegram.say("Two")
        await until(lambda: not telegram.updates)
    async with running():
        await until(lambda: telegram.sent)
    assert model.requests[-1].messages[0].text == "One"
    assert "Answer that too" in model.requests[-1].messages[-1].model_text


@pytest.mark.reported("restart")
async def test_a_finished_reply_outlives_a_crash_and_a_newer_message(telegram, model, monkeypatch):
    model.says("First.", "Second.")
    with monkeypatch.context() as crash:
        crash.setattr(Answerer, "_finish", lambda *_: [asyncio.current_task().cancel(), 1 / 0])
        async with running() as service:
            await telegram.say("One")
            await until(lambda: service.home.database.value("SELECT count(*) FROM messages") == 2)
    await telegram.say("Two")
    async with running() as service:
        await until(lambda: len(telegram.sent) == 2)
        await at_rest(service)
    assert (telegram.texts, len(model.requests)) == (["First.", "Second."], 2)


async def test_what_is_said_to_the_same_chat_in_the_app_is_not_passed_on(service, telegram, model):
    model.says("One.", "In the app.", "Two.")
    await ask(telegram, "Hello")
    await at_rest(service)
    [chat] = service.assistant.parts.sessions.recent()
    await service.assistant.session(chat.id).send("Hello again")
    await ask(telegram, "And here")
    assert telegram.texts == ["One.", "Two."]


async def test_a_failure_is_told_once_and_the_chat_goes_on(service, telegram, model):
    model.says(ModelError("The key was refused."), "Back.")
    assert "key was refused" in (await ask(telegram, "Hello")).text
    assert (await ask(telegram, "Again")).text == "Back."


async def test_commands_call_no_model(service, telegram, model):
    model.says("Hello.", asyncio.Event())
    await ask(telegram, "My boat is green")
    assert "Daily cap: $5.00" in (await ask(telegram, "/usage")).text
    await telegram.say("Think hard")
    await until(lambda: len(model.requests) == 2)
    assert (await ask(telegram, "/stop")).text == "Stopped."
    assert "nothing to stop" in (await ask(telegram, "!STOP")).text
    assert "new chat" in (await ask(telegram, "/new")).text
    assert "found none" in (await ask(telegram, "", location={"latitude": 1, "longitude": 2})).text
    assert len(model.requests) == 2
    await ask(telegram, "/etc/hosts is what?")
    assert [each.text for each in model.requests[-1].messages] == ["/etc/hosts is what?"]


@pytest.mark.reported("reminder")
async def test_a_reminder_returns_to_the_chat_that_asked_even_after_new(service, telegram, model):
    await ask(telegram, "remind me in 1 second to stir the tea")
    await telegram.say("/new")
    await until(lambda: "Reminder: stir the tea" in telegram.texts)
    assert model.requests == []


async def test_a_turn_takes_no_reminder_that_is_on_its_way_to_another_chat(service, telegram):
    outbox = Outbox(service.home.database)
    outbox.post("For the next turn", priority="low")
    outbox.post("For another chat", chat="elsewhere")
    await ask(telegram, "Hello")
    await until(lambda: "Noted." in telegram.texts)
    assert telegram.texts.count("For the next turn") == 1
    assert outbox.recent()[0].courier != "next turn"


async def test_news_goes_to_the_owner_and_never_to_a_group(service, telegram):
    await ask(telegram, "Hello")
    await ask(telegram, "Hello", group=telegram.group, mention=True)
    Outbox(service.home.database).post("The site is down.", label=PRIVATE)
    await until(lambda: len(telegram.sent) == 3)
    assert (telegram.sent[-1].to, telegram.sent[-1].text) == (telegram.owner, "The site is down.")


async def test_pictures_and_documents_reach_the_model_as_outside_text(service, telegram, model):
    await ask(telegram, "What is this?", file=("", PNG))
    assert [each.data for each in model.requests[-1].messages[-1].images] == [PNG]
    await ask(telegram, "", file=("tides.txt", b"High at noon"))
    assert "High at noon" in model.last
    assert model.requests[-1].messages[-1].label == OUTSIDE | PRIVATE


async def test_a_file_that_cannot_be_read_is_kept_in_the_workspace(service, telegram, model, paths):
    await ask(telegram, "Unpack it", file=("../../a b.zip", b"PK\x03\x04\0\0\0"))
    [kept] = paths.workspace.iterdir()
    assert kept.read_bytes().startswith(b"PK")
    assert FileLabels(service.home.database).is_marked(kept)
    assert str(kept) in model.requests[-1].messages[-1].model_text


async def test_a_file_that_is_too_large_does_not_lose_its_caption(service, telegram, model):
    await ask(telegram, "My film", file=("film.mp4", bytes(20_000_001)))
    assert "over 20 MB" in model.last
    assert "My film" in model.last


async def test_a_workspace_file_is_sent_and_limpets_own_are_not(service, telegram, model, paths):
    paths.workspace.mkdir(exist_ok=True)
    (paths.workspace / "chart.png").write_bytes(PNG)
    model.says([call("send_file", path="chart.png"), call("send_file", path=str(paths.settings))], "Here.")
    await ask(telegram, "Send the chart")
    await at_rest(service)
    assert [each.file for each in telegram.sent] == [("chart.png", PNG), None]
    assert "Denied" in model.results[1].text
    assert list((paths.data / "outgoing").iterdir()) == []
    assert "send_file" in [tool.name for tool in model.requests[0].tools]


async def test_a_file_beyond_the_platforms_limit_is_named(service, telegram, model, paths, monkeypatch):
    monkeypatch.setattr(Telegram, "limits", replace(Telegram.limits, upload_bytes=0))
    paths.workspace.mkdir(exist_ok=True)
    (paths.workspace / "chart.png").write_bytes(PNG)
    model.says(call("send_file", path="chart.png"))
    assert "could not send chart.png" in (await ask(telegram, "Send the chart")).text


async def test_the_token_is_struck_from_what_is_stored(service, telegram, model, paths):
    token = telegram.credentials["token"]
    await ask(telegram, f"My token is {token}")
    assert token not in model.last
    assert everything_stored(paths).count(token.encode()) == 1  # The settings file.


async def test_files_beyond_the_limit_are_named_and_not_dropped_unseen(service, telegram, model, monkeypatch):
    monkeypatch.setattr("limpet.channels.reading.MAX_ATTACHMENTS", 0)
    await ask(telegram, "Read this", file=("tides.txt", b"High at noon"))
    assert "not read: tides.txt" in model.last
