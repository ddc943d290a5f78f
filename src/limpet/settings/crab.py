"""The `[crab]` table."""

from datetime import time
from typing import Annotated

from msgspec import Meta

from limpet.settings.notifications import is_within
from limpet.settings.table import Amount, Count, Share, Table, Whole


class CrabSettings(Table, frozen=True):
    """How [crabs](crabs.md) think and rest."""

    thinking_pace_seconds: Amount = 5
    """The shortest pause between cycles."""
    max_thoughts_in_context: Count = 4
    """After so many cycles its context starts afresh, with so many of its last thoughts."""
    reflection_threshold: Annotated[float, Meta(gt=0)] = 50
    """It reflects once its thoughts' importance adds up to this."""
    memory_retrieval_count: Whole = 3
    """Memories recalled for each cycle."""
    recency_decay_rate: Share = 0.995
    """What a memory's recency is multiplied by for each hour."""
    quiet_hours: str = ""
    """A span such as `23:00-07:00`. It still wakes for a message or a file."""
    local_share: Annotated[float, Meta(gt=0, le=1)] = 0.2
    """The crabs' share of a local model's time."""
    disk_quota_mb: Count = 1000
    """For each crab, packages included. Past it, the command is stopped and the crab sleeps."""
    package_index: str | None = None
    """A mirror's address, in place of pip's own. Add its host to `sandbox.hosts`."""

    def __post_init__(self) -> None:
        is_within(self.quiet_hours, time())
