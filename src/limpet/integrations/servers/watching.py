"""Watchers over the named services and over the AWS account. They speak only when a state changes."""

import asyncio

import msgspec
from msgspec import Struct

from limpet.core.tool import ToolError
from limpet.home import Parts
from limpet.integrations import Sections, Watch
from limpet.integrations.results import first_few
from limpet.integrations.servers import aws
from limpet.integrations.servers.cloud import Survey
from limpet.integrations.servers.health import FINE, HOW_TO_NAME, UNKNOWN, Finding, examine
from limpet.schedule import watchers
from limpet.schedule.watchers import Sighting
from limpet.system.threads import in_thread

NEWS_SHOWN = 20


async def briefing(parts: Parts) -> Sections:
    findings = await examine(parts, parts.settings.services)
    return {"Servers": [str(each) for each in findings if each.state != FINE]}


def _sighting(seen: object, news: list[str]) -> Sighting:
    lines = "\n".join(f"- {each}" for each in first_few(news, NEWS_SHOWN))
    return Sighting(msgspec.json.encode(seen).decode(), lines or None)


async def _look_at_services(parts: Parts, subject: str, before: str | None) -> Sighting:
    states = msgspec.json.decode(before or "{}", type=dict[str, str])

    def is_new(finding: Finding) -> bool:
        return finding.state != states.get(finding.key, FINE)

    services = parts.settings.services
    changed = {each.key: each for each in await examine(parts, services) if is_new(each)}
    if not changed:
        return _sighting(states, [])
    await asyncio.sleep(watchers.SECOND_LOOK_SECONDS)  # One lost packet is no news.
    again = await examine(parts, {each.service: services[each.service] for each in changed.values()})
    # Of a site that is down, it is no further news that its certificate cannot be seen.
    down = {each.service for each in again if each.state == "down"}
    confirmed = [
        each
        for each in again
        if each.key in changed and changed[each.key].state == each.state
        if not (each.state == UNKNOWN and each.service in down)
    ]
    return _sighting(states | {each.key: each.state for each in confirmed}, list(map(str, confirmed)))


class _Thing(Struct):
    service: str
    region: str
    state: str
    when_gone: str


def _look_at_aws(parts: Parts, before: str | None) -> Sighting:
    """At the first look only what is wrong is news. What could not be asked keeps its last state."""
    old = msgspec.json.decode(before or "{}", type=dict[str, _Thing])
    survey = Survey(aws.Account(parts.settings.aws))
    now, news = {}, []
    for each in survey.instances():
        key = f"{each.service} {each.region} {each.id}"
        now[key] = _Thing(each.service, each.region, each.condition, f"{each.service} {each.name} is gone.")
        if each.condition != old[key].state if key in old else each.is_impaired:
            news.append(str(each))
    for alarm in survey.alarms():
        now[alarm.title] = _Thing(
            alarm.service, alarm.region, "ringing", f"{alarm.title} has stopped ringing."
        )
        if alarm.title not in old:
            news.append(str(alarm))
    # A service that was never seen to hold anything may well be left out of the owner's IAM policy.
    is_blind = any((each.service, each.region) in survey.gaps for each in old.values())
    for key in sorted(old.keys() - now.keys()):
        if (old[key].service, old[key].region) in survey.gaps:
            now[key] = old[key]
        else:
            news.append(old[key].when_gone)
    if not news and (is_blind or not survey.was_answered):
        raise ToolError(" ".join(survey.gap_lines()))
    return _sighting(now, news)


WATCHES = [
    Watch(
        kind="servers",
        description="Notify the owner when a named server goes down, recovers or needs a new certificate.",
        title="Watch the named services",
        usually="every 5 minutes",
        look=_look_at_services,
        missing=lambda parts: None if parts.settings.services else f"No service is named yet. {HOW_TO_NAME}",
    ),
    Watch(
        kind="aws",
        description="Notify the owner when an AWS alarm rings, or an instance changes state.",
        title="Watch AWS instances and alarms",
        usually="every 15 minutes",
        look=lambda parts, subject, before: in_thread(lambda: _look_at_aws(parts, before)),
        missing=lambda parts: aws.missing(parts.settings.aws),
    ),
]
