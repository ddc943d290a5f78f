"""A git checkout that Limpet was installed from."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from limpet.errors import LimpetError
from limpet.installation.programs import run


def fetch_news(folder: Path) -> bool:
    """Whether the branch that it follows has new commits. A folder that follows none has no news."""
    if not (folder / ".git").exists() or "# branch.upstream " not in _git(
        folder, "status", "-b", "--porcelain=2"
    ):
        return False
    _git(folder, "fetch", "--quiet")
    ahead, behind = map(
        int, _git(folder, "rev-list", "--left-right", "--count", "HEAD...@{upstream}").split()
    )
    if behind and (ahead or _git(folder, "status", "--porcelain", "--untracked-files=no")):
        raise LimpetError(
            f"{folder} has changes of your own. Merge with `git pull` there, then update again."
        )
    return bool(behind)


@contextmanager
def moved_forward(folder: Path) -> Iterator[None]:
    """To what was fetched, and back again if the block fails."""
    before = _git(folder, "rev-parse", "HEAD")
    try:
        _git(folder, "merge", "--quiet", "--ff-only", "@{upstream}")
        yield
    except BaseException:
        _git(folder, "reset", "--quiet", "--keep", before)
        raise


def _git(folder: Path, *arguments: str) -> str:
    return run("git", "-C", folder, *arguments)
