"""Sets the tasks, and tells a model's failing from its provider's."""

import time
from collections.abc import Callable

from limpet.checkup.scratch import CHARGE, ScratchHome, scratch_home
from limpet.checkup.tasks import TASKS, Outcome, Task
from limpet.checkup.verdict import Findings, Result, verdict_on
from limpet.core.model import FREE, ContextOverflowError, Price, RejectedError, Usage
from limpet.core.wording import dollars
from limpet.database import StorageError
from limpet.errors import BudgetError, LimpetError, UnsavedError
from limpet.home import Parts
from limpet.models.failures import UnableError

USUAL_USAGE = Usage(input_tokens=20_000, output_tokens=1_000)
"""About what all the tasks take of a capable model."""


async def examine(
    owner: Parts, model_name: str | None, tell: Callable[[str], None], watch: Callable[[Result], None]
) -> Findings:
    """`tell` hears beforehand what it will cost, and `watch` of each result as it comes."""
    model, started = owner.models.get(model_name), time.time()
    results: list[Result] = []
    try:
        price = (await model.profile()).price
        tell(
            f"Setting {model.name} {len(TASKS)} short tasks, apart from your memory and files. {_cost(price)}"
        )
        async with scratch_home(owner, model_name) as home:
            for task in TASKS:
                results.append(await _set(task, home))
                watch(results[-1])
        verdict, advice = verdict_on(results)
    except LimpetError as error:
        verdict = "over_budget" if isinstance(error, BudgetError) else "interrupted"
        advice = [f"The check could not go on, which says nothing about the model. {error}"]
    spent = owner.ledger.of_purpose(CHARGE.purpose, started).as_done("")
    return Findings(model.name, verdict, advice, results, spent.input_tokens, spent.output_tokens, spent.cost)


def _cost(price: Price | None) -> str:
    if price == FREE:
        return "It is free, but on a CPU it takes some minutes."
    tokens = USUAL_USAGE.input_tokens + USUAL_USAGE.output_tokens
    cost = f"or {dollars(price.of(USUAL_USAGE))}" if price else "at a price that Limpet does not know"
    return f"It takes about {tokens:,} tokens, {cost}, and counts against today's cap."


async def _set(task: Task, home: ScratchHome) -> Result:
    """Raises whatever is not the model's own failing."""
    started = time.monotonic()
    try:
        fault, reply = await task.attempt(home)
    except (BudgetError, StorageError, UnsavedError):
        raise
    except LimpetError as error:
        if not isinstance(home.caller.failure, UnableError | RejectedError | ContextOverflowError | None):
            raise
        fault, reply = Outcome(str(error).rpartition(". ")[0] or str(error))  # Its cure is one for a chat.
    seconds = round(time.monotonic() - started, 1)
    return Result(task.name, task.title, task.ability, fault is None, fault, reply, seconds)
