"""Slack's markup, and the shapes of what it delivers."""

import html
import re
from collections.abc import Iterator

from msgspec import Struct, field

from limpet.channels.platform import Group, Incoming, Outgoing, RemoteFile
from limpet.channels.text.markup import Markdown

_TAG = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
"""How Slack hands over a link or a mention: its target, and perhaps a label."""
_FROM_PEOPLE = ("", "file_share", "thread_broadcast", "me_message")


class Mrkdwn(Markdown):
    """Mentions and links need angle brackets, in code too. There is no escape for the other signs."""

    def literal(self, text: str) -> str:
        return html.escape(text, quote=False)

    text = literal

    def code(self, text: str) -> str:
        return self.text(text) if "`" in text else f"`{self.text(text)}`"

    def block(self, text: str, language: str) -> str:
        return super().block(self.text(text), "")

    def bold(self, inner: str) -> str:
        return f"*{inner}*"

    def italic(self, inner: str) -> str:
        return f"_{inner}_"

    def strike(self, inner: str) -> str:
        return f"~{inner}~"

    def link(self, inner: str, url: str) -> str:
        return f"<{self.text(url)}|{inner}>"


def blocks(message: Outgoing) -> list[dict[str, object]]:
    """A message with buttons. Without `verbatim`, a block turns "@here" into a mention."""
    style = {"type": "mrkdwn", "verbatim": True} if message.formatted else {"type": "plain_text"}
    buttons = [
        {"type": "button", "text": {"type": "plain_text", "text": each.label}, "value": each.says}
        for each in message.buttons
    ]
    return [
        {"type": "section", "text": style | {"text": message.text}},
        {"type": "actions", "elements": buttons},
    ]


class File(Struct):
    name: str | None = None
    url_private_download: str = ""
    size: int = 0
    subtype: str | None = None
    user: str = ""

    def sent_by(self, sender: str) -> RemoteFile:
        spoken = self.subtype == "slack_audio" and self.user == sender
        return RemoteFile(self.name or "file", self.url_private_download, self.size, spoken)


class Attachment(Struct):
    """A shared message, or the preview of a link."""

    text: str = ""
    is_msg_unfurl: bool = False


class Metadata(Struct):
    event_payload: dict[str, object] = {}


class SlackMessage(Struct):
    ts: str
    user: str = ""
    text: str = ""
    subtype: str = ""
    bot_id: str | None = None
    thread_ts: str = ""
    files: list[File] = []
    attachments: list[Attachment] = []
    metadata: Metadata = field(default_factory=Metadata)

    def incoming(self, channel: str, bot_id: str, *, private: bool) -> Iterator[Incoming]:
        """Nothing, unless a person wrote it."""
        if self.user and not self.bot_id and self.subtype in _FROM_PEOPLE:
            yield Incoming(
                id=self.ts,
                chat=channel if private else f"{channel}/{self.thread_ts or self.ts}",
                sender=self.user,
                text=_as_typed(self.text.replace(f"<@{bot_id}>", "")),
                quoted=_as_typed("\n".join(each.text for each in self.attachments if each.is_msg_unfurl)),
                files=tuple(each.sent_by(self.user) for each in self.files),
                group=None if private else Group(channel),
                mentioned=not private,
            )


def _as_typed(text: str) -> str:
    return html.unescape(_TAG.sub(_untagged, text)).strip()


def _untagged(tag: re.Match[str]) -> str:
    target, label = tag[1], tag[2]
    if not label:
        return target
    is_whole = target.endswith(label) or not target.startswith("http")
    return label if is_whole else f"{label} ({target})"


class MessageEvent(SlackMessage, kw_only=True):
    type: str
    channel: str


class Named(Struct):
    id: str


class PressedButton(Struct):
    action_ts: str
    value: str = ""


class Press(Struct):
    user: Named
    channel: Named
    actions: list[PressedButton]

    def incoming(self) -> Iterator[Incoming]:
        if self.channel.id.startswith("D"):  # Questions are asked in private chats alone.
            for action in self.actions:
                yield Incoming(
                    id=action.action_ts, chat=self.channel.id, sender=self.user.id, text=action.value
                )
