"""What a crab with no mail is prompted to do next: a pure function of what it has been doing."""

import random
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from limpet.colony.feed import FeedEntry
from limpet.colony.roster import Crab, Location
from limpet.prompts import prompt

MOODS: dict[str, Location] = {
    "research": "bookshelf",
    "deep_dive": "bookshelf",
    "coder": "desk",
    "writer": "desk",
    "explorer": "window",
    "organiser": "rug",
}
CYCLES_BEFORE_WRITING = 3
CYCLES_IN_A_CIRCLE = 3
_ALIKE = 0.75
_LOOKING = ("web_search", "fetch_url")
_WRITING = ("write_file", "edit_file")
_CIRCLES = "Going in circles, so trying something else"
_WRITE_UP = "Time to write it up"


class Nudge(NamedTuple):
    title: str
    """For the feed."""
    text: str
    cue: str
    """What to recall memories about."""
    location: Location


def next_nudge(crab: Crab, recent: Sequence[FeedEntry], focus: str, material: str) -> Nudge:
    """`focus` is from its plan, and `material` is what the owner has given it."""
    chance = random.Random(f"{crab.genome}{crab.cycles}")
    held = crab.focus and bool(material)
    subject = chance.choice([*crab.traits.domains, *[crab.interest] * 9 * bool(crab.interest)])
    cycles = _cycles(recent)
    last = next((each.text for each in reversed(recent) if each.kind == "thought"), subject)
    if _is_circling(cycles):
        topic = material if held else subject
        return Nudge(_CIRCLES, prompt("crab/circles", topic=topic), topic, "window")
    if _looked_without_writing(cycles) >= CYCLES_BEFORE_WRITING:
        return Nudge(_WRITE_UP, prompt("crab/write_up"), last, "desk")
    if held:
        return Nudge(
            "Focused on what you gave it", prompt("crab/focus_mode", topic=material), material, "desk"
        )
    if focus and crab.cycles % 3:
        return Nudge("Back to its current focus", prompt("crab/focus", topic=focus), focus, "desk")
    mood = chance.choice(list(MOODS))
    title = f"{mood.replace('_', ' ').capitalize()} mood: {subject}"
    return Nudge(title, prompt(f"crab/{mood}", topic=subject), subject, MOODS[mood])


def _cycles(recent: Sequence[FeedEntry]) -> list[list[FeedEntry]]:
    """Each starts with its nudge."""
    cycles: list[list[FeedEntry]] = []
    for entry in recent:
        if entry.kind == "nudge":
            cycles.append([entry])
        elif cycles:
            cycles[-1].append(entry)
    return cycles


def _is_circling(cycles: Sequence[Sequence[FeedEntry]]) -> bool:
    last = cycles[-CYCLES_IN_A_CIRCLE:]
    if len(last) < CYCLES_IN_A_CIRCLE or any(cycle[0].text == _CIRCLES for cycle in last):
        return False
    thoughts = [_words(cycle, "thought") for cycle in last]
    deeds = [{(each.tool, each.text) for each in cycle if each.kind == "tool"} for cycle in last]
    return all(
        len(one & other) > _ALIKE * len(one | other) for one, other in combinations(thoughts, 2)
    ) or all(each and each == deeds[0] for each in deeds)


def _words(cycle: Sequence[FeedEntry], kind: str) -> set[str]:
    return {word for each in cycle if each.kind == kind for word in each.text.casefold().split()}


def _looked_without_writing(cycles: Sequence[Sequence[FeedEntry]]) -> int:
    count = 0
    for cycle in cycles:
        if cycle[0].text == _WRITE_UP or any(
            each.tool in _WRITING or each.kind == "report" for each in cycle
        ):
            count = 0
        else:
            count += any(each.tool in _LOOKING for each in cycle)
    return count
