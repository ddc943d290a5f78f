"""A full disk, a failing provider and a clock that is set, as someone in a chat app meets them."""

import asyncio
import errno
import time
from contextlib import ExitStack
from unittest.mock import patch

import pytest
from msgspec.structs import replace

from limpet.channels import channel
from limpet.channels.pairing import Pairing
from limpet.channels.platforms.telegram import Telegram
from limpet.channels.registry import chat_app
from limpet.core import caller
from limpet.core.events import Notice
from limpet.core.model import ModelError
from limpet.errors import DISK_FULL
from limpet.notifications import Outbox
from limpet.system import full_disk as waiting
from tests.channels.frame import ask, at_rest, running
from tests.fakes.chat_apps.base import until
from tests.fakes.chat_apps.dingtalk import FakeDingTalk
from tests.fakes.chat_apps.telegram import FakeTelegram
from tests.fakes.chat_apps.wecom import FakeWeCom
from tests.fakes.full_disk import full_disk
from tests.fakes.model_server import ModelServer, Say
from tests.fakes.model_server.faults import FAULTS

WAIT = f"{channel.WAITING} {DISK_FULL}"


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(waiting, "RETRY_SECONDS", 0.02)
    monkeypatch.setattr(channel, "RETRY_SECONDS", 0.02)


async def test_on_a_full_disk_the_sender_is_told_once_and_nothing_is_acknowledged(service, telegram, model):
    await ask(telegram, "Hello")
    await at_rest(service)
    with full_disk(service.home.database):
        assert (await ask(telegram, "One")).text == WAIT
        await asyncio.sleep(0.2)
        assert [each["message"]["text"] for each in telegram.updates] == ["One"]
    await until(lambda: len(telegram.sent) == 3)
    assert (telegram.texts, len(model.requests)) == (["Noted.", WAIT, "Noted."], 2)


@pytest.mark.parametrize("fake_type", [FakeDingTalk, FakeWeCom])
async def test_what_never_comes_again_outlasts_a_full_disk_and_a_cut(
    fake_type, model, configure, monkeypatch
):
    platform = chat_app(fake_type.name).load()
    monkeypatch.setattr(platform, "limits", replace(platform.limits, pause=0, typing_seconds=0))
    async with fake_type() as fake:
        configure(channels={fake.name: fake.settings | {"allow": [fake.owner]}})
        async with running() as service:
            database = service.home.database
            await until(lambda: database.value("SELECT state FROM channel_states") == "connected")
            with full_disk(database):
                await fake.say("First")
                await fake.say("Second")
                await until(lambda: fake.sent)
                await fake.disconnect()
            await until(lambda: "Noted." in fake.texts and "Second" in model.last)
    assert fake.texts[0].strip() == WAIT
    assert model.last.index("First") < model.last.index("Second")


async def test_a_turn_that_the_disk_cut_off_is_finished_once_there_is_room(service, telegram, model):
    model.says([written := asyncio.Event(), "Lost."], "Here.")
    await telegram.say("Hello")
    await model.asked.wait()
    with full_disk(service.home.database):
        written.set()
        await until(lambda: telegram.sent)
    await until(lambda: len(telegram.sent) == 2)
    assert telegram.texts == [WAIT, "Here."]


async def test_a_file_that_found_no_room_is_fetched_again(service, telegram, model, paths):
    with patch("limpet.files.disk.write_file", side_effect=OSError(errno.ENOSPC, "No space left")):
        assert (await ask(telegram, "Keep this", file=("a.bin", bytes(64)))).text == WAIT
    await until(lambda: "Noted." in telegram.texts)
    assert [each.read_bytes() for each in paths.workspace.glob("received-*")] == [bytes(64)]


async def test_a_reply_that_cannot_be_ticked_off_is_not_sent_again(service, telegram, monkeypatch):
    send = Telegram.send
    with ExitStack() as disk:

        async def send_and_fill(*arguments):
            await send(*arguments)
            disk.enter_context(full_disk(service.home.database))
            monkeypatch.setattr(Telegram, "send", send)

        monkeypatch.setattr(Telegram, "send", send_and_fill)
        await ask(telegram, "Hello")
        await asyncio.sleep(0.3)
    await at_rest(service)
    assert telegram.texts == ["Noted."]


async def test_a_turn_elsewhere_does_not_keep_a_reminder_from_the_chat_that_asked(telegram, limpet):
    async with running() as service:
        await ask(telegram, "Hello")
        await at_rest(service)
    [chat] = limpet.parts.sessions.recent()
    Outbox(limpet.home.database).post("Tea", chat=chat.id, priority="urgent")
    assert Notice("Tea") in [event async for event in limpet.session().stream("From a script")]
    async with running() as service:
        await at_rest(service)
    assert telegram.texts == ["Noted.", "Tea"]


async def test_a_pairing_code_does_not_last_for_days_when_the_clock_is_put_back(
    service, telegram, monkeypatch
):
    await ask(telegram, "Hello", sender=telegram.stranger)
    yesterday = time.time() - 86400
    monkeypatch.setattr(time, "time", lambda: yesterday)
    assert Pairing(service.home).requests() == []


async def test_a_message_that_comes_while_a_reply_fails_is_still_answered(service, telegram, model):
    model.says(["Half", cut := asyncio.Event(), ModelError("Gone.", retryable=True)], "Both.")
    await telegram.say("One")
    await model.asked.wait()
    await telegram.say("Two")
    await until(lambda: service.home.database.value("SELECT 1 FROM inbox"))
    cut.set()
    await until(lambda: "Both." in telegram.texts, 10)
    assert len(telegram.sent) == 2
    assert "Two" in model.last


async def test_each_fault_of_a_provider_is_retried_or_told_in_one_line(configure, monkeypatch):
    monkeypatch.setattr(Telegram, "limits", replace(Telegram.limits, pause=0))
    monkeypatch.setattr(caller, "BACKOFF_SECONDS", (0,))
    with ModelServer(default="Whole.") as server:
        async with FakeTelegram() as telegram:
            configure(
                provider={"name": "openai-compatible", "base_url": server.base_url},
                agent={"model": server.models[0]},
                memory={"embed_provider": "none"},
                context={"auto_extract": False},
                channels={"telegram": telegram.settings | {"allow": [telegram.owner]}},
            )
            async with running() as service:
                for name, spoil in FAULTS.items():
                    server.script(spoil(Say("Half a")))
                    told = (await ask(telegram, f"Meet {name}")).text
                    assert not any(each in told for each in ("Half", "\n", "<", "bug")), name
                    await at_rest(service)
                assert (await ask(telegram, "And now?")).text == "Whole."
    assert len(telegram.sent) == len(FAULTS) + 2  # The wait after a 429 is told too.
    assert all(f"Meet {name}" in server.chats[-1].text for name in FAULTS)
