"""The work of the tools that draft and send."""

from email.message import EmailMessage
from pathlib import Path

from limpet.core.dispatch import refuse_keys
from limpet.core.effects import Action, Effect
from limpet.core.tool import Arguments, ToolContext, ToolError
from limpet.files.disk import open_file
from limpet.home import Parts
from limpet.integrations.accounts import addresses
from limpet.integrations.mail.account import open_mailbox, own_address
from limpet.integrations.mail.composing import SUBJECT_CHARACTERS, Outgoing, reply
from limpet.integrations.mail.letters import Letter
from limpet.integrations.results import line
from limpet.integrations.sending import require_approved
from limpet.system.threads import in_thread

MAX_ATTACHED_BYTES = 25_000_000


def outgoing(parts: Parts, arguments: Arguments, context: ToolContext) -> Outgoing:
    """What the arguments of any of the three tools come to."""
    files = tuple(map(context.resolve, arguments["attachments"]))
    if answering := arguments.get("id"):
        with open_mailbox(parts) as box:
            letter = Letter(box.content(answering))
        return reply(letter, own_address(parts), arguments["body"], files, everyone=arguments["everyone"])
    return Outgoing(
        to=addresses(arguments["to"]),
        cc=addresses(arguments["cc"]),
        bcc=addresses(arguments.get("bcc", ())),
        subject=line(arguments["subject"], SUBJECT_CHARACTERS),
        body=arguments["body"],
        files=files,
    )


async def send(parts: Parts, context: ToolContext, **arguments: object) -> str:
    mail = await in_thread(lambda: outgoing(parts, arguments, context))
    require_approved(mail.sending(), context)
    message = await _message(parts, mail, context)

    def hand_over() -> str:
        with open_mailbox(parts) as box:
            return box.send(message, mail.recipients, str(arguments.get("id", "")))

    return await in_thread(hand_over)


async def draft(parts: Parts, context: ToolContext, **arguments: object) -> str:
    mail = await in_thread(lambda: outgoing(parts, arguments, context))
    message = await _message(parts, mail, context)

    def save() -> None:
        with open_mailbox(parts) as box:
            box.draft(message, str(arguments["id"]))

    await in_thread(save)
    return f"Saved in Drafts, to {', '.join(mail.recipients) or 'nobody yet'}. Nothing was sent."


async def _message(parts: Parts, mail: Outgoing, context: ToolContext) -> EmailMessage:
    if mail.files:
        await context.permit(Action(Effect.READ_FILE, tuple(map(str, mail.files))))
    return await in_thread(
        lambda: mail.message(parts.settings.user.name, own_address(parts), _contents(parts, mail.files))
    )


def _contents(parts: Parts, files: tuple[Path, ...]) -> list[bytes]:
    contents, room = [], MAX_ATTACHED_BYTES
    for file in files:
        try:
            with open_file(file) as opened:
                contents.append(opened.read(room + 1))
        except OSError as error:
            raise ToolError(f"Cannot attach {file}: {error.strerror}.") from None
        if (room := room - len(contents[-1])) < 0:
            raise ToolError(
                f"The attachments are over {MAX_ATTACHED_BYTES // 10**6} MB. Send fewer, or a link."
            )
        refuse_keys(parts.home.scrub, contents[-1].decode(errors="ignore"), file.name)
    return contents
