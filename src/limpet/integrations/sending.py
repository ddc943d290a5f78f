"""What every tool that reaches other people checks, before the owner is asked and after."""

from limpet.core.effects import Action
from limpet.core.tool import Arguments, Assess, ToolContext, ToolError


def outward(assess: Assess) -> Assess:
    """For the `assess` of a tool that puts words on another's server."""

    def checked(arguments: Arguments, context: ToolContext) -> Action:
        # An `assess` looks in the owner's account before the policy can refuse a guest.
        if context.origin.guest:
            raise ToolError("Denied: only the owner's own chat may do this.")
        return assess(arguments, context)

    return checked


def require_approved(action: Action, context: ToolContext) -> None:
    if action != context.action:
        raise ToolError("It changed while the question waited, so nothing was done. Look again.")
