"""What every tool that reaches other people checks, before the owner is asked and after."""

from collections.abc import Iterable

from limpet.core.effects import Action
from limpet.core.provenance import strings_in
from limpet.core.tool import Arguments, Assess, ToolContext, ToolError
from limpet.home import Parts


def outward(parts: Parts, assess: Assess) -> Assess:
    """For the `assess` of a tool that puts words on another's server."""

    def checked(arguments: Arguments, context: ToolContext) -> Action:
        # An `assess` looks in the owner's account before the policy can refuse a guest.
        if context.origin.guest:
            raise ToolError("Denied: only the owner's own chat may do this.")
        refuse_keys(parts, strings_in(arguments))
        return assess(arguments, context)

    return checked


def refuse_keys(parts: Parts, texts: Iterable[str], what: str = "The text") -> None:
    redact = parts.home.keys.redactor()
    if any(redact(each) != each for each in texts):
        raise ToolError(f"{what} holds one of the owner's keys. Leave it out.")


def require_approved(action: Action, context: ToolContext) -> None:
    if action != context.action:
        raise ToolError("It changed while the question waited, so nothing was done. Look again.")
