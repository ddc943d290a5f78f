"""What the results mean for the owner, and what to do about them."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from limpet.checkup.tasks import Ability

Verdict = Literal["good", "usable", "poor", "interrupted", "over_budget"]

ENOUGH = 2 / 3
"""The share of an ability's tasks that must pass."""
_CONSEQUENCES: dict[Ability, str] = {
    "instructions": "It does not do just what it is asked.",
    "tools": "It is unreliable with tools, so work with files, the web, reminders and crabs will often fail.",
    "memory": "It is unreliable with what Limpet recalls, so it will seem to forget or make things up.",
    "learning": "It cannot pick out facts about you, so Limpet learns only those that code can spot.",
}
_ANOTHER_MODEL = (
    "Choose a larger model, or one trained for tool calls, with `limpet setup`. "
    "`limpet doctor --model NAME` tries one first."
)
_ANOTHER_LEARNER = "To learn more, name a stronger model in agent.background_model."


class Result(Struct, frozen=True):
    name: str
    title: str
    ability: Ability
    passed: bool
    fault: str | None
    reply: str
    seconds: float


class Findings(Struct, frozen=True):
    model: str
    verdict: Verdict
    advice: list[str]
    tasks: list[Result]
    """Those that were finished."""
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In dollars; None when the model's price is not known."""


def verdict_on(results: Sequence[Result]) -> tuple[Verdict, list[str]]:
    """With the advice. Limpet works without learning, so that alone makes no model poor."""
    weak = [ability for ability in _CONSEQUENCES if _share_passed(results, ability) < ENOUGH]
    consequences = [_CONSEQUENCES[ability] for ability in weak]
    if "tools" in weak or "memory" in weak:
        return "poor", [*consequences, _ANOTHER_MODEL]
    if all(result.passed for result in results):
        return "good", ["It calls tools and uses what Limpet recalls."]
    slips = "It mostly calls tools and uses what Limpet recalls; a larger model would slip less often."
    return "usable", [slips, *consequences, *([_ANOTHER_LEARNER] if "learning" in weak else [])]


def _share_passed(results: Sequence[Result], ability: Ability) -> float:
    passed = [result.passed for result in results if result.ability == ability]
    return sum(passed) / len(passed)
