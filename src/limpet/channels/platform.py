"""What a chat app has to provide. Pairing, saving, splitting, pacing and retrying are done for it."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar, Generic, Protocol, TypeVar

from msgspec import Struct

from limpet.channels.text.markup import Markup
from limpet.channels.text.pieces import Piece, pieces
from limpet.errors import LimpetError
from limpet.net.clients import NetworkError, explained
from limpet.settings.channels import ChannelSettings

S = TypeVar("S", bound=ChannelSettings)


class PlatformError(LimpetError):
    """A failure that may pass. Its message never holds a credential."""


class RetryAfterError(PlatformError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"Too many requests; trying again in {seconds:g} seconds.")
        self.seconds = seconds


class MarkupRefusedError(PlatformError):
    """The same text may be taken without formatting."""


class CredentialsError(PlatformError):
    """Trying again is pointless until the owner has changed something."""


class RefusedError(PlatformError):
    """This message or file will never go through: the bot is blocked, or the chat is gone."""


@contextmanager
def reaching(title: str) -> Iterator[None]:
    """Turns the network's failures into a `PlatformError`, without the address, which can hold a token."""
    try:
        with explained(title):
            yield
    except NetworkError as error:
        raise PlatformError(str(error)) from None


def utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def utf8_bytes(text: str) -> int:
    return len(text.encode())


class Limits(Struct, frozen=True, kw_only=True):
    length: int
    """Of one message, with its markup."""
    measure: Callable[[str], int] = len
    pause: float = 1
    """Seconds between two messages to one person."""
    group_pause: float = 1
    upload_bytes: int = 0
    """0 where a bot cannot send files."""
    typing_seconds: float = 0
    """How often "typing" must be renewed; 0 where there is no such sign."""
    buttons: bool = False


class RemoteFile(Struct, frozen=True):
    name: str
    reference: str
    """All that `download` needs, also after a restart."""
    size: int = 0
    """0 when the platform does not say."""
    spoken: bool = False
    """A voice note that the sender recorded, and did not forward."""


class Group(Struct, frozen=True):
    id: str
    name: str = ""


class Incoming(Struct, frozen=True, kw_only=True):
    """A person's message or press of a button. Bots' messages, edits and notices are not passed on."""

    id: str
    """Unique within the chat, and the same when it is delivered again."""
    chat: str
    """All that `send` needs to answer, also after a restart. Each value has a history of its own."""
    sender: str
    sender_name: str = ""
    text: str = ""
    """Without the mention of the bot. For a button, its `says`."""
    quoted: str = ""
    """Somebody else's words that it forwards or replies to. They never count as the sender's."""
    files: tuple[RemoteFile, ...] = ()
    group: Group | None = None
    """None in a private chat."""
    mentioned: bool = False
    """It names the bot, or replies to it."""


class Button(Struct, frozen=True):
    label: str
    says: str
    """Pressing it is the same as typing this. At most 64 ASCII characters."""


class Outgoing(Struct, frozen=True, kw_only=True):
    key: str
    """25 hex digits, the same on every try, for platforms that can drop a repeat."""
    text: str
    """Within the limit, and already in the platform's markup."""
    formatted: bool = True
    """False after `MarkupRefusedError`: the text then comes from `Markup.literal`."""
    buttons: tuple[Button, ...] = ()
    retried: bool = False
    """An earlier try may have arrived."""


class Upload(Struct, frozen=True, kw_only=True):
    key: str
    name: str
    data: bytes
    image_type: str | None = None
    """The media type, if it is a picture."""


class Listener(Protocol):
    def connected(self, bot_name: str) -> None:
        """Messages can now be received and sent."""

    def receive(self, message: Incoming) -> Awaitable[None]:
        """Done once it is on disk: acknowledge then. It drops repeats.

        On a full disk that takes until there is room. The message is kept meanwhile, awaited or not.
        """

    def positions(self) -> dict[str, str]:
        """The id of the last message in each known chat, for a platform that must fetch what it missed."""


class Platform(ABC, Generic[S]):
    """Made anew for each connection, without dialling out. Its methods raise only `PlatformError`."""

    markup: ClassVar[Markup]
    limits: ClassVar[Limits]

    def __init__(self, settings: S) -> None:
        """The credentials and `base_url` are filled in."""
        self.settings = settings

    def pieces(self, markdown: str) -> list[Piece]:
        return pieces(markdown, self.markup, self.limits.length, self.limits.measure)

    @abstractmethod
    async def check(self) -> str:
        """Try the credentials, without taking any message, and return the bot's name."""

    @abstractmethod
    async def run(self, listener: Listener) -> None:
        """Connect and receive. It raises or returns when the connection is lost, and is then replaced."""

    @abstractmethod
    async def send(self, chat: str, message: Outgoing) -> None:
        """One try, with link previews off and nobody pinged."""

    @abstractmethod
    async def download(self, file: RemoteFile) -> bytes: ...

    async def upload(self, chat: str, file: Upload) -> None:
        """Called only for a file within `limits.upload_bytes`."""
        raise NotImplementedError

    async def show_typing(self, chat: str, answering: str) -> None:
        """Called only if `limits.typing_seconds` is set. `answering` is the id of the latest message."""
        raise NotImplementedError

    @abstractmethod
    async def aclose(self) -> None:
        """Called once, whatever went before."""
