"""The tools for sites, named services and the AWS account."""

from collections import Counter
from collections.abc import Callable

from limpet.core.effects import Action, Effect
from limpet.core.ledger import Charge
from limpet.core.messages import PRIVATE
from limpet.core.tool import Arguments, Function, Tool, ToolContext, ToolError, ToolResult, tool
from limpet.home import Parts
from limpet.integrations.results import Page, page_of
from limpet.integrations.servers import aws, health
from limpet.integrations.servers.cloud import Survey
from limpet.net.addresses import with_scheme
from limpet.schedule.watchers import Certificate, Site
from limpet.settings.operations import ServiceSettings

AT_ONCE = 30


def _fetching(arguments: Arguments, context: ToolContext) -> Action:
    return Action(Effect.FETCH, (with_scheme(arguments["address"]),))


def health_tools(parts: Parts) -> list[Tool]:
    def nothing_to_check() -> str | None:
        if parts.settings.services or aws.is_set_up(parts.settings.aws):
            return None
        return f"No server is named yet. {health.HOW_TO_NAME} check_site takes any address."

    # What a server answers is not passed on, but a redirect names its host in an error.
    @tool(effect=Effect.READ, outside=True, missing=nothing_to_check)
    async def server_health(name: str = "", page: Page = 1) -> ToolResult:
        """How the owner's servers and sites are doing: up, SSL, instance, CPU load. `name` picks one of
        their services or AWS instances."""
        services = health.named(parts, name)
        if name.strip() and not services and aws.is_set_up(parts.settings.aws):
            services = {name: ServiceSettings(instance=name.strip())}
        if not services:
            known = ", ".join(parts.settings.services)
            raise ToolError(
                f"No service is called {name!r}. There are: {known}."
                if known
                else f"No service is named yet. {health.HOW_TO_NAME} aws_status lists the instances."
            )
        findings = await health.examine(parts, services, with_load=True)
        findings.sort(key=lambda each: (each.state == health.FINE, each.service))
        return ToolResult(_paged([health.verdict(findings)], list(map(str, findings)), page), label=PRIVATE)

    @tool(effect=Effect.FETCH, assess=_fetching, outside=True)
    async def check_site(address: str) -> str:
        """Check whether a website at any address is up or down, and how fast it responds."""
        return (await health.probe(parts, Site, address))[1]

    @tool(effect=Effect.FETCH, assess=_fetching, outside=True)
    async def check_certificate(address: str) -> str:
        """Check whether the SSL (TLS) certificate of a host or host:port is valid, and when it expires."""
        return (await health.probe(parts, Certificate, address))[1]

    return [server_health, check_site, check_certificate]


def aws_tools(parts: Parts) -> list[Tool]:
    reader: Callable[[Function], Tool] = tool(
        effect=Effect.READ, missing=lambda: aws.missing(parts.settings.aws)
    )

    @reader
    def aws_status(page: Page = 1) -> ToolResult:
        """The AWS status: EC2 and Lightsail instances, and CloudWatch alarms that are ringing."""
        survey = Survey(aws.Account(parts.settings.aws))
        instances, alarms = survey.instances(), survey.alarms()
        if not survey.was_answered:
            raise ToolError(" ".join(survey.gap_lines()))
        instances.sort(key=lambda each: (not each.is_impaired, each.state == "running", each.name))
        counts = ", ".join(
            f"{n} {state}" for state, n in Counter(each.condition for each in instances).items()
        )
        summary = (
            f"In {', '.join(survey.account.regions)}: instances: {counts or 'none'}; alarms: {len(alarms)}."
        )
        lines = [*map(str, alarms), *map(str, instances)]
        return ToolResult(_paged([*survey.gap_lines(), summary], lines, page), label=PRIVATE)

    @reader
    def aws_spending(context: ToolContext) -> ToolResult:
        """How much the owner is spending on AWS: the cloud bill and its costs, this month and last."""
        from limpet.integrations.servers.spending import spending

        chat = parts.sessions.lineage(context.session_id)[-1]
        return ToolResult(spending(parts, Charge("aws", chat, context.origin.background)), label=PRIVATE)

    return [aws_status, aws_spending]


def _paged(head: list[str], lines: list[str], page: int) -> str:
    shown, more = page_of(lines, page, AT_ONCE)
    return "\n".join([*head, *(f"- {each}" for each in shown), *more])
