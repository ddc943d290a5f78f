"""The limits of deep research and crawling."""

from typing import Annotated

from msgspec import Meta

from limpet.settings.table import Amount, Count, Table


class ResearchSettings(Table, frozen=True):
    """The limits of [deep research and crawling](research.md)."""

    budget_usd: Amount = 1
    """The most for one piece of research. It stops reading in time to write, and says so."""
    budget_tokens: Count = 200_000
    """The same in tokens."""
    sources: Annotated[int, Meta(ge=1, le=100)] = 12
    """The most pages in a brief."""
    crawl_pages: Annotated[int, Meta(ge=1, le=10_000)] = 200
    """The most pages asked for in one crawl."""
