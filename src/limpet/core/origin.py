"""Who started a turn, and the rights that come with that."""

from pathlib import Path

from msgspec import Struct

from limpet.settings.channels import ChannelsSettings
from limpet.settings.schema import PermissionSettings

OWNER_SCOPE = "owner"
GROUP_SCOPES = "group:"
"""How the scope of every group in a chat app starts."""


class Origin(Struct, frozen=True, kw_only=True):
    channel: str
    """The way in, as the audit view names it: "terminal", "app", "python"."""
    workspace: Path
    """Where relative paths start."""
    project: Path | None = None
    """The trusted folder that the owner started Limpet in."""
    scope: str = OWNER_SCOPE
    """The memory that the turn reads and writes."""
    guest: bool = False
    """Not the owner's own chat: it sees nothing private, and what would be asked is denied."""
    background: bool = False
    """Work that the owner did not ask for just now."""
    purpose: str = "chat"
    """What the ledger books its turns under."""
    tools: tuple[tuple[str, ...], ...] = ()
    """Lists of name patterns, one from each specialist on the way. A tool must be on every list."""
    ceiling: PermissionSettings | None = None
    """For work that was set up earlier: only the folders and grants that stood then still count."""
    delegates: tuple[str, ...] = ()
    """The specialists that the work passed through, outermost first."""

    @property
    def is_chat_app(self) -> bool:
        return self.channel in ChannelsSettings.__struct_fields__

    def __str__(self) -> str:
        return " > ".join((self.channel, *self.delegates))
