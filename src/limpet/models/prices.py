"""Prices and windows, from the list that ships in genai-prices. Its online update is never used."""

from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec import Struct

from limpet.core.model import Price
from limpet.models.lookups import Lookup
from limpet.paths import Paths
from limpet.system.threads import in_thread

# The list holds prices that begin on a later date, so even the same list is read again now and then.
_KEPT_SECONDS = 24 * 3600


class Listed(Struct, frozen=True):
    window: int | None = None
    price: Price | None = None


async def listed(paths: Paths, model: str, *, price_list: str = "", address: str = "") -> Listed:
    """Look a model up by its vendor or, failing that, by its server's address."""
    lookup = Lookup(paths, "price", _installed_version(), price_list or address, model)
    known = lookup.recall(Listed, _KEPT_SECONDS)
    return known or lookup.keep(await in_thread(lambda: _look_up(model, price_list, address)))


def _installed_version() -> str:
    """Stands in for the version number, which takes 30 ms of imports to read."""
    spec = find_spec("genai_prices")
    return f"{spec.origin}@{Path(spec.origin).stat().st_mtime_ns}" if spec and spec.origin else ""


def _look_up(model: str, price_list: str, address: str) -> Listed:
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, info = get_snapshot().find_provider_model(model, None, price_list or None, address or None)
    except LookupError:
        return Listed()
    # Some vendors are cheaper at night. A cap on spending has to reckon with the dearest hour.
    today = datetime.now(UTC)
    hourly = filter(None, (_price(info.get_prices(today.replace(hour=hour))) for hour in range(24)))
    return Listed(info.context_window, max(hourly, key=lambda price: price.output, default=None))


def _price(prices: Any) -> Price | None:
    fresh, output, read, written = (
        # Dearer tiers begin far above the default budget for a chat's history.
        None if rate is None else float(getattr(rate, "base", rate))
        for rate in (prices.input_mtok, prices.output_mtok, prices.cache_read_mtok, prices.cache_write_mtok)
    )
    if fresh is None:
        return None
    output = output or 0  # An embedding model has none.
    return Price(fresh, output, fresh if read is None else read, fresh if written is None else written)
