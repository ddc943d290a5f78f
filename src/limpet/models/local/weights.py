"""From a name, as the owner writes it, to GGUF files on this disk. Everything here blocks."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from limpet.errors import LimpetError
from limpet.net import hub
from limpet.paths import write_private
from limpet.progress import Report

_HUB_ADDRESS = re.compile(
    r"^(https?://)?(huggingface\.co|hf\.co)/|/(blob|resolve|tree)/main(?=/|$)|\?download=true$"
)
_SHARD = re.compile(r"-\d{5}-of-(?!00000)(\d{5})\.gguf$")
_QUANTIZATION = re.compile(r"(?<![a-z0-9])(?:[it]?q\d(?:_[a-z0-9]+)*|b?f(?:16|32)|mxfp4)(?![a-z0-9])", re.I)
_PREFERRED = ("q4_k_m", "q4_k_s", "q4_k_xl", "q4_0", "iq4_xs", "mxfp4", "q5_k_m", "q6_k", "q8_0")
_PREFERRED_PROJECTORS = ("f16", "q8_0", "bf16")


class Weights(NamedTuple):
    name: str
    files: tuple[Path, ...]
    """Several when the model is split. llama.cpp is given the first, and finds the others."""
    projector: Path | None = None
    """What lets the model see images."""


class HubName(NamedTuple):
    repo: str
    wanted: str
    """A file, a quantization, or nothing."""

    @classmethod
    def parse(cls, name: str) -> "HubName | None":
        path, _, quantization = _HUB_ADDRESS.sub("", name).partition(":")
        parts = path.rstrip("/").split("/")
        repo, filename = "/".join(parts[:2]), "/".join(parts[2:])
        if not hub.is_repository(repo) or (path.lower().endswith(".gguf") and not filename):
            return None
        return cls(repo, filename or quantization)


def fetch(name: str, report: Report) -> Weights:
    """Download whatever is not here yet."""
    if weights := find(name):
        return weights
    source = source_of(name)
    listing = hub.list_files(source.repo)
    files, projector = choose(source, listing)
    require_memory(name, sum(listing[file] for file in files))
    for file in (*files, projector):
        if file:
            hub.download(source.repo, file, report)
    with hub.writing_to(_listing_file(source).parent):
        write_private(_listing_file(source), json.dumps(sorted(listing)))
    return _downloaded(name, source, files, projector)


def source_of(name: str) -> HubName:
    """Where a model that is not on this disk would come from."""
    if source := HubName.parse(name):
        return source
    raise LimpetError(
        f"There is no model file at {name}. Name a .gguf file, or a repository as owner/repository."
    )


def find(name: str) -> Weights | None:
    """The model, if all of it is on this disk. It never uses the network."""
    if (path := Path(name).expanduser()).exists():
        return _on_disk(name, path.absolute())
    source = HubName.parse(name)
    if source is None:
        return None
    try:
        weights = _downloaded(name, source, *choose(source, json.loads(_listing_file(source).read_bytes())))
    except (OSError, ValueError, LimpetError):  # no listing, or one from before the wanted file was added
        return None
    return weights if all(file.is_file() for file in (*weights.files, weights.projector) if file) else None


def choose(source: HubName, names: Collection[str]) -> tuple[list[str], str | None]:
    """The model's files and its projector, out of those in a repository."""
    ggufs = sorted((name for name in names if name.lower().endswith(".gguf")), key=lambda n: (len(n), n))
    models = [name for name in ggufs if not _is_projector(name)]
    if not models:
        raise LimpetError(f"{source.repo} holds no GGUF model. Look for one whose name ends in -GGUF.")
    wanted = source.wanted.lower()
    matches = [name for name in models if wanted in ("", name.lower(), _quantization(name))]
    matches = matches or [name for name in models if re.search(rf"\b{re.escape(wanted)}\b", name.lower())]
    if not matches:
        offered = ", ".join(sorted({_quantization(name).upper() or name for name in models}))
        raise LimpetError(f"{source.repo} has no {source.wanted}. It has: {offered}.")
    projectors = [name for name in ggufs if _is_projector(name)]
    projector = _best(projectors, _PREFERRED_PROJECTORS) if projectors else None
    files = _shards(_best(matches, _PREFERRED))
    if missing := [file for file in files if file not in names]:
        raise LimpetError(f"{source.repo} lacks {missing[0]}, one part of the model. Name another model.")
    return files, projector


def require_memory(name: str, size: int) -> None:
    if size > (memory := total_memory()):
        raise LimpetError(
            f"{name} needs over {size / 1e9:.1f} GB of memory, and this machine has {memory / 1e9:.1f} GB. "
            "Name a smaller model or quantization."
        )


def total_memory() -> int:
    import psutil

    return psutil.virtual_memory().total


def _on_disk(name: str, path: Path) -> Weights:
    if path.is_dir():
        inside = [file.name for file in path.iterdir()]
        files, projector = choose(HubName(name, ""), inside)
        return _checked(name, [path / file for file in files], path / projector if projector else None)
    parts = [path.with_name(file) for file in _shards(path.name)]
    return _checked(name, parts, None)


def _checked(name: str, files: list[Path], projector: Path | None) -> Weights:
    for file in files:
        try:
            with file.open("rb") as opened:
                magic = opened.read(4)
        except OSError as error:
            raise LimpetError(f"Cannot read the model file {file}: {error.strerror}.") from error
        if magic != b"GGUF":
            raise LimpetError(f"{file} is not a GGUF model. Download it again, or name a .gguf file.")
    require_memory(name, sum(file.stat().st_size for file in files))
    return Weights(name, tuple(files), projector)


def _downloaded(name: str, source: HubName, files: list[str], projector: str | None) -> Weights:
    located = tuple(hub.location(source.repo, file) for file in files)
    return Weights(name, located, hub.location(source.repo, projector) if projector else None)


def _listing_file(source: HubName) -> Path:
    return hub.location(source.repo, ".files.json")


def _best(names: list[str], preferred: tuple[str, ...]) -> str:
    ranks = {quantization: rank for rank, quantization in enumerate(preferred)}
    return min(names, key=lambda name: ranks.get(_quantization(name), len(ranks)))


def _quantization(name: str) -> str:
    found = _QUANTIZATION.findall(name)
    return found[-1].lower() if found else ""


def _is_projector(name: str) -> bool:
    return "mmproj" in name.lower()


def _shards(name: str) -> list[str]:
    if not (split := _SHARD.search(name)):
        return [name]
    return [f"{name[: split.start()]}-{n:05}-of-{split[1]}.gguf" for n in range(1, int(split[1]) + 1)]
