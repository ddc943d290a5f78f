"""How a turn's events read on a terminal."""

import json

from limpet.core.events import (
    Approval,
    Compacted,
    Done,
    Event,
    Notice,
    PipelineStep,
    ToolCalled,
    ToolFinished,
)
from limpet.core.wording import approval_details, argument_text, dollars

_GLIMPSE = 90

NO_PRICE = (
    "price is unknown, so only the token cap holds, not the one in dollars. "
    "Set provider.cost_per_1k_input_tokens and provider.cost_per_1k_output_tokens."
)


def glimpse(text: str, width: int = _GLIMPSE) -> str:
    line = " ".join(text[: 20 * width].split())
    return line if len(line) <= width else f"{line[: width - 1]}…"


def status_line(event: Event) -> str | None:
    """The line for an event that is not part of the reply itself, if it deserves one."""
    match event:
        case ToolCalled():
            return glimpse(f"→ {event.tool} {_arguments(event.input)}")
        case ToolFinished():
            return glimpse(
                f"  {'✗' if event.is_error else '✓'} {event.result}",
                2 * _GLIMPSE if event.is_error else _GLIMPSE,
            )
        case Compacted():
            return f"Compacted {event.archived} older messages, which stay searchable; kept {event.kept}."
        case PipelineStep():
            return glimpse(f"✓ {event.agent}: {event.output}", 2 * _GLIMPSE)
        case Notice():
            return event.message
        case Done():
            return _cost_line(event)
    return None


def approval_text(approval: Approval) -> str:
    return f"{approval_details(approval)}\nAllow? [y]es, once{', [a]lways' if approval.always else ''}, [n]o"


def _arguments(given: dict[str, object]) -> str:
    """The first speaks for itself; the others need their names."""
    return " ".join(
        f"{name}={json.dumps(value, ensure_ascii=False)}" if position else argument_text(value)
        for position, (name, value) in enumerate(given.items())
    )


def _cost_line(done: Done) -> str:
    if not done.input_tokens:
        return "no model call"
    cached = f" ({done.cache_read_tokens:,} cached)" if done.cache_read_tokens else ""
    cost = "price unknown" if done.cost is None else dollars(done.cost)
    return f"{done.input_tokens:,} tokens in{cached} · {done.output_tokens:,} out · {cost}"
