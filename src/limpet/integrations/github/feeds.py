"""Releases and security notices, in one shape, and which of them the owner has not been told."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from limpet.integrations.github.client import GitHub, RefusedError
from limpet.integrations.github.records import Advisory, Alert, Release
from limpet.integrations.results import first_few, literal

RELEASES_AT_ONCE = 20
MAX_TOLD = 2000
NEWS_SHOWN = 5
_SEVERITIES = ("critical", "high", "medium", "low", "unrated")


class Entry(NamedTuple):
    url: str
    time: datetime
    words: str
    severity: str = "unrated"

    def __str__(self) -> str:
        return f"{self.words} ({self.time:%Y-%m-%d}) {self.url}"


Feed = Callable[[GitHub, str], Awaitable[list[Entry]]]


class Mark(Struct):
    """How far the owner has been told. Deleting or editing an entry makes no old one new."""

    since: float
    told: list[str] = []

    def take_news(self, entries: Sequence[Entry]) -> list[str]:
        told = set(self.told)
        new = [each for each in entries if each.time.timestamp() >= self.since and each.url not in told]
        self.told = [*self.told, *(each.url for each in new)][-MAX_TOLD:]
        return first_few(new, NEWS_SHOWN)


def gravest_first(entries: Sequence[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda each: (*_SEVERITIES, each.severity).index(each.severity))


def release_entries(found: Sequence[Release]) -> list[Entry]:
    return [
        Entry(each.html_url, each.published_at, _release_words(each))
        for each in found
        if each.published_at and not each.draft
    ]


async def releases(github: GitHub, name: str) -> list[Entry]:
    return release_entries(
        await github.get(f"/repos/{name}/releases", list[Release], per_page=RELEASES_AT_ONCE)
    )


async def advisories(github: GitHub, name: str) -> list[Entry]:
    """What the project has published about its own flaws, newest first."""
    path = f"/repos/{name}/security-advisories"
    found, _ = await github.all(path, list[Advisory], state="published", sort="published")
    return [
        Entry(each.html_url, each.published_at, f"{severity} advisory {literal(each.summary)}", severity)
        for each in found
        if each.published_at
        for severity in [each.severity or "unrated"]
    ]


async def alerts(github: GitHub, name: str) -> list[Entry]:
    """Dependabot's open alerts about the project's dependencies. Only its maintainers may see them."""
    found, _ = await github.all(f"/repos/{name}/dependabot/alerts", list[Alert], state="open")
    return gravest_first([_alert_entry(each) for each in found])


async def security(github: GitHub, name: str) -> list[Entry]:
    """Whichever of the two kinds the token may see."""
    entries: list[Entry] = []
    refusals = []
    for feed in (alerts, advisories):
        try:
            entries += await feed(github, name)
        except RefusedError as error:
            refusals.append(error)
    if len(refusals) == 2:
        raise refusals[-1]
    return gravest_first(entries)


def _release_words(release: Release) -> str:
    title = f" {literal(release.name)}" if release.name and release.name != release.tag_name else ""
    return f"{'pre-' * release.prerelease}release {literal(release.tag_name)}{title}"


def _alert_entry(alert: Alert) -> Entry:
    flaw, where = alert.security_advisory, alert.security_vulnerability
    fix = (
        f"fixed in {literal(where.first_patched_version.identifier)}"
        if where.first_patched_version
        else "no fix yet"
    )
    words = f"{flaw.severity} alert for {literal(where.package.name)}, {fix}: {literal(flaw.summary)}"
    return Entry(alert.html_url, alert.created_at, words, flaw.severity)
