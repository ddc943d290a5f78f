"""What every platform must do. Subclass `Conformance` as `TestName`, and set `fake_type`."""

import asyncio
import re
from contextlib import aclosing, asynccontextmanager

import msgspec
import pytest

from limpet.channels.platform import (
    Button,
    CredentialsError,
    MarkupRefusedError,
    Outgoing,
    PlatformError,
    RefusedError,
    RetryAfterError,
    Upload,
)
from limpet.channels.registry import chat_app
from limpet.settings.channels import ChannelsSettings
from tests.fakes.chat_apps.base import until

PNG = b"\x89PNG\r\n\x1a\n" + bytes(64)
FAULTS = {
    "busy": RetryAfterError,
    "down": PlatformError,
    "markup": MarkupRefusedError,
    "blocked": RefusedError,
}


class Recorder:
    """Stands in for the frame."""

    def __init__(self):
        self.name = None
        self.messages = []
        self.broken = False
        self.refused = 0

    def connected(self, bot_name):
        self.name = bot_name

    def receive(self, message):
        saved = asyncio.get_running_loop().create_future()
        if self.broken:
            self.refused += 1
        else:
            self.messages.append(message)
            saved.set_result(None)
        return saved

    def positions(self):
        return {each.chat: each.id for each in self.messages}


def build(fake, **changes):
    tables = msgspec.convert({fake.name: fake.settings | changes}, ChannelsSettings)
    return chat_app(fake.name).load()(getattr(tables, fake.name))


class Bot:
    """A connected platform."""

    def __init__(self, fake, platform, heard, task):
        self.fake, self.platform, self.heard, self.task = fake, platform, heard, task
        self.count = 0

    async def hears(self, text, **how):
        before = len(self.heard.messages)
        await self.fake.say(text, **how)
        return (await until(lambda: self.heard.messages[before:]))[0]

    def key(self):
        self.count += 1
        return f"{self.count:025x}"

    async def replies(self, markdown, **how):
        """Returns what arrived."""
        chat = (await self.hears("hello", **how)).chat
        for piece in self.platform.pieces(markdown):
            await self.platform.send(chat, Outgoing(key=self.key(), text=piece.formatted))
        return self.fake.sent


@asynccontextmanager
async def connected(fake, heard=None):
    heard = heard or Recorder()
    heard.name = None
    async with aclosing(build(fake)) as platform:
        task = asyncio.create_task(platform.run(heard))
        try:
            await until(lambda: heard.name or (task.done() and [task.result()]))
            yield Bot(fake, platform, heard, task)
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)


def squeezed(text):
    return re.sub(r"\s", "", text)


class Conformance:
    fake_type = None

    @pytest.fixture
    async def fake(self):
        async with self.fake_type() as fake:
            yield fake

    @pytest.fixture
    async def bot(self, fake):
        async with connected(fake) as bot:
            yield bot

    async def test_the_connection_test_names_the_bot(self, fake):
        async with aclosing(build(fake)) as platform:
            assert await platform.check()

    async def test_wrong_credentials_are_told_apart_and_never_quoted(self, fake):
        for attempt in (lambda each: each.check(), lambda each: each.run(Recorder())):
            async with aclosing(build(fake, **fake.wrong_credentials)) as platform:
                with pytest.raises(CredentialsError) as caught:
                    await asyncio.wait_for(attempt(platform), 30)
            assert not any(value in str(caught.value) for value in fake.wrong_credentials.values())

    async def test_a_server_that_is_gone_is_a_passing_failure(self):
        async with self.fake_type() as fake:
            platform = build(fake)
        async with aclosing(platform):
            with pytest.raises(PlatformError) as caught:
                await platform.check()
        assert not isinstance(caught.value, CredentialsError)

    async def test_messages_say_who_wrote_and_where(self, fake, bot):
        private = await bot.hears("1 < 2 & 你好 🐚")
        assert (private.text, private.sender, private.group) == ("1 < 2 & 你好 🐚", fake.owner, None)
        await fake.repeat()
        await fake.say("what time is it?", sender=fake.stranger, group=fake.group, mention=True)
        [public] = await until(lambda: [each for each in bot.heard.messages if each.group])
        assert (public.text, public.sender) == ("what time is it?", fake.stranger)
        assert (public.group.id, public.mentioned) == (fake.group, True)
        assert public.chat != private.chat
        assert {each.id for each in bot.heard.messages if not each.group} == {private.id}

    async def test_talk_in_a_group_is_not_a_mention(self, fake, bot):
        await fake.say("lunch?", group=fake.group)
        await fake.say("last")
        await until(lambda: [each for each in bot.heard.messages if each.text == "last"])
        assert not any(each.mentioned for each in bot.heard.messages if each.group)

    async def test_a_message_that_was_not_saved_comes_again(self, fake):
        heard = Recorder()
        async with connected(fake, heard) as bot:
            await bot.hears("first")
            heard.broken = True
            await fake.say("keep me")
            await until(lambda: heard.refused)
        heard.broken = False
        async with connected(fake, heard):
            if not fake.redelivers:
                await fake.say("keep me")
            await until(lambda: "keep me" in [each.text for each in heard.messages])

    async def test_a_cut_connection_is_mended_or_given_up(self, fake, bot):
        await bot.hears("first")
        await fake.disconnect()
        async with asyncio.timeout(30):
            while not bot.task.done() and bot.heard.messages[-1].text != "again":
                await fake.say("again")
                await asyncio.sleep(0.2)
        assert not bot.task.done() or isinstance(bot.task.exception(), PlatformError | None)

    async def test_a_chat_can_be_written_to_after_a_restart(self, fake):
        async with connected(fake) as bot:
            chats = [
                (await bot.hears("hi", **how)).chat for how in ({}, {"group": fake.group, "mention": True})
            ]
        async with connected(fake) as bot:
            for chat in chats:
                await bot.platform.send(chat, Outgoing(key=bot.key(), text="Tea"))
        assert [(each.to, each.text) for each in fake.sent] == [(fake.owner, "Tea"), (fake.group, "Tea")]

    @pytest.mark.reported("chat app")
    async def test_long_replies_arrive_whole_and_in_order(self, bot):
        scale = 1 + bot.platform.limits.length // 9000
        prose = " ".join(f"🐚{number}" for number in range(900 * scale))
        code = "\n".join(f"if a < {number}: b = '🦀' * 2" for number in range(200 * scale))
        line = "x<" * 5000 * scale
        sent = await bot.replies(f"{prose}\n\n```python\n{code}\n```\n\n```\n{line}\n```")
        assert squeezed("".join(each.text for each in sent)) == squeezed(prose + code + line)

    @pytest.mark.reported("chat app")
    async def test_awkward_text_stays_readable(self, bot):
        [sent] = await bot.replies("**Bold** a_b_c, 1 < 2 & **open\n\n| Tide | m |\n|--|--|\n| High | 4.2 |")
        for words in ("Bold a_b_c, 1 < 2 & **open", "High", "4.2"):
            assert words in sent.text

    async def test_nobody_is_pinged_and_no_link_is_previewed(self, fake, bot):
        calls = '@everyone @here @all <!channel> <@1001> <at id=all></at> <at user_id="all">x</at>'
        text = f"{calls} `{calls}` https://example.com/?a=b [x](https://example.com/c)\n```\n{calls}\n```"
        await bot.replies(text, group=fake.group, mention=True)
        [piece] = bot.platform.pieces(text)
        plain = Outgoing(key=bot.key(), text=piece.plain, formatted=False)
        await bot.platform.send(bot.heard.messages[-1].chat, plain)
        assert [(each.pings, each.previews) for each in fake.sent] == [(False, False)] * 2

    async def test_each_refusal_has_its_own_error_and_is_tried_once(self, fake, bot):
        chat = (await bot.hears("hello")).chat
        for fault in fake.faults:
            fake.failing.append(fault)
            with pytest.raises(PlatformError) as caught:
                await bot.platform.send(chat, Outgoing(key=bot.key(), text="Tea"))
            assert type(caught.value) is FAULTS[fault]
        assert fake.sent == []

    async def test_a_repeat_is_dropped_where_the_platform_can(self, fake, bot):
        chat, message = (await bot.hears("hello")).chat, Outgoing(key=bot.key(), text="Tea")
        await bot.platform.send(chat, message)
        await bot.platform.send(chat, message)
        assert len(fake.sent) == (1 if fake.drops_repeats else 2)

    async def test_a_file_can_be_fetched_after_a_restart(self, fake):
        async with connected(fake) as bot:
            [file] = (await bot.hears("", file=("tides.txt", b"High at noon"))).files
        async with connected(fake) as bot:
            assert await bot.platform.download(file) == b"High at noon"

    async def test_what_it_says_it_can_do_works(self, fake, bot):
        platform, limits, chat = bot.platform, bot.platform.limits, (await bot.hears("hello")).chat
        if limits.buttons:
            await platform.send(chat, Outgoing(key=bot.key(), text="Go?", buttons=(Button("Yes", "yes 12"),)))
            await fake.press(fake.sent[-1].buttons["Yes"])
            [pressed] = await until(lambda: bot.heard.messages[1:])
            assert (pressed.text, pressed.chat, pressed.sender) == ("yes 12", chat, fake.owner)
            assert pressed.id != bot.heard.messages[0].id
        if limits.upload_bytes:
            await platform.upload(chat, Upload(key=bot.key(), name="a.txt", data=b"tides"))
            await platform.upload(chat, Upload(key=bot.key(), name="a.png", data=PNG, image_type="image/png"))
            assert [each.file[1] for each in fake.sent[-2:]] == [b"tides", PNG]
        if limits.typing_seconds:
            await platform.show_typing(chat, bot.heard.messages[0].id)
            assert fake.typing
