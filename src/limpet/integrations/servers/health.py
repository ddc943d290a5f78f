"""How the owner's named services are doing: each one's site, certificate and instance."""

import asyncio
from typing import NamedTuple

from limpet.core.tool import ToolError
from limpet.errors import LimpetError
from limpet.home import Parts
from limpet.integrations.servers import aws, cloud
from limpet.integrations.servers.cloud import Instance, Survey
from limpet.net.addresses import PrivateAddressError, is_plainly_private, with_scheme
from limpet.schedule.watchers import Certificate, Site
from limpet.settings.operations import ServiceSettings
from limpet.system.threads import in_thread

FINE = "fine"
UNKNOWN = "unknown"
LOADS_SHOWN = 5
HOW_TO_NAME = "Name one with `limpet config set services.NAME.url https://example.com`."

Services = dict[str, ServiceSettings]


class Finding(NamedTuple):
    service: str
    aspect: str
    state: str
    words: str

    @property
    def key(self) -> str:
        return f"{self.service} {self.aspect}"

    def __str__(self) -> str:
        return f"{self.service}: {self.words}"


def named(parts: Parts, name: str) -> Services:
    """The service of that name, or with no name all of them."""
    wanted = name.strip().casefold()
    return {key: each for key, each in parts.settings.services.items() if wanted in ("", key.casefold())}


async def probe(parts: Parts, kind: type[Site | Certificate], address: str) -> tuple[str, str]:
    from limpet.tools.web.http import web_url

    url, allow_hosts = web_url(address), parts.settings.web.allow_hosts
    if is_plainly_private(str(url), allow_hosts):
        raise PrivateAddressError(url.host or "")
    return await kind(str(url)).probe(allow_hosts)


async def examine(parts: Parts, services: Services, *, with_load: bool = False) -> list[Finding]:
    async def over_the_web(name: str, kind: type[Site | Certificate], url: str) -> Finding:
        try:
            return Finding(name, kind.__name__, *await probe(parts, kind, url))
        except LimpetError as error:
            return Finding(
                name, kind.__name__, UNKNOWN, f"The {kind.__name__.lower()} was not checked. {error}"
            )

    kinds: tuple[type[Site | Certificate], ...] = (Site, Certificate)
    findings = await asyncio.gather(
        *(
            over_the_web(name, kind, each.url)
            for name, each in services.items()
            for kind in kinds
            if each.url and (kind is Site or with_scheme(each.url).lower().startswith("https:"))
        )
    )
    # Afterwards, since loading boto3 would make the sites seem slow.
    if instances := {name: each.instance for name, each in services.items() if each.instance}:
        findings += await in_thread(lambda: _in_the_cloud(parts, instances, with_load))
    empty = [name for name, each in services.items() if not (each.url or each.instance)]
    return [*findings, *(Finding(name, "", UNKNOWN, "It has no url or instance to check.") for name in empty)]


def verdict(findings: list[Finding]) -> str:
    def having(*states: str) -> list[str]:
        return list(dict.fromkeys(each.service for each in findings if each.state in states))

    if troubled := having(*{each.state for each in findings} - {FINE, UNKNOWN}):
        return f"Needs attention: {', '.join(troubled)}."
    return f"Not fully checked: {', '.join(having(UNKNOWN))}." if having(UNKNOWN) else "All is well."


def _in_the_cloud(parts: Parts, wanted: dict[str, str], with_load: bool) -> list[Finding]:
    try:
        survey = Survey(aws.Account(parts.settings.aws))
        instances = survey.instances()
    except ToolError as error:
        return [
            Finding(name, "instance", UNKNOWN, f"The instance was not checked. {error}") for name in wanted
        ]
    findings: list[Finding] = []
    for name, instance in wanted.items():
        found = [
            each for each in instances if instance.casefold() in (each.id.casefold(), each.name.casefold())
        ]
        if not found:
            absent = f"There is no instance {instance!r} in {', '.join(survey.account.regions)}."
            state = UNKNOWN if survey.gaps else "gone"
            findings.append(Finding(name, "instance", state, " ".join(survey.gap_lines()) or absent))
            continue
        ailing = sorted({each.condition for each in found} - {"running"})
        words = [_described(survey, each, with_load and n < LOADS_SHOWN) for n, each in enumerate(found)]
        findings.append(Finding(name, "instance", ", ".join(ailing) or FINE, " ".join(words)))
    return findings


def _described(survey: Survey, instance: Instance, with_load: bool) -> str:
    if not (with_load and instance.state == "running"):
        return str(instance)
    try:
        return f"{instance} {cloud.load(survey.account, instance)}"
    except ToolError as error:
        return f"{instance} Its load is unknown. {error}"
