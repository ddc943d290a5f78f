import gzip
import io
import json
import sqlite3
import tarfile
import threading
from contextlib import closing, suppress

import pytest
from click.testing import CliRunner
from filelock import FileLock
from hypothesis import given, settings
from hypothesis import strategies as st

from limpet.backup import restoring
from limpet.backup.exporting import export
from limpet.backup.layout import MANIFEST
from limpet.backup.restoring import restore
from limpet.cli import moving
from limpet.core.messages import PLAIN
from limpet.database import Database
from limpet.errors import LimpetError
from limpet.files.labels import FileLabels
from limpet.home import Home
from limpet.paths import Paths, private_folder, write_private
from limpet.settings import load_settings
from limpet.vault.keys import Keys
from limpet.writing.library import Library

SETTINGS = """# My settings
[memory]
embed_provider = "none"  # For now

[server]
api_key = "SECRET-of-the-server"
# api_key = "SECRET-of-last-year"

[mcp_servers.tide]
command = "tide"
env = { TOKEN = "SECRET-of-the-tide", DEBUG = "1" }
"""
FILES = (
    "SOUL.md",
    "tools/a.py",
    "skills/s/SKILL.md",
    "agents/a.md",
    "workspace/潮/a.txt",
    "crabs/pip_box/a.md",
)


@pytest.fixture
async def home(paths):
    write_private(paths.settings, SETTINGS)
    for name in FILES:
        write_private(paths.data / name, name)
    home = Home(paths)
    home.parts().keeper.remember("The boat is blue.")
    yield home
    await home.aclose()


@pytest.fixture
def file(home, tmp_path):
    export(home, tmp_path / "limpet.export")
    return tmp_path / "limpet.export"


@pytest.fixture
def other(paths, tmp_path):
    """A home in the platform's separate folders."""
    return Paths(tmp_path / "config", tmp_path / "data", paths.cache)


def contents(*folders):
    found = (path for folder in folders for path in folder.rglob("*"))
    return {path: path.read_bytes() for path in found if path.is_file() and path.parent.name != "run"}


def rewritten(file, *extra, **manifest):
    """The export with more members, or another manifest."""
    target = file.with_suffix(".changed")
    with tarfile.open(file) as source, tarfile.open(target, "w:gz") as archive:
        for member in source:
            data = source.extractfile(member).read() if member.isreg() else b""
            if member.name == MANIFEST:
                data = json.dumps(json.loads(data) | manifest).encode()
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
        for name, link in extra:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = (tarfile.SYMTYPE if link else tarfile.REGTYPE), link
            archive.addfile(member)
    return target


async def test_everything_comes_back_in_another_layout(home, other, tmp_path):
    workspace = home.paths.workspace
    (workspace / "empty").mkdir()
    (workspace / "link").symlink_to("潮")
    (workspace / "潮/a.txt").chmod(0o700)
    FileLabels(home.database).set([workspace / "潮/a.txt"], outside=True)
    home.database.execute("CREATE TABLE later AS SELECT 42 AS answer")
    export(home, tmp_path / "file")
    assert restore(other, tmp_path / "file").aside is None
    assert [(other.config / name).read_text() for name in FILES[:4]] == list(FILES[:4])
    assert [(other.data / name).read_text() for name in FILES[4:]] == list(FILES[4:])
    assert (other.workspace / "empty").is_dir()
    assert (other.workspace / "link/a.txt").stat().st_mode & 0o777 == 0o700
    assert other.settings.read_text().startswith(
        '# My settings\n[memory]\nembed_provider = "none"  # For now'
    )
    restored = Home(other)
    restored.parts().keeper.sync()
    assert [hit.memory.text for hit in await restored.parts().memory.search("boat")] == ["The boat is blue."]
    assert restored.database.value("SELECT answer FROM later") == 42
    assert FileLabels(restored.database).is_marked(other.workspace / "潮/a.txt")
    await restored.aclose()


def test_no_secret_is_in_the_file_and_only_the_owner_can_read_it(home, tmp_path):
    home.parts().keeper.remember("Said before it was stored: SECRET-of-the-vendor")
    home.keys.set("OPENAI_API_KEY", "SECRET-of-the-vendor")
    for name in (
        "limpet.log",
        "passphrase.json",
        "undo/copies/a",
        "run/a",
        "mcp/tide.log",
        "before-restore-1/a",
    ):
        write_private(home.paths.data / name, "SECRET")
    write_private(home.paths.config / "limpet.toml.bak", "SECRET-of-the-tide")
    export(home, tmp_path / "file")
    assert b"SECRET" not in gzip.decompress((tmp_path / "file").read_bytes())
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


def test_a_value_that_only_might_be_a_secret_is_not_struck_from_other_files(home, other, tmp_path):
    write_private(home.paths.settings, SETTINGS.replace('DEBUG = "1"', 'BOARD = "harbour-plans-2024"'))
    write_private(home.paths.workspace / "a.txt", "See harbour-plans-2024.")
    export(home, tmp_path / "file")
    restore(other, tmp_path / "file")
    assert "harbour" not in other.settings.read_text()
    assert (other.workspace / "a.txt").read_text() == "See harbour-plans-2024."


def test_a_link_to_the_folder_around_the_home_does_not_bring_the_keys(home, tmp_path):
    home.keys.set("OPENAI_API_KEY", "short")
    (home.paths.data / "around").symlink_to(tmp_path)
    (tmp_path / "mine.txt").touch()
    export(home, tmp_path / "file")
    with tarfile.open(tmp_path / "file") as archive:
        assert [name for name in archive.getnames() if "around/" in name] == ["data/around/mine.txt"]


def test_the_snapshot_is_consistent_while_another_connection_writes(home, other, tmp_path):
    home.database.execute("CREATE TABLE pairs (side, filler)")
    stop = threading.Event()

    def write():
        while not stop.is_set():
            with home.database.transaction() as connection:
                for side in (1, -1):
                    connection.execute("INSERT INTO pairs VALUES (?, randomblob(5000))", (side,))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        while not home.database.value("SELECT count(*) FROM pairs"):
            pass
        export(home, tmp_path / "file")
    finally:
        stop.set()
        writer.join()
    restore(other, tmp_path / "file")
    with closing(sqlite3.connect(other.database)) as connection:
        assert connection.execute("SELECT sum(side) FROM pairs").fetchone() == (0,)


def test_an_export_replaces_only_an_export_and_never_holds_itself(home):
    target = home.paths.workspace / "backup"
    assert export(home, target).files == export(home, target).files
    with pytest.raises(LimpetError, match="not an export"):
        export(home, home.paths.database)


def test_an_occupied_home_is_set_aside_and_this_machines_secrets_stay(file, other):
    write_private(other.settings, SETTINGS.replace("My", "Other"))
    write_private(other.workspace / "mine.txt", "mine")
    Keys(other).set("OPENAI_API_KEY", "SECRET-of-this-machine")
    other.database.write_text("damaged beyond repair")
    aside = restore(other, file).aside
    assert (aside / "workspace/mine.txt").read_text() == "mine"
    assert (aside / "limpet.db").read_text() == "damaged beyond repair"
    assert Keys(other).get("OPENAI_API_KEY") == "SECRET-of-this-machine"
    settings = load_settings(other)
    assert (settings.server.api_key, settings.mcp_servers["tide"].env["TOKEN"]) == (
        "SECRET-of-the-server",
        "SECRET-of-the-tide",
    )
    assert restore(other, file).aside != aside
    assert (aside / "workspace/mine.txt").exists()


def test_a_secret_is_not_handed_to_another_command(file, other):
    write_private(other.settings, SETTINGS.replace('command = "tide"', 'command = "mine"'))
    restore(other, file)
    assert load_settings(other).mcp_servers["tide"].env["TOKEN"] == "${MCP_SERVERS_TIDE_TOKEN}"


def changed(file, change):
    file.write_bytes(change(file.read_bytes()))
    return file


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: changed(file, lambda data: data[:-4]), "damaged"),
        (lambda file: changed(file, lambda data: data[: len(data) // 2]), "damaged"),
        (
            lambda file: changed(file, lambda data: data[:900] + bytes(20) + data[920:]),
            "damaged",
        ),
        (lambda file: changed(file, lambda data: data[:-8] + bytes(4) + data[-4:]), "damaged"),
        (lambda file: changed(file, lambda data: gzip.decompress(data).rpartition(b"data/")[0]), "damaged"),
        (lambda file: rewritten(file, ("data/twice", ""), ("data/twice", "")), "damaged"),
        (lambda file: rewritten(file, ("data/file", ""), ("data/file/inside", "")), "damaged"),
        (lambda file: rewritten(file, ("data/é\0", "")), "damaged"),
        (lambda file: changed(file, lambda data: b""), "not a Limpet export"),
        (lambda file: changed(file, lambda data: gzip.compress(b"hello")), "not a Limpet export"),
        (lambda file: rewritten(file, format=2), "newer Limpet"),
        (lambda file: rewritten(file, schema=9999), "newer Limpet"),
        (lambda file: rewritten(file, ("data/../../../escaped", "")), "no export holds"),
        (lambda file: rewritten(file, (str(file.parent / "escaped"), "")), "no export holds"),
        (lambda file: rewritten(file, ("config/keys.json", "")), "no export holds"),
        (
            lambda file: rewritten(file, ("data/a/b", str(file.parent)), ("data/a/b/escaped", "")),
            "no export holds",
        ),
    ],
)
def test_a_bad_file_is_refused_with_the_home_untouched(file, other, spoil, message):
    write_private(other.workspace / "mine.txt", "mine")
    before = contents(other.config, other.data)
    with pytest.raises(LimpetError, match=message):
        restore(other, spoil(file))
    assert contents(other.config, other.data) == before
    assert not list(file.parent.rglob("escaped"))


def test_a_home_that_is_in_use_is_refused(file, other):
    with (
        FileLock(private_folder(other.run) / "service.lock"),
        pytest.raises(LimpetError, match="limpet stop"),
    ):
        restore(other, file)
    with closing(Database(other.database)), pytest.raises(LimpetError, match="Another Limpet command"):
        restore(other, file)


def test_a_failure_halfway_puts_everything_back(file, other, monkeypatch):
    write_private(other.workspace / "mine.txt", "mine")
    before, move = contents(other.config, other.data), restoring.shutil.move

    def failing(source, target):
        if target == other.database:
            raise OSError("full")
        move(source, target)

    monkeypatch.setattr(restoring.shutil, "move", failing)
    with pytest.raises(OSError, match="full"):
        restore(other, file)
    assert contents(other.config, other.data) == before


def test_an_export_that_a_browser_unpacked_is_restored(file, other):
    restore(other, changed(file, gzip.decompress))
    assert (other.data / FILES[-1]).read_text() == FILES[-1]


@settings(max_examples=25)
@given(data=st.data())
def test_a_spoilt_header_restores_everything_or_nothing(file, other, data):
    with tarfile.open(file) as archive:
        starts = [member.offset_data - tarfile.BLOCKSIZE for member in archive]
    content = bytearray(gzip.decompress(file.read_bytes()))
    content[data.draw(st.sampled_from(starts)) + data.draw(st.integers(0, 300))] ^= data.draw(
        st.integers(1, 255)
    )
    file.with_name("spoilt").write_bytes(content)
    with suppress(LimpetError):
        restore(other, file.with_name("spoilt"))
        assert [(other.data / name).read_text() for name in FILES[4:]] == list(FILES[4:])


@pytest.mark.parametrize(
    "mistake", ['server = "localhost"', "[[server]]\nport = 1", "[server]\ntls_key = true"]
)
def test_a_mistake_in_the_settings_stops_neither_export_nor_restore(home, file, other, mistake):
    write_private(other.settings, mistake)
    restore(other, file)
    write_private(home.paths.settings, mistake)
    export(home, file)
    write_private(other.settings, SETTINGS)
    restore(other, file)
    assert other.settings.read_text().startswith(mistake)


def test_documents_and_their_exports_are_still_known_in_the_new_place(home, paths, other, tmp_path):
    library = Library(home.database, paths)
    library.export(
        library.save(paths.workspace, "Tides", "High at noon.", "one", PLAIN), ".docx", "one", PLAIN
    )
    export(home, tmp_path / "file")
    restore(other, tmp_path / "file")
    with closing(Database(other.database)) as database:
        library = Library(database, other)
        word, source = library.recent()
        assert source == other.workspace / "Documents/Tides.md"
        assert library.export(source, ".docx", "two", PLAIN) == word


def test_restore_names_what_a_new_machine_lacks(home, paths, tmp_path, monkeypatch):
    home.keys.set("TELEGRAM_TOKEN", "a-token-for-the-bot")
    write_private(paths.passphrase, "{}")
    export(home, tmp_path / "file")
    monkeypatch.setenv("LIMPET_HOME", str(tmp_path / "new"))
    told = CliRunner().invoke(moving.restore, [str(tmp_path / "file")]).output
    assert "lacks TELEGRAM_TOKEN" in told
    assert "passphrase did not come along" in told
    Keys(Paths.discover()).set("TELEGRAM_TOKEN", "another-token-for-the-bot")
    assert restore(Paths.discover(), tmp_path / "file").missing_keys == []
