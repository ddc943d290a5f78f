import asyncio
import json

import pytest

from limpet.channels import registry
from limpet.channels.registry import CHAT_APPS
from limpet.channels.states import statuses
from limpet.settings import load_settings
from limpet.settings.channels import ChannelsSettings
from tests.channels.frame import ask, running
from tests.fakes.chat_apps.base import until
from tests.fakes.chat_apps.discord import FakeDiscord
from tests.fakes.chat_apps.telegram import FakeTelegram
from tests.fakes.command import run


async def state_of(service, name, state):
    def found():
        return [
            each for each in statuses(service.home, running=True) if (each.name, each.state) == (name, state)
        ]

    return (await until(found))[0]


def test_the_registry_and_the_settings_agree():
    assert tuple(app.name for app in CHAT_APPS) == ChannelsSettings.__struct_fields__
    for app in CHAT_APPS:
        assert [field.name for field in app.fields] == list(app.settings.__struct_fields__[3:])
        table = app.settings(**{field.name: field.title for field in app.fields})
        assert ChannelsSettings(**{app.name: table}).secrets == [field.title for field in app.secrets]


async def test_a_channel_is_tried_saved_paired_switched_off_and_removed_from_the_app(model, paths):
    async with FakeTelegram() as fake, running() as service:
        app, named = await service.socket(watch=True), {"name": "telegram"}
        refused = await app.ask("test_channel", **named, values=fake.settings | fake.wrong_credentials)
        assert "refused the token" in refused["message"]
        assert (await app.ask("test_channel", **named, values=fake.settings))["bot"] == "@limpet_bot"
        await app.ask("save_channel", **named, values=fake.settings)
        await ask(fake, "hello")
        [request] = (await app.ask("list_channels"))["requests"]
        await app.ask("approve_pairing", code=request["code"])
        status = (await app.ask("list_channels"))["items"][0]["status"]
        assert (status["state"], status["paired"][0]["name"]) == ("connected", "Robin")
        await app.ask("get_config")
        assert fake.credentials["token"] not in json.dumps(app.heard) + paths.settings.read_text()

        await app.ask("save_channel", **named, enabled=False)
        await until(lambda: not service.server.service.residents.channels.couriers)
        await app.ask("remove_channel", **named)
        assert load_settings(paths).channels.telegram is None
        assert service.home.keys.places() == {}


async def test_a_secret_does_not_follow_a_changed_address(service, telegram, monkeypatch):
    app = await service.socket()
    async with FakeTelegram() as other:
        for command in ("test_channel", "save_channel"):
            reply = await app.ask(command, name="telegram", values={"base_url": other.url})
            assert "Enter the Bot token again" in reply["message"]
        monkeypatch.setenv("TELEGRAM_TOKEN", telegram.credentials["token"])
        reply = await app.ask("save_channel", name="telegram", values=other.settings)
        assert "TELEGRAM_TOKEN would go" in reply["message"]


async def test_a_stored_secret_does_not_follow_an_edit_of_the_file(service, telegram, configure):
    app = await service.socket()
    await app.ask("save_channel", name="telegram", values=telegram.settings)
    configure(channels={"telegram": {"base_url": "http://127.0.0.1:1"}})
    assert "has no Bot token" in (await app.ask("test_channel", name="telegram"))["message"]


@pytest.mark.filterwarnings("ignore:'audioop'")
async def test_one_failing_channel_leaves_the_other_be_and_comes_back_when_mended(telegram, configure):
    async with FakeDiscord() as discord:
        configure(
            channels={"discord": discord.settings | discord.wrong_credentials | {"allow": [discord.owner]}}
        )
        async with running() as service:
            assert "refused the token" in (await state_of(service, "discord", "failed")).detail
            assert (await ask(telegram, "hello")).text == "Noted."
            await (await service.socket()).ask("save_channel", name="discord", values=discord.credentials)
            await state_of(service, "discord", "connected")
            assert (await ask(discord, "hello")).text == "Noted."


async def test_a_lost_connection_shows_and_is_made_again(service, telegram):
    await state_of(service, "telegram", "connected")
    telegram.has_webhook = True
    await telegram.disconnect()
    await until(lambda: "webhook" in statuses(service.home, running=True)[0].detail)
    telegram.has_webhook = False
    assert (await ask(telegram, "hello")).text == "Noted."


async def test_a_missing_library_names_its_extra(telegram, monkeypatch):
    monkeypatch.setattr(registry, "find_spec", lambda name: None)
    async with running() as service:
        assert "extras add telegram" in (await state_of(service, "telegram", "failed")).detail


async def test_the_command_line_sets_up_tries_pairs_and_revokes(model):
    async def limpet(*arguments, **options):
        return await asyncio.to_thread(run, "channels", *arguments, **options)

    async with FakeTelegram() as fake, running():
        added = await limpet(
            "add", "Telegram", "--base-url", fake.url, stdin=f"{fake.credentials['token']}\r\n"
        )
        assert "Connected as @limpet_bot" in added.stderr
        code = (await ask(fake, "hi", group=fake.group, mention=True)).text.split()[-1]
        assert code in (await limpet()).stdout
        await limpet("approve", code)
        assert (await limpet("test")).stdout == "telegram: connected as @limpet_bot\n"
        await limpet("revoke", "telegram", fake.group)
        assert json.loads((await limpet("--json")).stdout)["channels"][0]["paired"] == []
