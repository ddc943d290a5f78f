"""Feishu's cards, and the shapes of what it delivers."""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from limpet.channels.platform import Group, Incoming, Outgoing, RemoteFile
from limpet.channels.platforms.tagged_markdown import TaggedMarkdown

_ESCAPE = re.compile(r"\\([^\w\s]|_)")
_MENTION_KEY = re.compile(r"@_user_\d+")


class CardMarkdown(TaggedMarkdown):
    def text(self, text: str) -> str:
        # Cards know no backslash, only HTML's numbers.
        return _ESCAPE.sub(lambda found: f"&#{ord(found[1])};", super().text(text))


def card(message: Outgoing) -> dict[str, object]:
    """Unlike a text message, a card can hold buttons, previews no links, and can be kept from mentioning."""
    words: dict[str, object] = (
        {"tag": "markdown", "content": message.text}
        if message.formatted
        else {"tag": "div", "text": _plain(message.text)}
    )
    buttons = [
        {
            "tag": "button",
            "text": _plain(each.label),
            "behaviors": [{"type": "callback", "value": {"says": each.says}}],
        }
        for each in message.buttons
    ]
    return {
        "schema": "2.0",
        "config": {"enable_forward": not buttons},
        "body": {"elements": [words, *buttons]},
    }


def _plain(text: str) -> dict[str, str]:
    return {"tag": "plain_text", "content": text}


class _Person(Struct):
    open_id: str | None = None


class _Mention(Struct):
    key: str
    id: _Person
    name: str = ""


class _Part(Struct):
    """A message's content, or one run of a rich text."""

    text: str = ""
    href: str = ""
    user_id: str = ""
    """The key of a mention."""
    image_key: str = ""
    file_key: str = ""
    file_name: str = ""

    @property
    def words(self) -> str:
        return f"{self.text} ({self.href})" if self.href not in ("", self.text) else self.text or self.user_id


class _Post(Struct):
    title: str | None = None
    content: list[list[_Part]] = []


class _Message(Struct):
    message_id: str
    chat_id: str
    chat_type: str
    message_type: str
    content: str
    mentions: list[_Mention] | None = None

    def lines(self) -> list[list[_Part]]:
        if self.message_type == "post":
            post = msgspec.json.decode(self.content, type=_Post)
            return [[_Part(post.title or "")], *post.content]
        readable = self.message_type in ("text", "image", "file", "audio")
        return [[msgspec.json.decode(self.content, type=_Part)]] if readable else []

    def files(self, parts: list[_Part]) -> Iterator[RemoteFile]:
        resources = f"{self.message_id}/resources"
        for part in parts:
            if part.file_key:
                spoken = self.message_type == "audio"
                name = part.file_name or ("voice.opus" if spoken else "file")
                yield RemoteFile(name, f"{resources}/{part.file_key}?type=file", spoken=spoken)
            elif part.image_key:
                yield RemoteFile("image", f"{resources}/{part.image_key}?type=image")


class _Sender(Struct):
    sender_id: _Person
    sender_type: str


class _Written(Struct):
    sender: _Sender
    message: _Message

    def incoming(self, bot_id: str) -> Incoming | None:
        message, sender = self.message, self.sender.sender_id.open_id
        if self.sender.sender_type != "user" or not sender:
            return None
        names = {
            each.key: "" if each.id.open_id == bot_id else f"@{each.name}" for each in message.mentions or ()
        }
        lines = message.lines()
        text = "\n".join("".join(part.words for part in line) for line in lines)
        group = None if message.chat_type == "p2p" else Group(message.chat_id)
        return Incoming(
            id=message.message_id,
            chat=group.id if group else sender,
            sender=sender,
            text=_MENTION_KEY.sub(lambda key: names.get(key[0], key[0]), text).strip(),
            files=tuple(file for line in lines for file in message.files(line)),
            group=group,
            mentioned="" in names.values(),
        )


class _Action(Struct):
    value: dict[str, str]


class _Pressed(Struct):
    operator: _Person
    action: _Action


class _Header(Struct):
    event_id: str
    event_type: str


class FeishuEvent(Struct):
    header: _Header | None = None
    """Events of the first version have none."""
    event: msgspec.Raw = msgspec.Raw()

    def incoming(self, bot_id: str) -> Incoming | None:
        match self.header:
            case _Header(event_type="im.message.receive_v1"):
                return msgspec.json.decode(self.event, type=_Written).incoming(bot_id)
            case _Header(event_type="card.action.trigger", event_id=event_id):
                pressed = msgspec.json.decode(self.event, type=_Pressed)
                sender, says = pressed.operator.open_id or "", pressed.action.value.get("says", "")
                return Incoming(id=event_id, chat=sender, sender=sender, text=says)
        return None
