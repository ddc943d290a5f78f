"""One owner's data, and the parts that work on it. This is where the parts are wired together.

Everything is built on first use, so that a command pays only for what it touches.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from limpet.core.audit import Audit
from limpet.core.grants import Grants
from limpet.core.ledger import Ledger
from limpet.core.origin import Origin
from limpet.core.sessions import Sessions
from limpet.database import Database
from limpet.memory.turns import turn_memories
from limpet.paths import Paths, private_folder
from limpet.progress import Report, silent
from limpet.settings import Settings, load_settings
from limpet.vault.keys import Keys

if TYPE_CHECKING:
    from limpet.agents.specialists import Specialists
    from limpet.core.caller import Caller
    from limpet.core.model import Model
    from limpet.memory.engine import MemoryEngine
    from limpet.memory.keeper import Keeper
    from limpet.memory.store import MemoryStore
    from limpet.models import Models
    from limpet.models.proposal import Proposal
    from limpet.tools.mcp import McpServers
    from limpet.tools.skills import Skills
    from limpet.workers.crew import Crew

T = TypeVar("T")
log = logging.getLogger(__name__)


class Home:
    """What lasts as long as the process: the database, the keys, and whatever is costly to start."""

    def __init__(self, paths: Paths, report: Report = silent) -> None:
        self.paths = paths
        self.report = report
        self.keys = Keys(paths)
        self._proposal: Proposal | None = None
        self._kept: dict[bytes, Any] = {}
        self._closing = AsyncExitStack()

    @cached_property
    def database(self) -> Database:
        database = Database(self.paths.database)
        self._closing.callback(database.close)
        return database

    @property
    def grants(self) -> Grants:
        return Grants(self.database)

    @property
    def audit(self) -> Audit:
        return Audit(self.database)

    def origin(self, channel: str, folder: Path | None = None) -> Origin:
        """The owner's rights, when working in a folder. It counts only once they have trusted it."""
        folder = folder.resolve() if folder else None
        project = folder if folder and self.grants.is_trusted(folder) else None
        return Origin(
            channel=channel, workspace=project or private_folder(self.paths.workspace), project=project
        )

    def parts(self, project: Path | None = None) -> Parts:
        """The parts under the settings as they are now, so that a change applies from the next turn."""
        settings = load_settings(self.paths, project)
        if self._proposal and not settings.provider.name and not settings.provider.base_url:
            settings = self._proposal.applied(settings)
        self.keys.hide(*settings.channels.secrets, settings.server.api_key)
        return Parts(self, settings, project)

    async def choose_model(self) -> bool:
        """With no provider set, take what this machine offers, and say so once. Returns whether it did."""
        from limpet.models.proposal import propose

        if proposal := await propose(self.parts().settings, self.keys):
            self._proposal = proposal
            if proposal.mark_told(self.paths):
                log.warning("%s", proposal.explanation)
        return bool(proposal)

    def scrub(self, text: str) -> str:
        """Text as it may be stored and sent: without keys, and without bytes that are not text."""
        return self.keys.redact(text)

    def keep(self, build: Callable[[], T], *inputs: object) -> T:
        """One instance of a costly part for each set of the settings that it depends on."""
        key = msgspec.json.encode(inputs)
        if key not in self._kept:
            self._kept[key] = build()
            self._closing.push_async_callback(self._kept[key].aclose)
        kept: T = self._kept[key]
        return kept

    async def aclose(self) -> None:
        await self._closing.aclose()


class Parts:
    """The parts under one reading of the settings."""

    def __init__(self, home: Home, settings: Settings, project: Path | None) -> None:
        self.home = home
        self.settings = settings
        self.project = project

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.home.database, self.settings)

    @cached_property
    def caller(self) -> Caller:
        from limpet.core.caller import Caller

        return Caller(self.ledger)

    @cached_property
    def sessions(self) -> Sessions:
        return Sessions(self.home.database, lambda chat, stored: self.memory.add(turn_memories(chat, stored)))

    @cached_property
    def models(self) -> Models:
        from limpet.models import Models

        home, settings = self.home, self.settings
        return home.keep(
            lambda: Models(settings, home.keys, home.paths, home.report),
            "models",
            settings.provider,
            settings.agent.model,
        )

    @cached_property
    def crew(self) -> Crew:
        from limpet.workers.crew import Crew

        address = self.settings.workers.postgres
        return self.home.keep(lambda: Crew(address, self.home.keys), "crew", address)

    @cached_property
    def memory(self) -> MemoryStore:
        from limpet.memory.store import MemoryStore

        home, settings, database = self.home, self.settings, self.home.database
        return home.keep(
            lambda: MemoryStore(database, settings, home.keys, home.paths, home.report, self.crew),
            "memory",
            settings.memory,
            settings.context,
            settings.user,
            settings.budget,
            settings.workers,
        )

    @cached_property
    def keeper(self) -> Keeper:
        from limpet.memory.keeper import Keeper

        home = self.home
        return Keeper(
            home.database, self.memory, self.sessions, home.paths, self.settings, home.keys, _renew_copies
        )

    @cached_property
    def engine(self) -> MemoryEngine:
        from limpet.memory.engine import MemoryEngine

        return MemoryEngine(self.settings, self.memory, self.keeper, self.caller, self.side_models)

    @cached_property
    def specialists(self) -> Specialists:
        from limpet.agents.specialists import Specialists

        return Specialists(self.home.paths, self.settings)

    @cached_property
    def skills(self) -> Skills:
        from limpet.tools.skills import Skills

        return Skills(self.home.paths, self.project)

    def mcp(self, taken: Sequence[str]) -> McpServers:
        from limpet.tools.mcp import McpServers

        home, settings = self.home, self.settings
        return home.keep(
            lambda: McpServers(settings, home.keys, home.paths, taken), "mcp", settings.mcp_servers
        )

    def chat_models(self, name: str | None) -> list[Model]:
        """The named model, or else the default, then the fallbacks."""
        return [self.models.get(each) for each in (name, *self.settings.agent.fallback_models)]

    def side_models(self, chat_models: Sequence[Model]) -> Sequence[Model]:
        background = self.settings.agent.background_model
        return [self.models.get(background)] if background else chat_models


def _renew_copies(keeper: Keeper, scopes: set[str]) -> None:
    from limpet.colony.keeping import rewrite_streams

    rewrite_streams(keeper, scopes)
