"""Telegram, by long polling. Asking for the next updates is what acknowledges the last."""

import html
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from telegram import (
    Bot,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    Message,
    Update,
    User,
)
from telegram import error as errors
from telegram.request import HTTPXRequest
from telegram.warnings import PTBDeprecationWarning

from limpet.channels.downloads import fetch_file
from limpet.channels.platform import (
    CredentialsError,
    Group,
    Incoming,
    Limits,
    Listener,
    MarkupRefusedError,
    Outgoing,
    Platform,
    PlatformError,
    RefusedError,
    RemoteFile,
    RetryAfterError,
    Upload,
    utf16_units,
)
from limpet.channels.text.markup import Markup
from limpet.net.clients import PATIENCE_SECONDS
from limpet.settings.channels import TelegramSettings

POLL_SECONDS = 50
_MENTION = re.compile(r"(?<![\w/])@(?=\w)")

# Its complaints about an odd update quote the whole of it.
logging.getLogger("telegram").propagate = False
logging.getLogger("telegram").addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", ".*`retry_after`", PTBDeprecationWarning)


class Html(Markup):
    def literal(self, text: str) -> str:
        return _MENTION.sub("@\u2060", text)

    def text(self, text: str) -> str:
        return html.escape(self.literal(text), quote=False)

    def code(self, text: str) -> str:
        return f"<code>{html.escape(text, quote=False)}</code>"

    def block(self, text: str, language: str) -> str:
        named = f' class="language-{language}"' if language else ""
        return f"<pre><code{named}>{html.escape(text, quote=False)}</code></pre>"

    def bold(self, inner: str) -> str:
        return f"<b>{inner}</b>"

    def italic(self, inner: str) -> str:
        return f"<i>{inner}</i>"

    def strike(self, inner: str) -> str:
        return f"<s>{inner}</s>"

    def link(self, inner: str, url: str) -> str:
        return f'<a href="{html.escape(url)}">{inner}</a>'

    def quote(self, inner: str) -> str:
        return f"<blockquote>{inner}</blockquote>"


class Telegram(Platform[TelegramSettings]):
    markup = Html()
    limits = Limits(
        length=4096,
        measure=utf16_units,
        group_pause=3,
        upload_bytes=50_000_000,
        typing_seconds=4,
        buttons=True,
    )

    def __init__(self, settings: TelegramSettings) -> None:
        super().__init__(settings)
        # A send that is given up too early may still arrive, and then arrives twice.
        self._http = HTTPXRequest(
            read_timeout=PATIENCE_SECONDS, write_timeout=PATIENCE_SECONDS, media_write_timeout=300
        )
        self._bot = Bot(
            settings.token,
            base_url=f"{settings.base_url}/bot",
            base_file_url=f"{settings.base_url}/file/bot",
            request=self._http,
            get_updates_request=self._http,
        )

    async def check(self) -> str:
        with _translated():
            return (await self._bot.get_me()).name

    async def run(self, listener: Listener) -> None:
        name, offset, wait = await self.check(), None, 0
        while True:
            with _translated():
                updates = await self._bot.get_updates(
                    offset, timeout=wait, allowed_updates=(Update.MESSAGE, Update.CALLBACK_QUERY)
                )
            if not wait:  # Only a poll shows that no webhook is in the way.
                listener.connected(name)
            for update in updates:
                await self._pass_on(update, listener)
            # After a quiet week, the numbers start again anywhere; so an offset is not kept once it is used.
            offset, wait = updates[-1].update_id + 1 if updates else None, POLL_SECONDS

    async def send(self, chat: str, message: Outgoing) -> None:
        chat_id, topic = _place(chat)
        row = [InlineKeyboardButton(each.label, callback_data=each.says) for each in message.buttons]
        with _translated():
            await self._bot.send_message(
                chat_id,
                message.text,
                parse_mode="HTML" if message.formatted else None,
                link_preview_options=LinkPreviewOptions(is_disabled=True),
                reply_markup=InlineKeyboardMarkup([row]) if row else None,
                message_thread_id=topic,
            )

    async def upload(self, chat: str, file: Upload) -> None:
        chat_id, topic = _place(chat)
        with _translated():
            if file.image_type in ("image/jpeg", "image/png"):
                with suppress(errors.BadRequest):  # Too large or too narrow for a photo.
                    await self._bot.send_photo(
                        chat_id, file.data, filename=file.name, message_thread_id=topic
                    )
                    return
            await self._bot.send_document(chat_id, file.data, filename=file.name, message_thread_id=topic)

    async def download(self, file: RemoteFile) -> bytes:
        with _translated():
            found = await self._bot.get_file(file.reference)
        return await fetch_file(found.file_path or "")

    async def show_typing(self, chat: str, answering: str) -> None:
        chat_id, topic = _place(chat)
        with _translated():
            await self._bot.send_chat_action(chat_id, "typing", message_thread_id=topic)

    async def aclose(self) -> None:
        await self._http.shutdown()

    async def _pass_on(self, update: Update, listener: Listener) -> None:
        if (message := update.message) and (sender := message.from_user) and not sender.is_bot:
            if message.text or message.effective_attachment:  # The rest are notices, such as of a pin.
                await listener.receive(self._incoming(message, sender))
        elif (press := update.callback_query) and press.message and press.message.chat.type == "private":
            await listener.receive(
                Incoming(
                    id=f"press-{press.id}",
                    chat=str(press.message.chat.id),
                    sender=str(press.from_user.id),
                    sender_name=press.from_user.full_name,
                    text=press.data or "",
                )
            )
            with suppress(errors.TelegramError):  # Refused for a press that waited out a restart.
                await press.answer()

    def _incoming(self, message: Message, sender: User) -> Incoming:
        text, mentions = re.subn(
            rf"@{self._bot.username}\b[,:]? ?", "", message.text or message.caption or "", flags=re.IGNORECASE
        )
        earlier = message.reply_to_message
        answers_bot = bool(earlier and earlier.from_user and earlier.from_user.id == self._bot.id)
        quoted = earlier.text or earlier.caption or "" if earlier and not answers_bot else ""
        if message.forward_origin or message.via_bot:
            text, quoted = "", text
        in_group = message.chat.type != "private"
        topic = f"/{message.message_thread_id}" if in_group and message.is_topic_message else ""
        return Incoming(
            id=f"{self._bot.id}-{message.message_id}",  # Each bot counts from one.
            chat=f"{message.chat_id}{topic}",
            sender=str(sender.id),
            sender_name=sender.full_name,
            text=text.strip(),
            quoted=quoted,
            files=tuple(_files(message)),
            group=Group(str(message.chat_id), message.chat.title or "") if in_group else None,
            mentioned=bool(mentions) or answers_bot,
        )


def _files(message: Message) -> Iterator[RemoteFile]:
    largest = message.photo[-1] if message.photo else None
    kinds = {
        "photo.jpg": largest,
        "document": message.document,
        "voice.ogg": message.voice,
        "audio.mp3": message.audio,
        "video.mp4": message.video or message.video_note,
    }
    for name, file in kinds.items():
        if file:
            spoken = file is message.voice and not (message.forward_origin or message.via_bot)
            called = getattr(file, "file_name", None) or name
            yield RemoteFile(called, file.file_id, file.file_size or 0, spoken)


def _place(chat: str) -> tuple[str, int | None]:
    chat_id, _, topic = chat.partition("/")
    return chat_id, int(topic) if topic else None


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except errors.RetryAfter as error:
        wait = error.retry_after
        raise RetryAfterError(wait.total_seconds() if isinstance(wait, timedelta) else wait) from None
    except errors.InvalidToken:
        raise CredentialsError("Telegram refused the token. Copy it again from @BotFather.") from None
    except errors.Conflict:
        raise PlatformError(
            "Another program is taking this bot's messages. Stop it or delete its webhook, or make a new bot."
        ) from None
    except (errors.BadRequest, errors.Forbidden, errors.ChatMigrated) as error:
        failure = MarkupRefusedError if re.search("entit|url", error.message, re.IGNORECASE) else RefusedError
        raise failure(f"Telegram refused it: {error.message}.") from None
    except errors.TelegramError as error:
        raise PlatformError(f"Cannot reach Telegram ({error.message[:200]}). Check the network.") from None
