"""WeCom's markup, and the shapes of what it delivers."""

import re
from collections.abc import Iterator

from msgspec import Struct, field

from limpet.channels.platform import Group, Incoming, RemoteFile
from limpet.channels.platforms.tagged_markdown import TaggedMarkdown
from limpet.channels.platforms.web_api import as_json

_LEADING_MENTION = re.compile(r"^\s*@\S+")


class RobotMarkdown(TaggedMarkdown):
    def literal(self, text: str) -> str:
        return self.text(text)  # A robot can send no plain text.


class Media(Struct):
    url: str = ""
    aeskey: str = ""
    name: str = ""


class _Words(Struct):
    content: str = ""


class _Mixed(Struct):
    msg_item: list["_Content"] = []


class _Content(Struct, kw_only=True):
    text: _Words | None = None
    voice: _Words | None = None
    image: Media | None = None
    file: Media | None = None
    mixed: _Mixed = field(default_factory=_Mixed)

    def words(self) -> str:
        parts = (self, *self.mixed.msg_item)
        return "\n".join(words.content for part in parts if (words := part.text or part.voice))

    def files(self) -> Iterator[RemoteFile]:
        for part in (self, *self.mixed.msg_item):
            if media := part.image or part.file:
                yield RemoteFile(media.name or ("image" if part.image else "file"), as_json(media))


class _Person(Struct):
    userid: str


class WeComMessage(_Content, kw_only=True):
    msgid: str
    chattype: str
    sender: _Person = field(name="from")
    chatid: str = ""
    quote: _Content = field(default_factory=_Content)

    def incoming(self) -> Incoming:
        group = None if self.chattype == "single" else Group(self.chatid)
        return Incoming(
            id=self.msgid,
            chat=f"group/{group.id}" if group else f"single/{self.sender.userid}",
            sender=self.sender.userid,
            text=(_LEADING_MENTION.sub("", self.words()) if group else self.words()).strip(),
            quoted=self.quote.words(),
            files=(*self.files(), *self.quote.files()),
            group=group,
            mentioned=bool(group),  # A robot is sent nothing else from a group.
        )
