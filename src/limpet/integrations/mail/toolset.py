"""The mail tools. Their work needs the `email` package, so it is imported on first use."""

from typing import Annotated

from msgspec import Meta

from limpet.core.effects import Action, Effect
from limpet.core.messages import OUTSIDE, PRIVATE
from limpet.core.tool import Arguments, Tool, ToolContext, ToolResult, tool
from limpet.home import Parts
from limpet.integrations.calendar.times import start_of_past_day
from limpet.integrations.mail.account import missing, open_mailbox
from limpet.integrations.mail.mailbox import Query, Triage
from limpet.integrations.sending import outward

Page = Annotated[int, Meta(ge=1, le=100)]
Texts = tuple[str, ...]


def _sorting(arguments: Arguments, context: ToolContext) -> Action:
    # Mail servers empty the trash by themselves.
    return Action(Effect.DRAFT, tuple(arguments["ids"]), undoable=arguments["action"] != "trash")


def _drafting(arguments: Arguments, context: ToolContext) -> Action:
    return Action(Effect.DRAFT, tuple(arguments["to"]))


def reading_tools(parts: Parts) -> list[Tool]:
    reads = tool(effect=Effect.READ, outside=True, missing=lambda: missing(parts))

    @reads
    def search_mail(
        words: str = "",
        sender: str = "",
        to: str = "",
        subject: str = "",
        unread: bool = False,
        since: str = "",
        before: str = "",
        folder: str = "",
        page: Page = 1,
    ) -> ToolResult:
        """Check the email inbox or search all mail, newest first. Plain words, no operators. Dates such as
        "yesterday" or "2031-03-14". `folder`: inbox, sent, drafts, archive, trash, spam, all or a name."""
        from limpet.integrations.mail.reading import search

        zone = parts.settings.user.zone
        query = Query(
            folder=folder.strip() or ("all" if words or sender or to or subject else "inbox"),
            words=tuple(words.replace('"', " ").split()),
            sender=sender,
            to=to,
            subject=subject,
            unread=unread,
            since=start_of_past_day(since, zone) if since else None,
            before=start_of_past_day(before, zone) if before else None,
        )
        with open_mailbox(parts) as box:
            return ToolResult(search(box, query, page, zone), label=PRIVATE)

    @reads
    def read_mail(id: str, page: Page = 1) -> ToolResult:  # noqa: A002
        """Read an email and its thread. It stays unread."""
        from limpet.integrations.mail.reading import read_thread

        with open_mailbox(parts) as box:
            return ToolResult(read_thread(box, id, page), label=PRIVATE)

    @reads
    def read_mail_attachment(id: str, number: int = 1) -> ToolResult:  # noqa: A002
        """Read a text, PDF, Word or image file attached to an email."""
        from limpet.integrations.mail.reading import read_attachment

        with open_mailbox(parts) as box:
            return read_attachment(box, id, number)

    @tool(effect=Effect.DRAFT, assess=_sorting, missing=lambda: missing(parts))
    def triage_mail(ids: Annotated[Texts, Meta(min_length=1, max_length=100)], action: Triage) -> str:
        """Mark emails read or unread, star, archive or delete (trash) them, or put them in the inbox."""
        with open_mailbox(parts) as box:
            box.triage(ids, action)
        return f"Done: {action}, for {len(set(ids))}."

    return [search_mail, read_mail, read_mail_attachment, triage_mail]


def writing_tools(parts: Parts) -> list[Tool]:
    def assess(arguments: Arguments, context: ToolContext) -> Action:
        from limpet.integrations.mail.writing import outgoing

        return outgoing(parts, arguments, context).sending()

    # Untimed: a send that is given up on would still go, and each step has a limit of its own.
    sends = tool(effect=Effect.SEND, assess=outward(assess), timed=False, missing=lambda: missing(parts))

    @sends
    async def send_mail(
        context: ToolContext,
        to: Texts,
        subject: str,
        body: str,
        cc: Texts = (),
        bcc: Texts = (),
        attachments: Texts = (),
    ) -> ToolResult:
        """Send a new email, in plain text. `attachments` are paths."""
        from limpet.integrations.mail.writing import send

        said = await send(
            parts, context, to=to, subject=subject, body=body, cc=cc, bcc=bcc, attachments=attachments
        )
        return ToolResult(said, label=PRIVATE)

    @sends
    async def reply_to_mail(
        context: ToolContext,
        id: Annotated[str, Meta(min_length=1)],  # noqa: A002
        body: str,
        everyone: bool = False,
        attachments: Texts = (),
    ) -> ToolResult:
        """Send a reply to an email, to its sender or to everyone."""
        from limpet.integrations.mail.writing import send

        said = await send(parts, context, id=id, body=body, everyone=everyone, attachments=attachments)
        return ToolResult(said, label=PRIVATE | OUTSIDE)

    @tool(effect=Effect.DRAFT, assess=outward(_drafting), timed=False, missing=lambda: missing(parts))
    async def draft_mail(
        context: ToolContext,
        body: str,
        to: Texts = (),
        subject: str = "",
        cc: Texts = (),
        attachments: Texts = (),
        id: str = "",  # noqa: A002
        everyone: bool = False,
    ) -> ToolResult:
        """Save an email as a draft, unsent. Give `to` and `subject`, or the `id` of one to reply to."""
        from limpet.integrations.mail.writing import draft

        said = await draft(
            parts,
            context,
            body=body,
            to=to,
            subject=subject,
            cc=cc,
            attachments=attachments,
            id=id,
            everyone=everyone,
        )
        return ToolResult(said, label=PRIVATE | OUTSIDE if id else PRIVATE)

    return [send_mail, reply_to_mail, draft_mail]
