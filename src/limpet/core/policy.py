"""The one permission check: a pure function of the action and the situation. docs/security.md has the table.

The idea behind it: once outside text is in a chat, it may not choose where data goes.
"""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import PurePath
from typing import Literal

from msgspec import Struct

from limpet.core.effects import Action, Effect
from limpet.core.links import canonical, links_in
from limpet.core.messages import PLAIN, Label
from limpet.core.places import Places
from limpet.net.addresses import is_plainly_private
from limpet.settings.schema import Grant

ANY = "*"


class Situation(Struct, frozen=True, kw_only=True):
    tool: str
    content: str = ""
    """All the text in the call's arguments."""
    label: Label = PLAIN
    guest: bool = False
    dictated: bool = False
    """Code, not a model, took the call from the owner's current message."""
    places: Places = Places()
    grants: frozenset[Grant] = frozenset()
    task_grants: frozenset[Grant] = frozenset()
    owner_text: str = ""
    """What the owner has said in this chat."""
    seen_links: frozenset[str] = frozenset()
    """Links that came in outside results."""
    allow_hosts: tuple[str, ...] = ()


class Decision(Struct, frozen=True):
    verdict: Literal["allow", "ask", "deny"]
    reason: str
    always: Literal["standing", "task"] | None = None
    """With "ask": the kind of grant that would spare the question next time."""
    announce: bool = False
    """With "allow": tell the owner that it happened."""


def decide(action: Action, situation: Situation) -> Decision:
    decision = _RULES[action.effect](action, situation)
    if situation.guest and (decision.verdict == "ask" or action.effect in _OWNER_ONLY):
        return Decision("deny", "only the owner's own chat may do this")
    if situation.dictated and action.effect in (Effect.CONFIGURE, Effect.CAPTURE):
        return Decision("allow", "you asked for exactly this")
    return decision


Rule = Callable[[Action, Situation], Decision]
_OWNER_ONLY = (Effect.READ, Effect.DESKTOP, Effect.DRAFT, Effect.CONFIGURE, Effect.CAPTURE, Effect.CONTROL)
_AFTER_OUTSIDE = "this chat holds text from outside"
_SEVERITY = ("allow", "ask", "deny")


def _always(reason: str) -> Rule:
    return lambda action, situation: Decision("allow", reason)


def _granted_targets(situation: Situation, grants: frozenset[Grant]) -> set[str]:
    targets = {grant.target for grant in grants if fnmatchcase(situation.tool, grant.tool)}
    return targets | {str(situation.places.home / each[2:]) for each in targets if each.startswith("~/")}


def _is_granted(action: Action, situation: Situation, grants: frozenset[Grant]) -> bool:
    granted = _granted_targets(situation, grants)
    return ANY in granted or granted.issuperset(action.targets or (ANY,))


def _ask_unless_granted(action: Action, situation: Situation, reason: str) -> Decision:
    if not situation.guest and _is_granted(action, situation, situation.grants):
        return Decision("allow", "a standing grant covers it")
    return Decision("ask", reason, always="standing")


def _grantable(reason: str) -> Rule:
    return lambda action, situation: _ask_unless_granted(action, situation, reason)


def _each_target(rule: Callable[[str, Action, Situation], Decision]) -> Rule:
    def strictest(action: Action, situation: Situation) -> Decision:
        decisions = [rule(target, action, situation) for target in action.targets]
        unnamed = Decision("ask", "it does not say what it would touch")
        return max(
            decisions, key=lambda each: (_SEVERITY.index(each.verdict), not each.always), default=unnamed
        )

    return strictest


def _file(target: str, action: Action, situation: Situation) -> Decision:
    path, writing = PurePath(target), action.effect is Effect.WRITE_FILE
    standing = situation.places.standing(path, writing=writing)
    if standing == "protected":
        return Decision("deny", "Limpet's own keys, settings and data are off limits")
    if standing == "configuration":
        return (
            _configure(action, situation) if writing else Decision("allow", "it reads the persona or a skill")
        )
    if situation.places.holds_credentials(path):
        return Decision("ask", "that place holds credentials")
    if writing and situation.places.is_obeyed(path):
        return Decision("ask", "what is written there is later run or obeyed outside the sandbox")
    if standing == "other":
        return _ask_unless_granted(action, situation, "it is outside the workspace and the granted folders")
    if not action.undoable and situation.label.outside:
        return Decision("ask", f"it cannot be undone, and {_AFTER_OUTSIDE}")
    return Decision("allow", "it is in the workspace or a granted folder")


def _draft(action: Action, situation: Situation) -> Decision:
    if not action.undoable and situation.label.outside:
        return Decision("ask", f"it cannot be undone for long, and {_AFTER_OUTSIDE}")
    return Decision("allow", "it can be undone and reaches nobody")


def _shell(action: Action, situation: Situation) -> Decision:
    if action.undoable:
        return Decision("allow", "it runs in the sandbox, offline, and can be undone")
    if situation.label.outside:
        return Decision("ask", f"the folder is too large to snapshot, and {_AFTER_OUTSIDE}")
    return Decision("allow", "it runs in the sandbox, offline")


def _shell_network(action: Action, situation: Situation) -> Decision:
    if situation.label.outside:
        return Decision("ask", f"it reaches package registries, and {_AFTER_OUTSIDE}")
    return _ask_unless_granted(action, situation, "it reaches package registries")


def _control(action: Action, situation: Situation) -> Decision:
    if situation.label.outside:
        return Decision("ask", f"it acts outside the sandbox, and {_AFTER_OUTSIDE}")
    if _is_granted(action, situation, situation.task_grants):
        return Decision("allow", "you allowed it for this task")
    return Decision("ask", "it acts outside the sandbox", always="task")


def _fetch(target: str, action: Action, situation: Situation) -> Decision:
    if is_plainly_private(target, situation.allow_hosts):
        return Decision("deny", "the address is private; the owner can list it in web.allow_hosts")
    if not situation.label.outside:
        return Decision("allow", "only your own text is in this chat")
    if canonical(target) in links_in(situation.owner_text, bare=True):
        return Decision("allow", "you gave this link")
    if canonical(target) in situation.seen_links:
        return Decision("allow", "this exact link came in a result")
    return _ask_unless_granted(action, situation, f"the model wrote this link itself, and {_AFTER_OUTSIDE}")


def _send(target: str, action: Action, situation: Situation) -> Decision:
    if situation.label.outside and _has_outside_link(action, situation):
        return Decision("ask", f"it holds a link that you did not give, and {_AFTER_OUTSIDE}")
    if not situation.guest:
        granted = _granted_targets(situation, situation.grants)
        if target != ANY and target in granted:
            return Decision("allow", "a standing grant covers this recipient")
        if ANY in granted and _is_named(target, situation.owner_text):
            return Decision("allow", "a standing grant covers recipients that you named")
    return Decision("ask", "it reaches other people", always="standing")


def _has_outside_link(action: Action, situation: Situation) -> bool:
    given = links_in(situation.owner_text, bare=True) | set(map(canonical, action.targets))
    # A bare name with no path is as likely a file name, and carries nothing.
    bare = {link for link in links_in(situation.content, bare=True) if "/" in link or "?" in link}
    return not (links_in(situation.content) | bare) <= given


def _is_named(recipient: str, text: str) -> bool:
    whole = rf"(?<![\w@.+-]){re.escape(recipient.strip())}(?![\w@+-]|\.\w)"
    return bool(recipient.strip() and re.search(whole, text, re.IGNORECASE))


def _remember(action: Action, situation: Situation) -> Decision:
    return Decision(
        "allow", "it is stored as outside text" if situation.label.outside else "it saves a memory"
    )


def _configure(action: Action, situation: Situation) -> Decision:
    if situation.label.outside:
        return Decision("ask", f"it has an effect beyond this turn, and {_AFTER_OUTSIDE}")
    return Decision("allow", "only your own text is in this chat", announce=True)


_RULES: dict[Effect, Rule] = {
    Effect.NONE: _always("it changes nothing"),
    Effect.READ: _always("it only reads"),
    Effect.DESKTOP: _always("it is a harmless desktop action"),
    Effect.DRAFT: _draft,
    Effect.READ_FILE: _each_target(_file),
    Effect.WRITE_FILE: _each_target(_file),
    Effect.SHELL: _shell,
    Effect.SHELL_NETWORK: _shell_network,
    Effect.FETCH: _each_target(_fetch),
    Effect.SEND: _each_target(_send),
    Effect.REMEMBER: _remember,
    Effect.CONFIGURE: _configure,
    Effect.CAPTURE: _grantable("it reads your screen or clipboard"),
    Effect.UNDECLARED: _grantable("the tool does not declare what it does"),
    Effect.CONTROL: _control,
    Effect.IRREVERSIBLE: lambda action, situation: Decision("ask", "it cannot be taken back"),
}
