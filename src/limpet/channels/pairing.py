"""A stranger gets a code and nothing else. Approving it adds them to `allow` in the settings."""

import re
import secrets
import time

import msgspec

from limpet.channels.conversations import Conversations, Correspondent
from limpet.channels.setup import allowed, save_channel
from limpet.errors import UsageError
from limpet.home import Home
from limpet.notifications import Outbox

CODE_SECONDS = 3600
MAX_REQUESTS = 20
"""For each channel at a time. Further strangers get silence."""
_CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
_CODE_LENGTH = 6
_CURRENT = "abs(time - ?) < ?"  # A code must not last for days because the clock was put back.


class PairingRequest(Correspondent, frozen=True, kw_only=True):
    code: str
    time: float

    @property
    def invitation(self) -> str:
        whom = "this group" if self.is_group else "you"
        return (
            f"I don't know {whom} yet. If you are my owner, approve this within an hour, in the app or with "
            f"`limpet channels approve {self.code}`"
        )


class Pairing:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._database = home.database

    def request(self, who: Correspondent) -> PairingRequest | None:
        """None if they have a code already, or too many others have."""
        waiting = [each.party for each in self.requests() if each.channel == who.channel]
        if who.party in waiting or len(waiting) >= MAX_REQUESTS:
            return None
        code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))
        row = who.columns | {"code": code, "time": time.time()}
        with self._database.transaction() as connection:
            connection.execute(
                f"DELETE FROM pairing_requests WHERE NOT {_CURRENT}", (time.time(), CODE_SECONDS)
            )
            connection.execute(
                "INSERT INTO pairing_requests "
                "VALUES (:code, :channel, :address, :party, :name, :is_group, :position, :time)",
                row,
            )
        return msgspec.convert(row, PairingRequest)

    def requests(self) -> list[PairingRequest]:
        rows = self._database.rows(
            f"SELECT * FROM pairing_requests WHERE {_CURRENT} ORDER BY time", (time.time(), CODE_SECONDS)
        )
        return [msgspec.convert(dict(row), PairingRequest, strict=False) for row in rows]

    def find(self, code: str) -> PairingRequest:
        for request in self.requests():
            if request.code == re.sub(r"\W", "", code).upper():
                return request
        raise UsageError(
            f"No request has the code {code!r}. A code lasts an hour; write to the bot for a new one."
        )

    def approve(self, code: str) -> PairingRequest:
        request = self.find(code)
        parties = dict.fromkeys([*allowed(self._home, request.channel), request.party])
        save_channel(self._home, request.channel, {"allow": list(parties)})
        welcome = "Mention me to ask something." if request.is_group else "What can I do for you?"
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM pairing_requests WHERE code = ?", (request.code,))
            conversation = Conversations(self._database, request.channel).heard_from(request)
            Outbox(self._database).post(f"Paired. {welcome}", chat=conversation.session, priority="reply")
        return request

    def revoke(self, channel: str, party: str) -> None:
        parties = allowed(self._home, channel)
        if party not in parties:
            raise UsageError(f"{party!r} is not paired on {channel}. `limpet channels` lists who is.")
        save_channel(self._home, channel, {"allow": [each for each in parties if each != party]})
