"""install.sh and `limpet update`, with the real pip and git. Borrowed libraries spare the index."""

import json
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path
from urllib.request import urlopen

import docx
import pytest
import tomlkit
from click.testing import CliRunner

from limpet.cli import extras as extras_command
from limpet.cli.update import _service_paused
from limpet.errors import LimpetError, UsageError
from limpet.installation import extras
from limpet.installation.checkout import fetch_news, moved_forward
from limpet.installation.installers import installer
from limpet.installation.source import Source
from limpet.paths import private_folder
from limpet.system.presence import find_service
from tests.fakes.command import run, wait_for
from tests.fakes.model_server import Call, ModelServer, Say

ROOT = Path(__file__).parents[2]


def call(*command, status=0, **options):
    done = subprocess.run(command, input="", capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def commit(repository, name, text):
    (repository / name).write_text(text)
    call("git", "add", "--all", cwd=repository)
    call("git", "-c", "user.name=T", "-c", "user.email=t@example.org", "commit", "-m", name, cwd=repository)


@pytest.fixture
def upstream(tmp_path, needs):
    call(needs("git"), "init", tmp_path / "upstream")
    commit(tmp_path / "upstream", "README.md", "One")
    return tmp_path / "upstream"


@pytest.fixture
def installed(upstream, tmp_path, monkeypatch):
    """The command that install.sh leaves, given a git URL."""
    shutil.copytree(ROOT / "src", upstream / "src", ignore=shutil.ignore_patterns("__pycache__"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project["project"] |= {"dependencies": ["click"], "optional-dependencies": {"dates": ["tzdata"]}}
    (upstream / "pyproject.toml").write_text(tomlkit.dumps(project))
    commit(upstream, "constraints.txt", "")

    environment = tmp_path / "some one/.local/lib/limpet"
    venv.create(environment, symlinks=True)
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.setenv("HOME", str(tmp_path / "some one"))
    monkeypatch.setenv("SHELL", "/bin/sh")
    monkeypatch.chdir(tmp_path)
    # pip reads the last two backwards: "0" switches isolation and compiling off.
    for name, value in {"NO_INDEX": "1", "NO_BUILD_ISOLATION": "0", "COMPILE": "0"}.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    assert "limpet setup" in call(ROOT / "install.sh", upstream.as_uri())
    return call("sh", "-c", '. "$HOME/.profile"; command -v limpet').strip()


def test_a_failed_update_leaves_the_old_version_serving_and_a_good_one_the_new(
    installed, upstream, paths, configure
):
    def service():
        return json.loads(call(installed, "status", "--json"))

    assert "Already up to date" in call(installed, "update")
    configure(memory={"embed_provider": "none"})
    call(installed, "remember", "The boat is called Tern")
    call(installed, "start", "--port", "0")
    try:
        before = service()
        # It works on an empty store, and fails on this owner's.
        migration = "src/limpet/migrations/900_next.sql"
        commit(
            upstream, migration, "CREATE TABLE next (x CHECK (0)); INSERT INTO next SELECT 1 FROM memories;"
        )
        assert "old version is still in place" in call(installed, "update", status=1)
        assert not list(Path.home().rglob("900_next.sql"))
        assert service()["url"] == before["url"]

        commit(upstream, migration, "CREATE TABLE next (x);")
        assert "Updated to" in call(installed, "update")
        assert service()["url"] == before["url"]
        assert service()["pid"] != before["pid"]
        assert "Tern" in call(installed, "memories")
    finally:
        call(installed, "stop")
    assert [each.name for each in (Path.home() / ".local/lib").iterdir()] == ["limpet"]

    # This checkout is now the older version, and the backup is the way back to it.
    assert "newer Limpet" in call(sys.executable, "-m", "limpet", "memories", status=1)
    call(sys.executable, "-m", "limpet", "restore", max(paths.data.glob("before-update-*")))
    assert "Tern" in call(sys.executable, "-m", "limpet", "memories")


def test_a_service_that_has_let_go_of_its_memory_comes_back_after_an_update(paths, configure):
    docx.Document().save(private_folder(paths.workspace) / "a.docx")
    with ModelServer() as server:
        server.script(Say(calls=[Call("read_file", {"path": "a.docx"})]))
        configure(
            provider={"name": "openai-compatible", "base_url": server.base_url},
            agent={"model": "test-model"},
            memory={"embed_provider": "none"},
            server={"idle_seconds": 1},
        )
        run("start", "--port", "0")
        try:
            url = find_service(paths).url
            run("chat", "Read it")
            wait_for(lambda: "Idle" in paths.log.read_text())
            assert urlopen(f"{url}/healthz").status == 200
            with _service_paused(paths):
                assert not find_service(paths)
            assert find_service(paths)
        finally:
            run("stop")


def test_a_checkout_moves_forward_or_not_at_all(upstream, tmp_path):
    clone = tmp_path / "clone"
    call("git", "clone", upstream, clone)
    assert not fetch_news(clone)
    assert not fetch_news(upstream)
    commit(upstream, "README.md", "Two")
    assert fetch_news(clone)
    with pytest.raises(KeyboardInterrupt), moved_forward(clone):
        raise KeyboardInterrupt
    assert (clone / "README.md").read_text() == "One"
    with moved_forward(clone):
        assert (clone / "README.md").read_text() == "Two"

    commit(upstream, "README.md", "Three")
    (clone / "README.md").write_text("Mine")
    with pytest.raises(LimpetError, match="changes of your own"):
        fetch_news(clone)
    assert (clone / "README.md").read_text() == "Mine"


@pytest.mark.parametrize(
    ("mark", "program"),
    [("uv-receipt.toml", "uv"), ("pipx_metadata.json", "pipx"), ("other", sys.executable)],
)
def test_the_installer_that_made_it_gets_the_source_and_the_extras(mark, program, tmp_path):
    (tmp_path / mark).write_text(
        'tool.requirements = [{name = "limpet"}, {name = "click", specifier = ">=8"}]'
    )
    source = Source.typed("https://example.org/limpet.git")
    for command in installer(tmp_path, source, ["mail", "pdf"]).commands:
        assert (command[0], command[-1]) == (program, "limpet[mail,pdf] @ git+https://example.org/limpet.git")
        assert ("click[]>=8" in command) == (program == "uv")


def test_a_bare_name_never_reaches_an_index(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(UsageError, match="Name a checkout"):
        Source.typed("limpet")
    assert "no Limpet checkout" in call(ROOT / "install.sh", "limpet", status=1)

    asked = []
    monkeypatch.setattr(extras, "run", lambda *command: asked.extend(map(str, command)))
    extras.install(extras.libraries_of(["all"]))
    assert [word for word in asked if word.startswith("typst")]
    assert not [word for word in asked if word.startswith("limpet")]
    with pytest.raises(UsageError, match=r"no extra 'vioce'.*voice"):
        extras.libraries_of(["vioce"])


def test_the_script_says_when_python_is_too_old(tmp_path):
    (tmp_path / "python3").symlink_to(shutil.which("false"))
    said = call(ROOT / "install.sh", ROOT, status=1, env={"PATH": str(tmp_path), "HOME": str(tmp_path)})
    assert "Python 3.11 or newer" in said


def test_every_extra_is_listed_with_what_it_is_for():
    assert {*extras.FEATURES, "all", "dev"} == set(extras.offered())
    assert extras.FEATURES["browser"] in CliRunner().invoke(extras_command.extras).stdout


def test_a_misspelt_extra_is_refused_before_anything_is_installed(monkeypatch):
    asked = []
    monkeypatch.setattr(extras, "run", lambda *command: asked.append(command))
    done = CliRunner().invoke(extras_command.extras, ["add", "pdf,", "vioce"])
    assert ("no extra 'vioce'" in str(done.exception), done.output, asked) == (True, "", [])
