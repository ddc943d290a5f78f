"""A home that is thrown away afterwards. It shares only the owner's models and ledger."""

import shutil
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from typing import Any

from limpet.chat import Chat
from limpet.checkup import tides
from limpet.core.caller import Caller
from limpet.core.dispatch import go_ahead
from limpet.core.ledger import Charge
from limpet.core.model import Model, ModelError, Reply, Request
from limpet.core.origin import Origin
from limpet.core.tool import ToolError
from limpet.core.toolbox import PLUMBING
from limpet.home import Home, Parts
from limpet.paths import Paths, private_folder
from limpet.runner import Runner
from limpet.settings import Settings
from limpet.settings.schema import AgentSettings, ContextSettings, MemorySettings, UserSettings
from limpet.staging import Extensions

CHARGE = Charge("model check")
MOST_ROUNDS = 5
LONGEST_REPLY = 2048
_HARMLESS = frozenset(
    {*PLUMBING, "get_time", tides.tide_table.name}
    | {"recall", "remember", "search_notes", "relations"}
    | {"read_file", "write_file", "edit_file", "list_dir", "search_files"}
)


class OwnersCaller(Caller):
    """Books each call on the owner's ledger, under one purpose and no chat."""

    failure: ModelError | None = None
    """Why the last call failed. A turn's events tell that in words only."""

    async def call(
        self, models: Sequence[Model], request: Request, charge: Charge, *watchers: Any, **named: Any
    ) -> Reply:
        self.failure = None
        try:
            return await super().call(models, request, CHARGE, *watchers, **named)
        except ModelError as error:
            self.failure = error
            raise


class ScratchHome(Home):
    def __init__(self, folder: Path, owner: Parts, model_name: str | None) -> None:
        super().__init__(Paths(folder, folder, owner.home.paths.cache))
        self.caller = OwnersCaller(owner.ledger)
        self.runner = Runner(self, Extensions())
        self._models = owner.models
        theirs = owner.settings
        # No fallback may answer in the model's place, and recall by keyword needs no download.
        self._settings = Settings(
            provider=theirs.provider,
            agent=AgentSettings(
                model=model_name or theirs.agent.model,
                background_model=None if model_name else theirs.agent.background_model,
                max_tokens=min(theirs.agent.max_tokens, LONGEST_REPLY),
                max_tool_rounds=MOST_ROUNDS,
            ),
            user=UserSettings(timezone=theirs.user.timezone),
            context=ContextSettings(auto_extract=False),
            memory=MemorySettings(embed_provider="none"),
        )

    def parts(self, project: Path | None = None) -> Parts:
        parts = Parts(self, self._settings, project)
        parts.models, parts.caller = self._models, self.caller
        return parts

    async def choose_model(self) -> bool:
        return False

    def chat(self, name: str) -> Chat:
        """A chat with a folder and a memory of its own, so that no task helps or hinders another."""
        workspace = private_folder(self.paths.workspace / name)
        chat = Chat(self.runner, name, Origin(channel="terminal", workspace=workspace, scope=name))
        chat.use_model(self._settings.agent.model)
        return chat


@asynccontextmanager
async def scratch_home(owner: Parts, model_name: str | None) -> AsyncIterator[ScratchHome]:
    """The model is offered the usual tools, but none that reaches beyond this home will run."""
    with tempfile.TemporaryDirectory(prefix="limpet-check-", ignore_cleanup_errors=True) as folder:
        home = ScratchHome(Path(folder).resolve(), owner, model_name)  # noqa: ASYNC240
        shutil.copy(tides.__file__, private_folder(home.paths.tools))
        before = go_ahead.set(_only_harmless)
        try:
            async with aclosing(home), aclosing(home.runner):
                yield home
        finally:
            go_ahead.reset(before)


async def _only_harmless(name: str) -> None:
    if name not in _HARMLESS:
        raise ToolError(f"{name} is switched off here. Use another tool.")
