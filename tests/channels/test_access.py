import pytest

from limpet.channels import pairing
from limpet.channels.pairing import Pairing
from limpet.core.model import ModelError
from limpet.errors import UsageError
from limpet.notifications import Outbox
from tests.channels.frame import ask, at_rest, everything_stored
from tests.fakes.chat_apps.base import until
from tests.fakes.scripted import call


@pytest.mark.reported("access")
async def test_a_stranger_gets_one_code_no_model_call_and_is_not_stored(service, telegram, model, paths):
    offer = await ask(telegram, "a stranger's words", sender=telegram.stranger)
    await telegram.say("let me in", sender=telegram.stranger)
    await ask(telegram, "/help")
    [request] = Pairing(service.home).requests()
    assert offer.text.endswith(f"limpet channels approve {request.code}")
    assert [each.to for each in telegram.sent] == [telegram.stranger, telegram.owner]
    assert model.requests == []
    assert b"stranger's words" not in everything_stored(paths)


async def test_a_crowd_of_strangers_gets_silence(service, telegram, monkeypatch):
    monkeypatch.setattr(pairing, "MAX_REQUESTS", 2)
    for number in range(5):
        await telegram.say("hi", sender=str(7000 + number))
    await telegram.say("/help")
    await until(lambda: len(telegram.sent) == 3)
    assert {each.to for each in telegram.sent} == {"7000", "7001", telegram.owner}


async def test_a_code_pairs_once_and_revoking_holds_at_once(service, telegram, model):
    code = (await ask(telegram, "hi", sender=telegram.stranger)).text.split()[-1]
    Pairing(service.home).approve(f" {code.lower()} ")
    await until(lambda: telegram.texts[-1].startswith("Paired"))
    assert (await ask(telegram, "hi", sender=telegram.stranger)).text == "Noted."
    with pytest.raises(UsageError, match="No request"):
        Pairing(service.home).approve(code)
    Pairing(service.home).revoke("telegram", telegram.stranger)
    assert "approve" in (await ask(telegram, "hi", sender=telegram.stranger)).text
    assert len(model.requests) == 1


async def test_a_reminder_does_not_follow_an_account_that_was_unpaired(service, telegram):
    await ask(telegram, "Hello")
    await at_rest(service)
    [chat] = service.assistant.parts.sessions.recent()
    Pairing(service.home).revoke("telegram", telegram.owner)
    outbox = Outbox(service.home.database)
    outbox.post("A private reminder", chat=chat.id)
    await until(lambda: outbox.recent()[0].priority == "low")
    assert telegram.texts == ["Noted."]


async def test_an_old_code_is_worthless(service, telegram, monkeypatch):
    code = (await ask(telegram, "hi", sender=telegram.stranger)).text.split()[-1]
    monkeypatch.setattr(pairing, "CODE_SECONDS", 0)
    with pytest.raises(UsageError, match="lasts an hour"):
        Pairing(service.home).approve(code)


async def test_a_group_must_be_paired_even_if_the_owner_speaks_in_it(service, telegram, model):
    assert "this group" in (await ask(telegram, "hi", group="-77", mention=True)).text
    assert model.requests == []


async def test_a_group_is_answered_only_when_it_mentions_the_bot(service, telegram, model, paths):
    await telegram.say("idle gossip", sender=telegram.stranger, group=telegram.group)
    reply = await ask(telegram, "tides?", sender=telegram.stranger, group=telegram.group, mention=True)
    [message] = model.requests[0].messages
    assert (reply.to, message.text, message.label.outside) == (telegram.group, "Sam: tides?", True)
    assert b"idle gossip" not in everything_stored(paths)


async def test_a_group_gets_no_private_memory_files_usage_or_errors(
    service, telegram, model, paths, configure
):
    configure(user={"name": "Robin Shore"})
    await service.assistant.remember("The safe's code is 4711")
    paths.workspace.mkdir(exist_ok=True)
    (diary := paths.workspace / "diary.txt").write_text("4711")
    tries = [
        call("recall", query="safe code"),
        *(call(name, path=str(diary)) for name in ("read_file", "send_file")),
    ]
    model.says(tries, "No idea.", ModelError("$4.90 spent"))
    here = {"group": telegram.group, "mention": True}
    assert (await ask(telegram, "What is the safe's code?", **here)).text == "No idea."
    assert "4711" not in model.last
    assert "Robin Shore" not in model.last
    assert [each.is_error for each in model.results] == [False, True, True]
    assert "$" not in (await ask(telegram, "/usage", **here)).text
    assert "$" not in (await ask(telegram, "again", **here)).text


async def test_a_group_stops_at_its_own_cap_and_the_owner_goes_on(service, telegram, model, configure):
    configure(budget={"daily_tokens": 1_000_000, "groups_daily_usd": 0})
    assert "today's allowance" in (await ask(telegram, "Hello", group=telegram.group, mention=True)).text
    assert not model.requests
    await ask(telegram, "Hello")
    assert len(model.requests) == 1
