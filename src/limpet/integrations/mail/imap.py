"""An IMAP account as a mailbox. A message's id is FOLDER:VALIDITY:UID, so a stale one never hits another."""

import re
import ssl
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from email.message import EmailMessage
from functools import cached_property
from typing import Any

from imapclient import IMAPClient
from imapclient.datetime_util import format_criteria_date
from imapclient.exceptions import IMAPClientError, LoginError

from limpet.errors import LimpetError, UsageError
from limpet.integrations.accounts import Server
from limpet.integrations.mail.letters import SUMMARY_HEADERS, Letter, summary
from limpet.integrations.mail.mailbox import Query, Summary, Triage
from limpet.integrations.mail.smtp import Smtp
from limpet.integrations.results import line
from limpet.net.clients import PATIENCE_SECONDS
from limpet.settings.accounts import MailSettings

MAX_MESSAGE_BYTES = 60_000_000
LONGEST_THREAD = 200
DATES_AT_ONCE = 500
_SPECIAL = {
    "sent": (rb"\Sent", "Sent", "Sent Items", "Sent Messages"),
    "drafts": (rb"\Drafts", "Drafts"),
    "archive": (rb"\Archive", "Archive", "Archives"),
    "trash": (rb"\Trash", "Trash", "Deleted Items", "Deleted Messages"),
    "spam": (rb"\Junk", "Junk", "Spam"),
    "everything": (rb"\All",),
}
"""The flag of RFC 6154, then the usual names on servers that set none."""
_FLAGS = {"read": r"\Seen", "unread": r"\Seen", "star": r"\Flagged", "unstar": r"\Flagged"}
_GONE = "That message has been moved or deleted. Search for it again."

Criteria = str | list[str]


class Imap:
    def __init__(self, settings: MailSettings, password: str, smtp: Smtp) -> None:
        self._server = server = Server.at(settings.imap_url, "imap", 143, 993)
        self._smtp = smtp
        tls = ssl.create_default_context()
        with self._talking():
            self._client = IMAPClient(
                server.host, server.port, ssl=server.tls, ssl_context=tls, timeout=PATIENCE_SECONDS
            )
            self._client.normalise_times = False
            try:
                if not (server.tls or server.is_local):
                    self._client.starttls(tls)
                self._client.login(settings.username or settings.address, password)
            except (OSError, IMAPClientError):
                self.close()
                raise

    def close(self) -> None:
        with suppress(OSError, IMAPClientError):
            self._client.shutdown()

    def find(self, query: Query, limit: int) -> list[str]:
        texts = [("FROM", query.sender), ("TO", query.to), ("SUBJECT", query.subject)]
        texts = [
            (key, line(text)) for key, text in (*texts, *(("TEXT", each) for each in query.words)) if text
        ]
        plain = ["UNDELETED", *["UNSEEN"] * query.unread]
        plain += [f"{key} {_quoted(text)}" for key, text in texts if text.isascii()]
        # The server counts days in a zone of its own, so the exact times are compared afterwards.
        for key, moment, days in (("SINCE", query.since, -1), ("BEFORE", query.before, 2)):
            if moment:
                plain.append(f"{key} {format_criteria_date(moment + timedelta(days)).decode()}")
        # The library leaves brackets unquoted, but sends what is not ASCII safely, as a literal.
        searches: list[Criteria] = [
            " ".join(plain),
            *([key, text] for key, text in texts if not text.isascii()),
        ]
        with self._talking():
            return self._newest(self._searched(query.folder), searches, limit, query.since, query.before)

    def summaries(self, ids: Sequence[str]) -> list[Summary]:
        wanted = ["FLAGS", "INTERNALDATE", f"BODY.PEEK[HEADER.FIELDS ({' '.join(SUMMARY_HEADERS)})]"]
        with self._talking():
            found = {
                f"{prefix}:{uid}": _summary(f"{prefix}:{uid}", data)
                for prefix, uids in self._by_folder(ids, readonly=True)
                for uid, data in self._client.fetch(uids, wanted).items()
            }
        return [found[each] for each in ids if each in found]

    def content(self, mail_id: str) -> bytes:
        return self._fetch(mail_id, f"BODY.PEEK[]<0.{MAX_MESSAGE_BYTES}>")

    def thread(self, mail_id: str) -> list[str]:
        if not (ancestry := Letter(self._fetch(mail_id, "BODY.PEEK[HEADER]")).ancestry()):
            return [mail_id]
        first = _quoted(ancestry[0])
        kin = f"OR OR HEADER Message-ID {first} HEADER References {first} HEADER In-Reply-To {first}"
        with self._talking():
            usual = [
                mail_id.rsplit(":", 2)[0],
                *map(self._folder, ("inbox", "sent", "archive", "everything")),
            ]
            return self._newest(filter(None, dict.fromkeys(usual)), [f"UNDELETED {kin}"], LONGEST_THREAD)

    def triage(self, ids: Sequence[str], action: Triage) -> None:
        with self._talking():
            for prefix, uids in self._by_folder(ids, readonly=False):
                if len(self._client.fetch(uids, ["FLAGS"])) < len(set(uids)):
                    raise UsageError(_GONE)
                if action in _FLAGS:
                    change = self._client.remove_flags if action.startswith("un") else self._client.add_flags
                    change(uids, [_FLAGS[action]])
                elif (folder := self._made(action)) != prefix.rpartition(":")[0]:
                    self._move(uids, folder)

    def draft(self, message: EmailMessage, answering: str) -> None:
        with self._talking():
            self._client.append(self._made("drafts"), message.as_bytes(), [r"\Draft", r"\Seen"])

    def send(self, message: EmailMessage, recipients: Sequence[str], answering: str) -> str:
        report = self._smtp.send(message, recipients)
        try:
            sent = self._made("sent")
            self._client.select_folder(sent, readonly=True)
            if not self._client.search(
                f"HEADER Message-ID {_quoted(message['Message-ID'])}"
            ):  # Some file it.
                self._client.append(sent, message.as_bytes(), [r"\Seen"])
        except (OSError, IMAPClientError):
            return f"{report} No copy could be put in the Sent folder; do not send it again."
        with suppress(OSError, IMAPClientError, UsageError):
            for _, uids in self._by_folder([answering] if answering else [], readonly=False):
                self._client.add_flags(uids, [r"\Answered"])
        return report

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except LoginError:
            raise LimpetError(
                f"{self._server.host} refused the user name or password. It may want an app password. "
                "Run `limpet connect mail`."
            ) from None
        except (OSError, IMAPClientError) as error:
            raise self._server.unreachable(error) from None

    @cached_property
    def _folders(self) -> dict[str, tuple[bytes, ...]]:
        """Their flags, by name."""
        listed = self._client.list_folders()
        return {str(name): flags for flags, _, name in listed if rb"\noselect" not in map(bytes.lower, flags)}

    def _folder(self, name: str) -> str | None:
        flag, *names = _SPECIAL.get(name.lower(), (None, name))
        usual = {f"{above}{each!s}".lower() for each in names for above in ("", "inbox.", "inbox/")}
        flagged = [folder for folder, flags in self._folders.items() if flag in flags]
        return next(iter(flagged or (each for each in self._folders if each.lower() in usual)), None)

    def _made(self, name: str) -> str:
        if folder := self._folder(name) or (self._folder("everything") if name == "archive" else None):
            return folder
        personal = self._client.namespace().personal if self._client.has_capability("NAMESPACE") else None
        folder = f"{personal[0][0] if personal else ''}{name.capitalize()}"
        self._client.create_folder(folder)
        self._client.subscribe_folder(folder)
        self._folders[folder] = ()
        return folder

    def _searched(self, name: str) -> list[str]:
        if folder := self._folder("everything" if name.lower() == "all" else name):
            return [folder]
        if name.lower() == "all":
            left_out = (self._folder("trash"), self._folder("spam"))
            return [each for each in self._folders if each not in left_out]
        if name.lower() in _SPECIAL:
            return []
        raise UsageError(f"There is no such folder. There are: {line(', '.join(self._folders), 1000)}.")

    def _newest(
        self,
        folders: Iterable[str],
        searches: Sequence[Criteria],
        limit: int,
        since: datetime | None = None,
        before: datetime | None = None,
    ) -> list[str]:
        found: list[tuple[datetime, int, str]] = []
        for folder in folders:
            validity = self._client.select_folder(folder, readonly=True)[b"UIDVALIDITY"]
            hits = (
                set(self._client.search(each, None if isinstance(each, str) else "UTF-8"))
                for each in searches
            )
            uids, enough = sorted(set.intersection(*hits)), len(found) + limit
            while uids and len(found) < enough:
                uids, last = uids[:-DATES_AT_ONCE], uids[-DATES_AT_ONCE:]
                for uid, data in self._client.fetch(last, ["INTERNALDATE"]).items():
                    arrived = data[b"INTERNALDATE"]
                    if not (since and arrived < since) and not (before and arrived >= before):
                        found.append((arrived, uid, f"{folder}:{validity}:{uid}"))
        return [mail_id for *_, mail_id in sorted(found, reverse=True)[:limit]]

    def _by_folder(self, ids: Iterable[str], *, readonly: bool) -> Iterator[tuple[str, list[int]]]:
        """Selects each folder in turn, and gives its FOLDER:VALIDITY with its UIDs."""
        groups = defaultdict(list)
        for mail_id in ids:
            found = re.fullmatch(r"(.+):(\d{1,10}):([1-9]\d{0,9})", mail_id)
            if not (found and found[1] in self._folders):
                raise UsageError("That is not a message's id. Take one from search_mail.")
            groups[found[1], int(found[2])].append(int(found[3]))
        for (folder, validity), uids in groups.items():
            if self._client.select_folder(folder, readonly=readonly)[b"UIDVALIDITY"] != validity:
                raise UsageError(_GONE)
            yield f"{folder}:{validity}", uids

    def _fetch(self, mail_id: str, section: str) -> bytes:
        with self._talking():
            [(_, uids)] = self._by_folder([mail_id], readonly=True)
            if not (data := self._client.fetch(uids, [section]).get(uids[0])):
                raise UsageError(_GONE)
        if len(content := _body(data)) >= MAX_MESSAGE_BYTES:
            raise LimpetError(
                f"That message is over {MAX_MESSAGE_BYTES // 10**6} MB. Open it in a mail program."
            )
        return content

    def _move(self, uids: list[int], folder: str) -> None:
        if self._client.has_capability("MOVE"):
            self._client.move(uids, folder)
            return
        self._client.copy(uids, folder)
        self._client.delete_messages(uids)
        if self._client.has_capability("UIDPLUS"):  # A plain EXPUNGE would take other messages too.
            self._client.uid_expunge(uids)


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"'))


def _body(data: dict[bytes, Any]) -> bytes:
    return next((value or b"" for key, value in data.items() if key.startswith(b"BODY[")), b"")


def _summary(mail_id: str, data: dict[bytes, Any]) -> Summary:
    flags = data[b"FLAGS"]
    return summary(
        mail_id,
        _body(data),
        time=data[b"INTERNALDATE"].timestamp(),
        unread=rb"\Seen" not in flags,
        starred=rb"\Flagged" in flags,
        important=b"$Important" in flags,
    )
