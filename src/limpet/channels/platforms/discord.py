"""Discord, over its gateway. It keeps nothing for a bot that is away, so known chats are read up."""

import asyncio
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import aiohttp
import discord
from discord.gateway import DiscordWebSocket
from discord.http import Route
from yarl import URL

from limpet.channels.downloads import fetch_file
from limpet.channels.platform import (
    CredentialsError,
    Group,
    Incoming,
    Limits,
    Listener,
    Outgoing,
    Platform,
    PlatformError,
    RefusedError,
    RemoteFile,
    RetryAfterError,
    Upload,
    utf16_units,
)
from limpet.channels.text.markup import Markdown
from limpet.settings.channels import DiscordSettings

MISSED_AT_MOST = 1000
"""How many messages of one chat are read up."""
_AUTHENTICATION_FAILED = 4004
_SPOKEN = (discord.MessageType.default, discord.MessageType.reply)

Event = discord.Message | discord.Interaction | None
"""None stands for a new session, before which messages may have been missed."""

discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


class _Client(discord.Client):
    def __init__(self) -> None:
        # Without the privileged content intent, only private messages and mentions have text.
        super().__init__(
            intents=discord.Intents(guilds=True, messages=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            max_ratelimit_timeout=30,
        )
        self.events: asyncio.Queue[Event] = asyncio.Queue()

    async def on_connect(self) -> None:
        self.events.put_nowait(None)

    async def on_message(self, message: discord.Message) -> None:
        self.events.put_nowait(message)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        self.events.put_nowait(interaction)


class Discord(Platform[DiscordSettings]):
    markup = Markdown()
    limits = Limits(length=2000, measure=utf16_units, upload_bytes=10 * 2**20, typing_seconds=8, buttons=True)

    def __init__(self, settings: DiscordSettings) -> None:
        super().__init__(settings)
        self._client = _Client()

    async def check(self) -> str:
        # The library has one address for the whole process, and no token may go to another's.
        if _in_use and self.settings.base_url != Route.BASE:
            raise PlatformError(
                "Discord is connected at another address. Switch it off before trying this one."
            )
        Route.BASE = self.settings.base_url
        _in_use.add(self)
        with _translated():
            await self._client.login(self.settings.token)
        return str(self._client.user)

    async def run(self, listener: Listener) -> None:
        name = await self.check()
        with _translated():
            _, gateway, _ = await self._client.http.get_bot_gateway()
            DiscordWebSocket.DEFAULT_GATEWAY = URL(gateway)
            tasks = [
                asyncio.create_task(self._client.connect(reconnect=False)),
                asyncio.create_task(self._listen(listener, name)),
            ]
            try:
                await next(asyncio.as_completed(tasks))
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def send(self, chat: str, message: Outgoing) -> None:
        view = discord.ui.View()
        for button in message.buttons:
            view.add_item(discord.ui.Button(label=button.label, custom_id=button.says))
        view.stop()  # Presses are heard as interactions, so the library need not keep it.
        with _translated():
            await self._chat(chat).send(message.text, nonce=message.key, suppress_embeds=True, view=view)

    async def upload(self, chat: str, file: Upload) -> None:
        with _translated():
            await self._chat(chat).send(file=discord.File(io.BytesIO(file.data), file.name), nonce=file.key)

    async def download(self, file: RemoteFile) -> bytes:
        return await fetch_file(file.reference)

    async def show_typing(self, chat: str, answering: str) -> None:
        with _translated():
            await self._chat(chat).typing()

    async def aclose(self) -> None:
        try:
            await self._client.close()
        finally:
            _in_use.discard(self)

    def _chat(self, chat: str) -> discord.PartialMessageable:
        return self._client.get_partial_messageable(int(chat))

    async def _listen(self, listener: Listener, name: str) -> None:
        """One event at a time, so that no chat's position passes a message that has not been saved."""
        while True:
            event = await self._client.events.get()
            if event is None:
                listener.connected(name)
                await self._read_up(listener)
            elif isinstance(event, discord.Message):
                await self._pass_on(event, listener)
            elif event.type is discord.InteractionType.component and not event.guild_id:
                await self._pressed(event, listener)

    async def _read_up(self, listener: Listener) -> None:
        for chat, position in listener.positions().items():
            with suppress(discord.Forbidden, discord.NotFound):
                channel = await self._client.fetch_channel(int(chat))
                if isinstance(channel, discord.abc.Messageable):
                    after = discord.Object(int(position))
                    async for message in channel.history(limit=MISSED_AT_MOST, after=after):
                        await self._pass_on(message, listener)

    async def _pass_on(self, message: discord.Message, listener: Listener) -> None:
        me, channel = self._client.user, message.channel
        if not me or message.author.bot or message.type not in _SPOKEN:
            return
        forwarded = message.message_snapshots
        files = [*message.attachments, *(file for each in forwarded for file in each.attachments)]
        spoken = message.flags.voice and not forwarded
        # A thread counts as the channel that it is in. Whatever is not plainly private counts as a group.
        place = channel.parent_id if isinstance(channel, discord.Thread) else channel.id
        is_private = isinstance(channel, discord.DMChannel)
        await listener.receive(
            Incoming(
                id=str(message.id),
                chat=str(channel.id),
                sender=str(message.author.id),
                sender_name=message.author.display_name,
                text=re.sub(rf"<@!?{me.id}> ?", "", message.content).strip(),
                quoted="\n\n".join(each.content for each in forwarded),
                files=tuple(RemoteFile(each.filename, each.url, each.size, spoken) for each in files),
                group=None if is_private else Group(str(place), getattr(channel, "name", "")),
                mentioned=any(each.id == me.id for each in message.mentions),
            )
        )

    async def _pressed(self, press: discord.Interaction, listener: Listener) -> None:
        await listener.receive(
            Incoming(
                id=str(press.id),
                chat=str(press.channel_id),
                sender=str(press.user.id),
                sender_name=press.user.display_name,
                text=str(dict(press.data or {}).get("custom_id", "")),
            )
        )
        with suppress(discord.HTTPException):  # Refused after three seconds; the press counts all the same.
            await press.response.defer()


_in_use: set[Discord] = set()


@contextmanager
def _translated() -> Iterator[None]:
    refused = CredentialsError(
        "Discord refused the token. Reset it on the application's Bot page, and enter it."
    )
    try:
        yield
    except discord.LoginFailure:
        raise refused from None
    except discord.RateLimited as error:
        raise RetryAfterError(error.retry_after) from None
    except discord.ConnectionClosed as error:
        if error.code == _AUTHENTICATION_FAILED:
            raise refused from None
        raise PlatformError(f"Discord closed the connection (code {error.code}).") from None
    except discord.HTTPException as error:
        if error.status == 401:
            raise refused from None
        failure = PlatformError if error.status == 429 or error.status >= 500 else RefusedError
        raise failure(f"Discord answered {error.status}: {error.text[:200]}") from None
    except (discord.DiscordException, aiohttp.ClientError, OSError) as error:
        raise PlatformError(f"Cannot reach Discord ({type(error).__name__}). Check the network.") from None
