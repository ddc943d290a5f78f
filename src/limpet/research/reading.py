"""Fetching a page, on a worker if there is one. What may be fetched is decided here, before each request."""

import msgspec
from msgspec import Struct
from yarl import URL

from limpet.core.tool import ToolError
from limpet.documents import media_type
from limpet.errors import one_line
from limpet.research.pages import Page, extracted, is_sound, is_web_address
from limpet.system.threads import in_thread
from limpet.tools.web.fetch import MAX_REDIRECTS, Permit, StatusError, download
from limpet.tools.web.http import web_url
from limpet.workers.crew import Crew
from limpet.workers.steps import Step

PAGES = "pages"


class Moved(Struct, frozen=True, tag=True):
    url: str


class Refused(Struct, frozen=True, tag=True):
    status: int


Outcome = Page | Moved | Refused


class _RedirectedError(Exception):
    """Its message is the new address."""


class Fetch(Step[Outcome], frozen=True):
    url: str
    allow_hosts: tuple[str, ...]
    follows_redirects: bool

    patience = 120
    may_fail = True

    @property
    def skill(self) -> str:
        return PAGES

    async def perform(self) -> Outcome:
        requests: list[URL] = []

        async def first_only(url: URL) -> None:
            if requests:
                raise _RedirectedError(url)
            requests.append(url)

        try:
            fetched = await download(
                self.url, self.allow_hosts, None if self.follows_redirects else first_only
            )
        except _RedirectedError as redirect:
            return Moved(str(redirect))
        except StatusError as error:
            return Refused(error.status)
        if media_type(fetched.body):
            raise ToolError("That is an image.")
        try:
            return await in_thread(lambda: extracted(fetched))
        except Exception as error:  # noqa: BLE001 - a page that breaks a parser must not end the work on the rest
            raise ToolError(one_line(error)) from None

    def checked(self, answer: bytes) -> Outcome:
        outcome: Outcome = msgspec.json.decode(answer, type=Outcome)
        match outcome:
            case Page() if is_sound(outcome) and (self.follows_redirects or self._is_own(outcome.url)):
                return outcome
            case Moved(url) if is_web_address(url) and not self.follows_redirects:
                return outcome
            case Refused():
                return outcome
        raise ValueError("That is not what was asked for.")

    def _is_own(self, url: str) -> bool:
        return URL(url) == web_url(self.url).with_fragment(None)


async def read_page(crew: Crew, url: str, allow_hosts: tuple[str, ...], permit: Permit | None = None) -> Page:
    for _ in range(MAX_REDIRECTS):
        if permit:
            await permit(web_url(url))
        step = Fetch(url, allow_hosts, follows_redirects=not permit)
        match await crew.hand_over(step) or await step.perform():
            case Page() as page:
                return page
            case Refused(status):
                raise StatusError(web_url(url), status)
            case Moved(elsewhere):
                url = elsewhere
    raise ToolError(f"{web_url(url).host} redirects without end.")
