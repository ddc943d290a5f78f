"""Google's sign-in, Gmail and Calendar on loopback, written from their REST references.

`google_description` checks it against Google's discovery documents.
"""

import base64
import hashlib
import json
import re
import secrets
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.utils import getaddresses
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlencode, urlsplit
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr

OWNER = "owner@example.org"
CLIENT = {"client_id": "1.apps.example", "client_secret": "a-client-secret"}
PAGE = 7
"""Google may give fewer than were asked for."""


class RefusalError(Exception):
    def __init__(self, status, reason):
        self.status = status
        self.body = {"error": {"code": status, "message": reason, "errors": [{"reason": reason}]}}


def paged(request, key, items, largest):
    size, start = int(request.query.get("maxResults", 100)), int(request.query.get("pageToken", 0))
    if size > largest:
        raise RefusalError(400, "invalidParameter")
    end = start + min(size, PAGE)
    page = {key: items[start:end]} if items else {}
    return page | ({"nextPageToken": str(end)} if end < len(items) else {})


class SignIn:
    def __init__(self):
        self.refresh_tokens, self.access_tokens, self.codes = {"a-refresh-token"}, set(), {}
        self.withheld = ""

    def consent(self, url):
        """Where the browser goes once the owner agrees."""
        query = {key: value for key, [value] in parse_qs(urlsplit(url).query).items()}
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+", query["redirect_uri"])
        assert (query["response_type"], query["code_challenge_method"]) == ("code", "S256")
        self.codes[code := secrets.token_hex()] = query
        return f"{query['redirect_uri']}/?{urlencode({'code': code, 'state': query['state']})}"

    def token(self, body):
        form = {key: value for key, [value] in parse_qs(body.decode()).items()}
        if not CLIENT.items() <= form.items():
            return 401, {"error": "invalid_client"}
        answer = {"access_token": secrets.token_hex(), "expires_in": 3599}
        if asked := self.codes.pop(form.get("code"), None):
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            if (proof.decode().rstrip("="), form["redirect_uri"]) != (
                asked["code_challenge"],
                asked["redirect_uri"],
            ):
                return 400, {"error": "invalid_grant"}
            answer |= {
                "refresh_token": secrets.token_hex(),
                "scope": asked["scope"].replace(self.withheld, ""),
            }
            self.refresh_tokens.add(answer["refresh_token"])
        elif form.get("refresh_token") not in self.refresh_tokens:
            return 400, {"error": "invalid_grant"}
        self.access_tokens.add(answer["access_token"])
        return 200, answer


class Gmail:
    def __init__(self):
        self.messages, self.sent = {}, []

    def add(self, content, labels=("INBOX", "UNREAD"), at=None, thread=None):
        parsed, mail_id = message_from_bytes(content, policy=policy.default), secrets.token_hex(8)
        if thread is None:
            kin = (each for each in self.messages.values() if each.name in str(parsed["References"]))
            thread = next((each.thread for each in kin), None)
        self.messages[mail_id] = SimpleNamespace(
            id=mail_id,
            thread=thread or mail_id,
            content=content,
            parsed=parsed,
            name=str(parsed["Message-ID"] or mail_id),
            labels=set(labels),
            at=at or time.time(),
        )

    def handle(self, request):
        match request.method, request.path.partition("/users/me/")[2].split("/"):
            case "GET", ["profile"]:
                return {"emailAddress": OWNER}
            case "GET", ["labels"]:
                return {"labels": [{"id": "INBOX", "name": "INBOX"}]}
            case "GET", ["messages"]:
                return self.list(request)
            case "GET", ["messages", mail_id] if mail_id in self.messages:
                return self._shown(
                    self.messages[mail_id], request.query["format"], request.lists.get("metadataHeaders")
                )
            case "GET", ["threads", thread]:
                kin = (each for each in self.messages.values() if each.thread == thread)
                return {"messages": [self._shown(each, "minimal") for each in kin]}
            case "POST", ["messages", "batchModify"]:
                change = json.loads(request.body)
                for each in map(self.messages.get, change["ids"]):
                    each.labels = each.labels - set(change["removeLabelIds"]) | set(change["addLabelIds"])
                return None
            case "POST", (["messages", "send"] | ["drafts"]) as path:
                return self._upload(request, is_draft=path == ["drafts"])
        raise RefusalError(404, "notFound")

    def list(self, request):
        hidden = set() if request.query.get("includeSpamTrash") == "true" else {"SPAM", "TRASH"}
        terms = re.findall(r'(-?\w+:)?(?:"([^"]*)"|(\S+))', request.query.get("q", ""))
        found = [
            {"id": each.id, "threadId": each.thread}
            for each in sorted(self.messages.values(), key=lambda each: -each.at)
            if not each.labels & hidden and request.query.get("labelIds") in (None, *each.labels)
            if all(self._matches(each, key, (quoted or bare).lower()) for key, quoted, bare in terms)
        ]
        return paged(request, "messages", found, 500)

    def _matches(self, mail, key, value):
        match key:
            case "from:" | "to:" | "subject:":
                return value in str(mail.parsed[key[:-1]]).lower()
            case "after:" | "before:":
                return (mail.at >= int(value)) == (key == "after:")
            case "is:" | "-in:":
                return (value.upper().removesuffix("S") in mail.labels) == (key == "is:")
        return value in f"{mail.parsed['Subject']} {mail.parsed.get_body().get_content()}".lower()

    def _shown(self, mail, form, headers=None):
        shown = {"id": mail.id, "threadId": mail.thread, "internalDate": str(int(mail.at * 1000))}
        if mail.labels:
            shown["labelIds"] = sorted(mail.labels)
        if form == "raw":
            shown["raw"] = base64.urlsafe_b64encode(mail.content).decode()
        if form == "metadata":
            asked = [(key, value) for key, value in mail.parsed.items() if not headers or key in headers]
            shown["payload"] = {"headers": [{"name": key, "value": str(value)} for key, value in asked]}
        return shown

    def _upload(self, request, is_draft):
        kind, _, boundary = request.headers["Content-Type"].partition("; boundary=")
        if (request.path[:8], request.query["uploadType"], kind) != (
            "/upload/",
            "multipart",
            "multipart/related",
        ):
            raise RefusalError(400, "badContent")
        pieces = request.body.split(f"--{boundary}".encode())[1:3]
        metadata, content = (piece.partition(b"\r\n\r\n")[2][:-2] for piece in pieces)
        metadata, parsed = json.loads(metadata), message_from_bytes(content, policy=policy.default)
        thread = (metadata["message"] if is_draft else metadata).get("threadId", "")
        self.add(content, ["DRAFT" if is_draft else "SENT"], thread=thread)
        if not is_draft:
            named = getaddresses(value for key in ("To", "Cc", "Bcc") for value in parsed.get_all(key, ()))
            del parsed["Bcc"]
            self.sent.append(([address for _, address in named], parsed))
        return {"id": list(self.messages)[-1]}


def moment(written):
    if "date" in written:
        return datetime.fromisoformat(written["date"]).replace(tzinfo=UTC)
    return datetime.fromisoformat(written["dateTime"]).astimezone(ZoneInfo(written.get("timeZone", "UTC")))


def _remains(event):
    """All that is promised of a cancelled event."""
    return {
        key: event[key] for key in ("id", "status", "recurringEventId", "originalStartTime") if key in event
    }


class Calendar:
    def __init__(self):
        self.events, self.told = {}, []

    def add(self, **event):
        event = {"id": secrets.token_hex(8), "organizer": {"email": OWNER, "self": True}} | event
        if not event.get("recurrence"):
            event.pop("recurrence", None)
        return self._save(event | {"iCalUID": f"{event['id']}@google.com"})

    def handle(self, request):
        match request.method, request.path.split("/")[3:]:
            case "GET", ["users", "me", "calendarList"]:
                return {"items": [{"id": OWNER, "summary": "Main", "primary": True, "accessRole": "owner"}]}
            case "GET", ["calendars", "primary", "events"]:
                return paged(request, "items", self._list(request.query), 2500)
            case "POST", ["calendars", "primary", "events"]:
                return self._tell(request, self.add(**json.loads(request.body)))
            case _, ["calendars", "primary", "events", event_id] if event := self._get(event_id):
                if request.method != "GET":
                    return self._change(request, event)
                return _remains(event) if event.get("status") == "cancelled" else event
        raise RefusalError(404, "notFound")

    def _change(self, request, event):
        if request.headers.get("If-Match", event["etag"]) != event["etag"]:
            raise RefusalError(412, "conditionNotMet")
        change = json.loads(request.body) if request.method == "PATCH" else {"status": "cancelled"}
        if change.pop("attendeesOmitted", False):
            answers = {each["email"]: each for each in change["attendees"]}
            change["attendees"] = [each | answers.get(each["email"], {}) for each in event["attendees"]]
        merged = {
            key: event[key] | value if isinstance(value, dict) else value for key, value in change.items()
        }
        saved = self._tell(request, self._save(event | merged))
        return saved if request.method == "PATCH" else None

    def _tell(self, request, event):
        if request.query.get("sendUpdates") == "all":
            self.told += [each["email"] for each in event.get("attendees", ()) if not each.get("self")]
        return event

    def _save(self, event):
        for side in ("start", "end"):
            event[side] = written = {key: value for key, value in event[side].items() if value}
            if ("date" in written) == ("dateTime" in written):
                raise RefusalError(400, "invalid")
            if "recurrence" in event and "dateTime" in written and "timeZone" not in written:
                raise RefusalError(400, "required")
        if moment(event["end"]) < moment(event["start"]):
            raise RefusalError(400, "timeRangeEmpty")
        self.events[event["id"]] = event | {"etag": f'"{secrets.token_hex(4)}"'}
        return self.events[event["id"]]

    def _get(self, event_id):
        return self.events.get(event_id) or next(
            (each for each in self._singles() if each["id"] == event_id), None
        )

    def _list(self, query):
        if "iCalUID" in query:
            kin = (each for each in self.events.values() if each["iCalUID"] == query["iCalUID"])
            return [_remains(each) if each.get("status") == "cancelled" else each for each in kin]
        first, last = (datetime.fromisoformat(query[key]) for key in ("timeMin", "timeMax"))
        if not (first.tzinfo and query["singleEvents"] == "true"):
            raise RefusalError(400, "badRequest")
        on = (
            each for each in self._singles() if moment(each["end"]) > first and moment(each["start"]) < last
        )
        return [each for each in on if each.get("status") != "cancelled"]

    def _singles(self):
        for event in list(self.events.values()):
            if "recurrence" in event and event.get("status") != "cancelled":
                yield from self._instances(event)
            elif "recurringEventId" not in event:
                yield event

    def _instances(self, series):
        first, all_day = moment(series["start"]), "date" in series["start"]
        length = moment(series["end"]) - first
        rule = rrulestr(
            "\n".join(series["recurrence"]), dtstart=first.replace(tzinfo=None) if all_day else first
        )

        def written(at):
            return {"date": f"{at:%Y-%m-%d}"} if all_day else series["start"] | {"dateTime": at.isoformat()}

        for start in takewhile(lambda each: each.year < first.year + 2, rule):
            name = f"{series['id']}_" + (
                f"{start:%Y%m%d}" if all_day else f"{start.astimezone(UTC):%Y%m%dT%H%M%SZ}"
            )
            yield self.events.get(name) or {
                key: value for key, value in series.items() if key != "recurrence"
            } | {
                "id": name,
                "recurringEventId": series["id"],
                "originalStartTime": written(start),
                "start": written(start),
                "end": written(start + length),
            }


class Google:
    """`trouble` holds the (status, reason) of refusals to give first."""

    def __init__(self):
        self.sign_in, self.gmail, self.calendar = SignIn(), Gmail(), Calendar()
        self.trouble, self.exchanges, self.url = [], [], None

    def answer(self, request):
        if request.path == "/token":
            return self.sign_in.token(request.body)
        try:
            if (
                request.headers.get("Authorization", "").removeprefix("Bearer ")
                not in self.sign_in.access_tokens
            ):
                raise RefusalError(401, "authError")
            if self.trouble:
                raise RefusalError(*self.trouble.pop(0))
            body = (self.gmail if "/gmail/v1/" in request.path else self.calendar).handle(request)
        except RefusalError as refusal:
            return refusal.status, refusal.body
        self.exchanges.append((request, body))
        return 204 if body is None else 200, body


@contextmanager
def serve_google():
    google = Google()

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            lists = parse_qs(url.query)
            request = SimpleNamespace(
                method=self.command, path=unquote(url.path), headers=self.headers, body=body
            )
            request.lists, request.query = lists, {key: values[0] for key, values in lists.items()}
            status, answer = google.answer(request)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"" if answer is None else json.dumps(answer).encode())

        do_GET = do_POST = do_PATCH = do_DELETE = handle_any  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        google.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield google
        finally:
            server.shutdown()
