"""Where a package came from: a folder, a wheel or a git repository."""

from importlib import metadata
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import urlsplit
from urllib.request import url2pathname

import msgspec

from limpet.errors import UsageError

PINS = "constraints.txt"
"""The versions that the tests pass on. A checkout has them at its top, and a wheel inside the package."""


class _Repository(msgspec.Struct):
    vcs: str
    requested_revision: str = ""


class _Folder(msgspec.Struct):
    editable: bool = False


class _DirectUrl(msgspec.Struct):
    """What every installer records, by PEP 610."""

    url: str
    vcs_info: _Repository | None = None
    dir_info: _Folder = msgspec.field(default_factory=_Folder)
    subdirectory: str = ""


class Source(NamedTuple):
    url: str
    editable: bool = False

    @classmethod
    def of(cls, package: str) -> Self | None:
        """None for a package that came from an index."""
        if not (text := metadata.distribution(package).read_text("direct_url.json")):
            return None
        record = msgspec.json.decode(text, type=_DirectUrl)
        url = record.url
        if repository := record.vcs_info:
            url = f"{repository.vcs}+{url}@{repository.requested_revision}".removesuffix("@")
        if record.subdirectory:
            url += f"#subdirectory={record.subdirectory}"
        return cls(url, record.dir_info.editable)

    @classmethod
    def typed(cls, text: str) -> Self:
        if "://" in text:
            is_ready = text.startswith("git+") or urlsplit(text).path.endswith((".whl", ".tar.gz"))
            return cls(text if is_ready else f"git+{text}")
        if not (path := Path(text).expanduser().resolve()).exists():
            raise UsageError(f"There is no {path}. Name a checkout, a wheel or a git URL.")
        return cls(path.as_uri())

    @property
    def path(self) -> Path | None:
        address = urlsplit(self.url)
        return Path(url2pathname(address.path)) if address.scheme == "file" else None

    def arguments(self, package: str, extras: list[str]) -> list[str]:
        """As pip, pipx and uv all take it."""
        wanted = f"[{','.join(extras)}]" if extras else ""
        return (
            ["--editable", f"{self.path}{wanted}"] if self.editable else [f"{package}{wanted} @ {self.url}"]
        )

    def __str__(self) -> str:
        return str(self.path or self.url)
