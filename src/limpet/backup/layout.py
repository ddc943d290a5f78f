"""What an export holds: a gzipped tar of a manifest, then `config/` and `data/`."""

from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from msgspec import Struct

from limpet.database import MIGRATIONS
from limpet.paths import PERSONA_FILES, Paths

MANIFEST = "limpet-export.json"
FORMAT = 1
SET_ASIDE = "before-restore-"
BEFORE_UPDATE = "before-update-"


class Manifest(Struct):
    format: int
    schema: int
    data: str = ""
    """Where the data folder was, since the database knows some files by their whole path."""
    keys: tuple[str, ...] = ()
    """The names of those that were stored, which a new machine lacks."""
    has_passphrase: bool = False


def current_schema() -> int:
    return max(int(file.name.partition("_")[0]) for file in MIGRATIONS.glob("*.sql"))


def stays(name: str, paths: Paths) -> bool:
    """Whether an entry of the home belongs to this machine, so that neither export nor restore touches it."""
    secrets = (f"*{path.name}*" for path in (paths.keys, paths.passphrase))
    patterns = (*secrets, paths.run.name, f"{paths.log.name}*", f"{SET_ASIDE}*", f"{BEFORE_UPDATE}*")
    return any(fnmatch(name.lower(), pattern) for pattern in patterns)


def entries(paths: Paths) -> Iterator[tuple[str, Path]]:
    """The home's own files and folders, each with its side: "config" or "data"."""
    written = {
        *PERSONA_FILES,
        *(path.name for path in (paths.settings, paths.tools, paths.skills, paths.agents)),
    }
    for root in filter(Path.is_dir, dict.fromkeys((paths.config, paths.data))):
        for entry in sorted(root.iterdir()):
            # On Windows, the cache lies in the data folder.
            if not (stays(entry.name, paths) or paths.cache.is_relative_to(entry)):
                is_config = entry.name in written if paths.config == paths.data else root == paths.config
                yield "config" if is_config else "data", entry
