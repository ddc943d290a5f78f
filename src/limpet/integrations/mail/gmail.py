"""Gmail as a mailbox."""

import base64
import io
import re
import secrets
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from email.message import EmailMessage
from itertools import islice

import msgspec

from limpet.errors import UsageError
from limpet.integrations.google.api import Api, GoneError, Json
from limpet.integrations.mail.letters import SUMMARY_HEADERS, summary
from limpet.integrations.mail.mailbox import Query, Summary, Triage
from limpet.integrations.results import line

AT_ONCE = 4
LARGEST_PAGE = 500
_ME = "/gmail/v1/users/me"
_LABELS = {"inbox": "INBOX", "sent": "SENT", "drafts": "DRAFT", "trash": "TRASH", "spam": "SPAM"}
_CHANGES: dict[Triage, tuple[list[str], list[str]]] = {
    "read": ([], ["UNREAD"]),
    "unread": (["UNREAD"], []),
    "star": (["STARRED"], []),
    "unstar": ([], ["STARRED"]),
    "archive": ([], ["INBOX"]),
    "inbox": (["INBOX"], ["TRASH", "SPAM"]),
    "trash": (["TRASH"], ["INBOX"]),
}
"""The labels to add, and those to remove."""


class Gmail:
    def __init__(self, api: Api) -> None:
        self._api = api

    def close(self) -> None:
        self._api.close()

    def address(self) -> str:
        return str(self._api.get(f"{_ME}/profile")["emailAddress"])

    def find(self, query: Query, limit: int) -> list[str]:
        folder = query.folder.lower()
        terms = [_phrase(word) for word in query.words]
        fields = {"from": query.sender, "to": query.to, "subject": query.subject}
        terms += [f"{name}:{_phrase(text)}" for name, text in fields.items() if text]
        # As seconds, since Gmail reads a date in Californian time.
        moments = {"after": query.since, "before": query.before}
        terms += [f"{name}:{moment.timestamp():.0f}" for name, moment in moments.items() if moment]
        terms += ["is:unread"] * query.unread + ["-in:inbox -in:sent -in:drafts"] * (folder == "archive")
        found = self._api.listed(
            f"{_ME}/messages",
            "messages",
            q=" ".join(terms),
            labelIds=[] if folder in ("all", "archive") else [self._label(folder)],
            includeSpamTrash=folder in ("trash", "spam"),
            maxResults=min(limit, LARGEST_PAGE),
        )
        return [each["id"] for each in islice(found, limit)]

    def summaries(self, ids: Sequence[str]) -> list[Summary]:
        with ThreadPoolExecutor(AT_ONCE) as pool:
            return list(filter(None, pool.map(self._summary, ids)))

    def content(self, mail_id: str) -> bytes:
        return base64.urlsafe_b64decode(self._message(mail_id, format="raw")["raw"] + "==")

    def thread(self, mail_id: str) -> list[str]:
        thread = self._api.get(f"{_ME}/threads/{self._thread_id(mail_id)}", format="minimal")
        sent = [each for each in thread["messages"] if "DRAFT" not in each.get("labelIds", ())]
        return [each["id"] for each in sorted(sent, key=lambda each: -int(each["internalDate"]))]

    def triage(self, ids: Sequence[str], action: Triage) -> None:
        add, remove = _CHANGES[action]
        change = {"ids": [_checked(each) for each in ids], "addLabelIds": add, "removeLabelIds": remove}
        self._api.call("POST", f"{_ME}/messages/batchModify", json=change)

    def draft(self, message: EmailMessage, answering: str) -> None:
        self._upload("drafts", {"message": self._threaded(answering)}, message)

    def send(self, message: EmailMessage, recipients: Sequence[str], answering: str) -> str:
        self._upload("messages/send", self._threaded(answering), message)  # To whom its headers name.
        return f"Sent to {', '.join(recipients)}."

    def _label(self, folder: str) -> str:
        if folder in _LABELS:
            return _LABELS[folder]
        labels = {each["name"].lower(): each["id"] for each in self._api.get(f"{_ME}/labels")["labels"]}
        if folder not in labels:
            raise UsageError(f"There is no such folder. There are: {line(', '.join(labels), 1000)}.")
        return str(labels[folder])

    def _message(self, mail_id: str, **query: object) -> Json:
        return self._api.get(f"{_ME}/messages/{_checked(mail_id)}", **query)

    def _summary(self, mail_id: str) -> Summary | None:
        try:
            found = self._message(mail_id, format="metadata", metadataHeaders=SUMMARY_HEADERS)
        except GoneError:  # Since it was listed. A draft gets a new id each time that it is saved.
            return None
        headers = (
            f"{each['name']}: {line(each['value'], 2000)}\n" for each in found["payload"].get("headers", ())
        )
        labels = found.get("labelIds", ())
        return summary(
            mail_id,
            "".join(headers).encode(),
            time=int(found["internalDate"]) / 1000,
            unread="UNREAD" in labels,
            starred="STARRED" in labels,
            important="IMPORTANT" in labels,
        )

    def _thread_id(self, mail_id: str) -> str:
        return str(self._message(mail_id, format="minimal")["threadId"])

    def _threaded(self, answering: str) -> Json:
        return {"threadId": self._thread_id(answering)} if answering else {}

    def _upload(self, path: str, metadata: Json, message: EmailMessage) -> None:
        boundary = secrets.token_hex(16)
        pieces = {"application/json": msgspec.json.encode(metadata), "message/rfc822": message.as_bytes()}
        body = b"".join(
            f"--{boundary}\r\nContent-Type: {kind}\r\n\r\n".encode() + piece + b"\r\n"
            for kind, piece in pieces.items()
        )
        self._api.call(
            "POST",
            f"/upload{_ME}/{path}",
            {"Content-Type": f"multipart/related; boundary={boundary}"},
            params={"uploadType": "multipart"},
            data=io.BytesIO(body + f"--{boundary}--".encode()),
        )


def _phrase(text: str) -> str:
    """Gmail's searches have no way to escape a quotation mark, and ignore it in mail."""
    return '"{}"'.format(line(text.replace('"', " ")))


def _checked(mail_id: str) -> str:
    if not re.fullmatch(r"[0-9a-zA-Z]+", mail_id):
        raise UsageError("That is not a message's id. Take one from search_mail.")
    return mail_id
