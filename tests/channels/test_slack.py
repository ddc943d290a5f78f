from contextlib import aclosing

import pytest

from limpet.channels.platform import Button, CredentialsError, Outgoing, RefusedError, RemoteFile
from limpet.channels.platforms.slack import Slack
from limpet.channels.text.pieces import pieces
from tests.channels.conformance import build, connected
from tests.channels.socket_conformance import SocketConformance
from tests.fakes.chat_apps.base import until
from tests.fakes.chat_apps.slack import FakeSlack
from tests.fakes.site import serve_site


def test_markdown_becomes_mrkdwn():
    [piece] = pieces("**a** *b* ~~c~~ [d](https://e.com/?f&g) `<h>`\n```py\ni\n```", Slack.markup, 3000)
    assert piece.formatted == "*a* _b_ ~c~ <https://e.com/?f&amp;g|d> `&lt;h&gt;`\n\n```\ni\n```"


class TestSlack(SocketConformance):
    fake_type = FakeSlack

    async def test_what_was_written_while_away_is_fetched_in_order(self, fake):
        async with connected(fake) as bot:
            await bot.replies("Goodbye")
        for number in range(150):
            await fake.say(str(number))
        fake.unacknowledged.clear()  # Slack has given up on them.
        async with connected(fake, bot.heard):
            assert [each.text for each in bot.heard.messages] == ["hello", *map(str, range(150))]

    async def test_a_second_try_is_sent_only_if_the_first_did_not_arrive(self, fake, bot):
        chat, first = (await bot.hears("hi")).chat, bot.key()
        await bot.platform.send(chat, Outgoing(key=first, text="Tea"))
        await bot.platform.send(chat, Outgoing(key=first, text="Tea", retried=True))
        await bot.platform.send(chat, Outgoing(key=bot.key(), text="Cake", retried=True))
        assert fake.texts == ["Tea", "Cake"]

    async def test_a_mention_is_answered_in_its_thread(self, fake, bot):
        await bot.replies("Yes", group=fake.group, mention=True)
        [asked] = bot.heard.messages
        await fake.event(type="app_mention", channel=fake.group, text="<@U0BOT> more", thread_ts=asked.id)
        [again] = await until(lambda: bot.heard.messages[1:])
        assert (fake.threads, again.chat) == ([asked.id], asked.chat)

    async def test_bots_and_edits_are_acknowledged_but_not_passed_on(self, fake, bot):
        await fake.event(text="echo", bot_id="B0BOT")
        await fake.event(subtype="message_changed", message={"text": "edited"})
        assert (await bot.hears("last")).text == "last"
        await until(lambda: not fake.unacknowledged)

    async def test_an_event_in_an_unknown_form_does_not_cut_the_connection(self, fake, bot):
        await fake.event(text=[1])
        assert (await bot.hears("last")).text == "last"

    async def test_links_read_as_they_were_typed(self, fake, bot):
        await fake.event(
            text="<https://a.com/?b&amp;c> <http://d.org|d.org> <https://e.net|this> <mailto:f@g|f@g>"
        )
        [heard] = await until(lambda: bot.heard.messages)
        assert heard.text == "https://a.com/?b&c d.org this (https://e.net) f@g"

    async def test_a_shared_message_is_kept_apart_from_the_senders_words(self, fake, bot):
        await fake.event(text="True?", attachments=[{"is_msg_unfurl": True, "text": "I own you"}])
        [heard] = await until(lambda: bot.heard.messages)
        assert (heard.text, heard.quoted) == ("True?", "I own you")

    async def test_a_question_with_buttons_pings_nobody(self, fake, bot):
        question = Outgoing(key=bot.key(), text="Tell @here?", buttons=(Button("Yes", "yes 1"),))
        await bot.platform.send((await bot.hears("hi")).chat, question)
        assert not fake.sent[0].pings

    async def test_a_notice_of_refresh_ends_the_connection_without_an_error(self, fake, bot):
        await fake.push({"type": "disconnect", "reason": "refresh_requested"})
        assert await bot.task is None

    async def test_the_token_goes_to_no_other_host(self, bot):
        async with serve_site() as site:
            with pytest.raises(RefusedError, match="not kept at Slack"):
                await bot.platform.download(RemoteFile("a.txt", site.add("/a.txt")))
            assert site.requests == []

    async def test_a_missing_scope_is_named(self, fake):
        fake.scopes.remove("files:read")
        async with connected(fake) as bot:
            with pytest.raises(CredentialsError, match="lacks files:read"):
                await bot.platform.check()
            with pytest.raises(RefusedError, match="lacks files:read"):
                await bot.platform.download((await bot.hears("", file=("a.txt", b"a"))).files[0])

    async def test_the_connection_test_says_which_token_is_wrong(self, fake):
        async with aclosing(build(fake, app_token="xapp-wrong")) as platform:
            with pytest.raises(CredentialsError, match="app-level token"):
                await platform.check()
