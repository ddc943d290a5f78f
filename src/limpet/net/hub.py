"""Model files from the Hugging Face hub, kept in Limpet's cache. Every function here blocks.

huggingface_hub supplies addresses, tokens, mirrors and proxies. The transfer is done here,
because its own throws a partial file away when it is interrupted.
"""

import errno
import hashlib
import json
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from limpet.errors import LimpetError
from limpet.paths import Paths
from limpet.progress import Progress, Report, silent

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_SHA256 = re.compile(r"[0-9a-f]{64}")
_TIMEOUT_SECONDS = 120
_STRANGER = "something else answered, perhaps a network's sign-in page"


class HubError(LimpetError):
    pass


class HubRefusedError(HubError):
    """The hub answered, and will not hand this model over."""


class HubUnreachableError(HubError):
    """The hub gave no usable answer. It may later."""


class DiskFullError(HubError):
    pass


class RemoteFile(NamedTuple):
    url: str
    size: int
    etag: str


def is_repository(name: str) -> bool:
    return bool(_REPOSITORY.fullmatch(name))


def location(repo: str, filename: str) -> Path:
    """Where a file is once it is downloaded. It appears there whole or not at all."""
    parts = filename.split("/")
    if not is_repository(repo) or any(part in ("", ".", "..") or set(part) & set("\\:\0") for part in parts):
        raise HubError(
            f"{f'{repo}/{filename}'!r} is not a file on the hub. Write it as owner/repository/file."
        )
    return Paths.discover().cache.joinpath("models", repo, *parts)


def list_files(repo: str, timeout: float = _TIMEOUT_SECONDS) -> dict[str, int]:
    """The size of each file in a repository, or 0 where a mirror does not say."""
    with _asking_about(repo):
        from huggingface_hub import HfApi

        # Not `list_repo_tree`, which takes no timeout and spends 23 s on retries when offline.
        info = HfApi(endpoint=_endpoint()).model_info(repo, files_metadata=True, timeout=timeout)
        return {file.rfilename: file.size or 0 for file in info.siblings or ()}


def describe(repo: str, filename: str, timeout: float = _TIMEOUT_SECONDS) -> RemoteFile:
    with _asking_about(repo):
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        url = hf_hub_url(repo, filename, endpoint=_endpoint())
        found = get_hf_file_metadata(url, timeout=timeout, endpoint=_endpoint())
    if found.size is None or found.etag is None:
        raise _unreachable(repo, _STRANGER)
    return RemoteFile(url, found.size, found.etag)


def download(repo: str, filename: str, report: Report = silent) -> Path:
    """The file, fetched unless it is here already. To stop a download, raise from `report`."""
    target = location(repo, filename)
    if target.is_file():
        return target
    from filelock import FileLock

    remote = describe(repo, filename)
    with _asking_about(repo), writing_to(target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not target.is_file():
                task = f"Downloading {repo.partition('/')[2]}/{target.name}"
                _fetch(remote, target, lambda done: report(Progress(task, done, remote.size, "bytes")))
    return target


def require_room(folder: Path, size: int) -> None:
    if (free := shutil.disk_usage(folder).free) < size:
        raise DiskFullError(
            f"The model needs {size / 1e6:,.0f} MB more in {folder}, where {free / 1e6:,.0f} MB is free. "
            "Make room and try again."
        )


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn the file system's complaints into one line."""
    try:
        yield
    except OSError as error:
        if error.errno is None:  # huggingface_hub's network errors are OSErrors too
            raise
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFullError(f"The disk that holds {folder} is full. Make room and try again.") from error
        raise HubError(f"Cannot write to {folder}: {error.strerror}. Check its permissions.") from error


def _fetch(remote: RemoteFile, target: Path, tell: Callable[[int], None]) -> None:
    import httpx2

    url, size, etag = remote
    part = _partial_file(target, etag)
    require_room(target.parent, size - part.stat().st_size)
    while (before := part.stat().st_size) < size:
        tell(before)
        try:
            for done in _append(url, part):
                tell(done)
        except httpx2.TransportError:
            if part.stat().st_size <= before:
                raise
        else:
            break
    if part.stat().st_size != size or not _matches(part, etag):
        part.unlink()
        raise HubError(f"{target.name} arrived damaged and was deleted. Try again.")
    part.replace(target)


def _partial_file(target: Path, etag: str) -> Path:
    """Named for the file's version, so that the start of one is never joined to the end of another."""
    part = target.with_name(f"{target.name}.{hashlib.sha256(etag.encode()).hexdigest()[:12]}.part")
    for other in target.parent.glob("*.part"):
        if other != part and other.name.rsplit(".", 2)[0] == target.name:
            other.unlink()
    part.touch()
    return part


def _append(url: str, part: Path) -> Iterator[int]:
    """Add what one request brings, yielding the size as it grows."""
    from huggingface_hub import get_session, get_token

    headers = {"Accept-Encoding": "identity"}
    if token := get_token():
        headers["Authorization"] = f"Bearer {token}"  # the client drops it on a redirect to another host
    if start := part.stat().st_size:
        headers["Range"] = f"bytes={start}-"
    with get_session().stream("GET", url, headers=headers, timeout=_TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        # A server that ignores the range sends the whole file, with status 200.
        with part.open("ab" if response.status_code == 206 else "wb") as file:
            for chunk in response.iter_bytes(1 << 18):
                file.write(chunk)
                yield file.tell()
            file.flush()
            os.fsync(file.fileno())


def _matches(part: Path, etag: str) -> bool:
    """The hub's tag for a large file is its SHA-256."""
    if not _SHA256.fullmatch(etag):
        return True
    with part.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == etag


@contextmanager
def _asking_about(repo: str) -> Iterator[None]:
    """Import huggingface_hub, silenced, and turn its failures into Limpet's."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import httpx2
    from huggingface_hub import constants, errors, utils

    constants.HF_HUB_DISABLE_TELEMETRY = True  # in case a plugin imported it first
    utils.logging.set_verbosity(logging.CRITICAL)
    try:
        yield
    except (errors.HfHubHTTPError, httpx2.HTTPStatusError) as error:
        status = error.response.status_code
        if status >= 500 or status in (408, 429):
            raise _unreachable(repo, f"it answered with status {status}") from error
        raise HubRefusedError(
            f"The hub refuses {repo} (status {status}). "
            "Check the name; a gated or private model also needs HF_TOKEN."
        ) from error
    except errors.HFValidationError as error:
        raise HubError(f"{repo!r} is not a repository's name. Write it as owner/repository.") from error
    except errors.OfflineModeIsEnabled as error:
        raise _unreachable(repo, "HF_HUB_OFFLINE is set") from error
    except json.JSONDecodeError as error:
        raise _unreachable(repo, _STRANGER) from error
    except httpx2.HTTPError as error:
        raise _unreachable(repo, str(error) or type(error).__name__) from error


def _unreachable(repo: str, cause: str) -> HubUnreachableError:
    return HubUnreachableError(
        f"Cannot reach the hub to download {repo}: {cause.rstrip('.')}. "
        "Check the connection and try again; what has arrived is kept."
    )


def _endpoint() -> str:
    return os.environ.get("HF_ENDPOINT", "").rstrip("/") or "https://huggingface.co"
