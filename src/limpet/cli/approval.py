"""Asking the owner on a plain terminal."""

import sys

import click

from limpet.cli.common import is_interactive
from limpet.cli.wording import approval_text
from limpet.core.events import Answer, Approval, Approver
from limpet.system.threads import in_thread

ANSWERS: dict[str, Answer] = {
    "y": "once",
    "yes": "once",
    "a": "always",
    "always": "always",
    "n": "no",
    "no": "no",
}


def terminal_approver() -> Approver | None:
    return _ask if is_interactive() else None


async def _ask(approval: Approval) -> Answer:
    click.echo(f"{approval_text(approval)}: ", err=True, nl=False)
    typed = await in_thread(sys.stdin.readline)
    return ANSWERS.get(typed.strip().lower(), "no")
