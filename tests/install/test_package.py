"""What is built holds all that Limpet needs, and nothing else."""

import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from tests.install.tour import tour

ROOT = Path(__file__).parents[2]
SOURCES = {
    file.relative_to(ROOT / "src").as_posix()
    for file in (ROOT / "src").rglob("*")
    if file.is_file() and "__pycache__" not in file.parts
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sdist's contents, and the wheel that is made from them."""
    folder = tmp_path_factory.mktemp("built")
    (sdist,) = SdistBuilder(str(ROOT)).build(directory=str(folder))
    with tarfile.open(sdist) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    unpacked = Path(sdist.removesuffix(".tar.gz"))
    (wheel,) = WheelBuilder(str(unpacked)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        yield unpacked, archive


def test_the_wheel_holds_every_asset_and_prompt_and_the_pins(built):
    assert {name for name in built[1].namelist() if ".dist-info/" not in name} == {
        *SOURCES,
        "limpet/constraints.txt",
    }


def test_the_sdist_holds_no_junk(built):
    expected = ".gitignore LICENSE PKG-INFO README.md constraints.txt docs pyproject.toml src"
    assert sorted(entry.name for entry in built[0].iterdir()) == expected.split()
    assert not [*built[0].rglob("*.pyc"), *built[0].rglob("*.orig"), *built[0].rglob("*.rej")]


def test_chat_memory_the_app_and_a_crab_work_from_the_wheel_with_what_windows_has(built, tmp_path):
    """No module of Unix alone, and a pipe in an old code page. `mypy --platform win32` checks the rest."""
    site = tmp_path / "site"
    built[1].extractall(site)
    (site / "sitecustomize.py").write_text(WITHOUT_UNIX)
    tour([sys.executable, "-m", "limpet"], tmp_path / "home", PYTHONPATH=str(site), PYTHONIOENCODING="cp1252")


WITHOUT_UNIX = """
import builtins

usual = builtins.__import__

def refusing(name, globals=None, *more, **options):
    if name in ("fcntl", "termios", "pwd", "grp", "resource", "pty", "tty"):
        assert not (globals or {}).get("__name__", "").startswith("limpet"), f"Windows has no {name}"
    return usual(name, globals, *more, **options)

builtins.__import__ = refusing
"""


def test_text_files_name_their_encoding_and_dates_use_no_unix_flag():
    check = [
        "ruff",
        "check",
        "--preview",
        "--select",
        "PLW1514",
        "--exclude",
        "src/limpet/tools/sandbox",
        "src",
    ]
    assert subprocess.run([sys.executable, "-m", *check], cwd=ROOT).returncode == 0
    sources = (ROOT / "src" / name for name in SOURCES if name.endswith(".py"))
    assert [file for file in sources if re.search(r"%-[dHIjmMS]", file.read_text(encoding="utf-8"))] == []


def test_nothing_tells_anyone_to_install_the_bare_name():
    files = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *(ROOT / "src" / name for name in SOURCES)]
    advice = re.compile(rb"(pipx?|tool) (install|inject) (-\S+ )*['\"]?limpet\b|uvx limpet")
    assert [file for file in files if advice.search(file.read_bytes())] == []
