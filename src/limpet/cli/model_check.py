"""`limpet doctor --model`."""

import click

from limpet.checkup.examination import examine
from limpet.checkup.tasks import TASKS
from limpet.checkup.verdict import Findings, Result, Verdict
from limpet.cli.common import is_interactive, print_json, printable, say, with_home
from limpet.cli.welcome import confirm_model
from limpet.cli.wording import glimpse, status_line
from limpet.core.events import Done
from limpet.errors import BudgetError
from limpet.home import Home

_EXIT_STATUS: dict[Verdict, int] = {"poor": 1, "interrupted": 1, "over_budget": BudgetError.exit_status}


@with_home
async def check_model(home: Home, /, name: str | None, as_json: bool) -> None:
    if name is None:
        if is_interactive():
            await confirm_model(home)
        await home.choose_model()
    numbers = iter(range(1, len(TASKS) + 1))

    def show(result: Result) -> None:
        click.echo(f"{next(numbers):2}/{len(TASKS)} {_line(result)}", err=as_json)

    findings = await examine(home.parts(), name, say, show)
    if as_json:
        print_json(findings)
    else:
        click.echo(printable("\n".join(["", _headline(findings), *findings.advice])))
        say(status_line(Done("", findings.input_tokens, findings.output_tokens, cost=findings.cost)) or "")
    raise click.exceptions.Exit(_EXIT_STATUS.get(findings.verdict, 0))


def _line(result: Result) -> str:
    if result.fault is None:
        return f"{click.style('ok  ', fg='green')} {result.title}"
    said = f'; it said "{glimpse(result.reply)}"' if result.reply else ""
    return f"{click.style('FAIL', fg='red')} {result.title}: {printable(glimpse(result.fault, 200) + said)}"


def _headline(findings: Findings) -> str:
    if len(findings.tasks) < len(TASKS):
        return f"No verdict on {findings.model}."
    passed = sum(result.passed for result in findings.tasks)
    return f"{findings.verdict.capitalize()}: {findings.model} passed {passed} of {len(TASKS)}."
