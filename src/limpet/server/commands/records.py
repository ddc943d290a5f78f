"""What was spent, what was done, and what stands allowed."""

import asyncio
from pathlib import Path
from typing import Annotated

import msgspec

from limpet.home import Parts
from limpet.schedule.runs import Runs
from limpet.server.client import Client, Frame
from limpet.server.commands.base import Command, Limit, Offset, Service

CHATS_LISTED = 10


class GetUsage(Command):
    days: Annotated[int, msgspec.Meta(ge=1, le=366)] = 30

    async def run(self, service: Service, client: Client) -> Frame:
        # A busy year takes long enough to add up that every chat would stall.
        return await asyncio.to_thread(self._added_up, service.assistant.parts)

    def _added_up(self, parts: Parts) -> Frame:
        ledger = parts.ledger
        dearest = [(key, total) for key, total in ledger.by("session", self.days).items() if key]
        chats = [(key, parts.sessions.get(key), total) for key, total in dearest[:CHATS_LISTED]]

        def job_title(run_id: str) -> str | None:
            """Research is billed to its run, which is no chat."""
            run = Runs(parts.home.database).get(run_id)
            return run.title if run else None

        return {
            "type": "usage",
            "today": ledger.today(),
            "caps": parts.settings.budget,
            "days": ledger.by_day_and_purpose(self.days),
            "models": ledger.by("model", self.days),
            "sessions": [
                {"session_id": key, "title": session and session.title, "job": job_title(key), "total": total}
                for key, session, total in chats
            ],
        }


class ListActivity(Command):
    limit: Limit = 50
    offset: Offset = 0

    async def run(self, service: Service, client: Client) -> Frame:
        sessions = service.assistant.parts.sessions
        items = []
        for entry in service.assistant.home.audit.recent(self.limit, self.offset):
            chat = sessions.find(sessions.lineage(entry.session)[-1])
            items.append(msgspec.structs.asdict(entry) | {"session_id": chat.id, "title": chat.title})
        return {"type": "activity", "items": items}


class ListGrants(Command):
    async def run(self, service: Service, client: Client) -> Frame:
        grants = service.assistant.home.grants
        return {
            "type": "grants",
            "items": grants.stored(),
            "folders": [
                {"path": str(path), "trusted": trusted} for path, trusted in grants.folders().items()
            ],
            "configured": service.assistant.parts.settings.permissions,
        }


class RevokeGrant(Command):
    id: int

    async def run(self, service: Service, client: Client) -> None:
        service.assistant.home.grants.revoke(self.id)
        service.hub.changed("grants")


class RevokeFolder(Command):
    path: str

    async def run(self, service: Service, client: Client) -> None:
        service.assistant.home.grants.forget_folder(Path(self.path))
        service.hub.changed("grants")
