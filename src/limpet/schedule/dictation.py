"""A plain request for a reminder, which code takes with no model. In any doubt, the model gets it."""

import re

from limpet.core.messages import ToolCall
from limpet.days import MONTHS, WEEKDAYS
from limpet.errors import UsageError
from limpet.schedule.phrases import BARE_CLOCK, normal, read_timing
from limpet.schedule.synonyms import plainer

_LONGEST = 200
_REQUEST = re.compile(
    r"(?:(?:hey|hi|ok|okay|limpet|please|(?:can|could|would) you),? )*remind me,? (.+?)(?:,? please)?[.!?]?",
    re.IGNORECASE,
)
_LINK = r"(?:to|that|about)"
_MORE_THAN_A_REMINDER = re.compile(
    rf"[.!?;] |\b(?:(?:{'|'.join((*WEEKDAYS, *MONTHS))})s?|\d+(?:st|nd|rd|th)|\d+[:./]\d+|\d+ ?[ap]m"
    r"|today|tonight|tomorrow|morning|afternoon|evening|night"
    r"|minutes?|hours?|days?|weeks?|weekends?|months?|years?|next"
    r"|every|each|everyday|hourly|daily|weekly|monthly|yearly|annually|weekdays?|workdays?|noon|midnight"
    r"|again|before|after|when|if|unless|until|then|also|remind|time|utc|gmt)\b"
    r"|\band (?:what|how|tell|show|give|can|please)\b|^(?:do )?(?:it|this|that|them)$"
    r"|(?<!turn )(?<!switch )(?<!check )\bon \w",
    re.IGNORECASE,
)
_ANY_MOMENT = 0
"""Only the wording is checked here; the tool does the sums."""


def dictated_reminder(text: str) -> ToolCall | None:
    if len(text) > _LONGEST or not (request := _REQUEST.fullmatch(text.strip())):
        return None
    for when, what in _readings(request[1]):
        if _is_a_time(when) and not _MORE_THAN_A_REMINDER.search(what):
            return ToolCall("", "remind", {"when": when, "text": what})
    return None


def _readings(words: str) -> list[tuple[str, str]]:
    """Each way to split it into when and what. In "that the flight is at 3pm", the time is the flight's."""
    if first := re.fullmatch(r"(?:to|about) (.+)", words, re.IGNORECASE):
        rest = first[1]
        starts = re.finditer(r",? (?=(?:in|at|on|every|each|today|tonight|tomorrow) )", rest, re.IGNORECASE)
        return [(rest[each.end() :], rest[: each.start()]) for each in starts]
    split = re.fullmatch(rf"(.+?),? {_LINK} (.+)", words, re.IGNORECASE)
    return [(split[1], split[2])] if split else []


def _is_a_time(words: str) -> bool:
    try:
        read_timing(words, "UTC", _ANY_MOMENT)
    except UsageError:
        return False
    return not BARE_CLOCK.search(plainer(normal(words)))
