"""One chat in a chat app and in the app at once."""

import pytest

from limpet.notifications import Outbox
from limpet.vault.passphrase import HIDDEN, Passphrase
from tests.channels.frame import ask, at_rest
from tests.fakes.chat_apps.base import until
from tests.fakes.scripted import call


@pytest.fixture
async def asked(service, telegram, model, tmp_path):
    """A question that is open in the chat app, the app that has opened its chat, and the question there."""
    model.says(call("write_file", path=str(tmp_path / "note.txt"), content="High at noon."), "Over.")
    question = await ask(telegram, "Write it")
    [chat], app = service.assistant.parts.sessions.recent(1), await service.socket(watch=True)
    assert (await app.ask("open_session", session_id=chat.id))["paused"]
    await app.send("resume", session_id=chat.id)
    return question, app, await app.until("approval")


async def test_a_chat_apps_question_can_be_answered_in_the_app(asked, telegram, tmp_path):
    question, app, approval = asked
    await app.send("approve", id=approval["id"], answer="once")
    assert (await app.until("done"))["text"] == "Over."
    assert (tmp_path / "note.txt").exists()
    await until(lambda: "Over." in telegram.texts)
    await telegram.press(question.buttons["No"])
    await until(lambda: "no longer open" in telegram.texts[-1])


async def test_the_first_answer_counts(asked, telegram, tmp_path):
    question, app, approval = asked
    await telegram.press(question.buttons["No"])
    await app.until("done")
    assert "answered already" in (await app.ask("approve", id=approval["id"], answer="once"))["message"]
    assert not (tmp_path / "note.txt").exists()


async def test_stopping_in_the_chat_app_ends_the_turn_in_the_app(asked, telegram):
    _, app, _ = asked
    await telegram.say("/stop")
    assert (await app.until("error"))["kind"] == "cancelled"


async def test_stopping_in_the_app_ends_the_turn_in_the_chat_app(asked, service, telegram, tmp_path):
    _, app, approval = asked
    await app.ask("cancel", session_id=approval["session_id"])
    await at_rest(service)
    assert (await ask(telegram, "Hello")).text == "Over."
    assert not (tmp_path / "note.txt").exists()


async def test_a_command_of_the_terminal_is_not_left_to_the_model(service, telegram, model):
    assert "not a command here" in (await ask(telegram, "/forget 3fa9")).text
    assert model.requests == []
    assert (await ask(telegram, "/etc/hosts is what?")).text == "Noted."


async def test_the_passphrase_is_hidden_in_a_chat_app_as_in_the_app(service, telegram, model, paths):
    Passphrase(paths).set("barnacle goose")
    await ask(telegram, "Is it still Barnacle Goose today?")
    assert f"Is it still {HIDDEN} today?" in model.last


async def test_what_came_of_a_chats_job_stands_in_that_chat(service):
    chat, app = service.assistant.session("one"), await service.socket()
    await chat.send("Look into kelp")
    Outbox(service.home.database).post("The research is saved.", chat="one")
    Outbox(service.home.database).post("Another chat's.", chat="two")
    await chat.send("Thanks")
    events = (await app.ask("open_session", session_id="one"))["events"]
    shown = [
        each.get("message") or each["text"] for each in events if each["type"] in ("user_message", "notice")
    ]
    assert shown == ["Look into kelp", "The research is saved.", "Thanks"]
