"""Where the terminal's turns run."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Protocol

from limpet.cli.common import is_interactive
from limpet.cli.remote import RemoteAssistant
from limpet.core.events import Approver, Event
from limpet.paths import Paths
from limpet.progress import Report
from limpet.system.presence import find_service


class Conversation(Protocol):
    """What the terminal needs of a `limpet.Chat`."""

    id: str

    def stream(
        self, text: str, *, attachments: Iterable[Path] = (), approver: Approver | None = None
    ) -> AsyncGenerator[Event, None]: ...

    def pipeline(
        self, agents: str, task: str, *, approver: Approver | None = None
    ) -> AsyncGenerator[Event, None]: ...

    def resume(self, approver: Approver | None) -> AsyncGenerator[Event, None]: ...

    def steer(self, text: str) -> bool: ...

    def cancel(self) -> bool: ...


class Connection(Protocol):
    def session(self, session_id: str | None = None, *, agent: str | None = None) -> Conversation: ...


@asynccontextmanager
async def connect(report: Report) -> AsyncIterator[Connection]:
    """The running service if there is one, which is quicker and shares its turns with the app."""
    paths = Paths.discover()
    service = find_service(paths)
    if paths.passphrase.exists():
        from limpet.cli.passphrase import require_passphrase

        require_passphrase(paths, service)
    if is_interactive():
        from limpet.cli.welcome import welcome

        await welcome()
    if service and service.works_as_this_process_would and not service.tls:
        yield RemoteAssistant(service, report)
        return

    from limpet.assistant import Assistant

    async with Assistant(channel="terminal", report=report) as assistant:
        yield assistant
