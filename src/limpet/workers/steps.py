"""What the owner's machine and a worker say to each other."""

from typing import ClassVar, Generic, TypeVar

from msgspec import Struct

from limpet.core.model import Profile

R = TypeVar("R")

PROTOCOL = 1
"""It changes with the form or the meaning of any step."""
LONGEST_SECONDS = 600


class Step(Struct, Generic[R], frozen=True, tag=True, forbid_unknown_fields=True):
    """Plain data, with no key and no handle on the owner's store. To do one twice does no harm."""

    patience: ClassVar[float] = LONGEST_SECONDS
    """The seconds after which it is taken back from a worker that is still alive."""
    may_fail: ClassVar[bool] = False
    """Whether a failure is as likely the input's fault as the worker's."""

    @property
    def skill(self) -> str:
        """What a worker must offer to be given it."""
        raise NotImplementedError

    def checked(self, answer: bytes) -> R:
        """A worker's JSON as the result. Raises `ValueError` if that cannot be one."""
        raise NotImplementedError


class OwnModel(Struct, frozen=True):
    name: str
    profile: Profile

    def __post_init__(self) -> None:
        price = self.profile.price
        if price and min(price.input, price.output, price.cache_read, price.cache_write) < 0:
            raise ValueError("A price below zero would credit the ledger.")


class Offer(Struct, frozen=True):
    """What a worker says of itself."""

    name: str
    version: str
    key: bytes
    """Steps are sealed to it. It is new at each connection, so it also tells that a worker has been away."""
    skills: tuple[str, ...]
    model: OwnModel | None = None


def own_version() -> str:
    """A worker is given steps only if its own is the same."""
    from importlib.metadata import version

    return f"{version('limpet')}+{PROTOCOL}"
