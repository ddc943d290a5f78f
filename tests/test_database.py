import shutil
import sqlite3
import subprocess
import sys
import threading

import pytest

from limpet import database as module
from limpet.database import Database, StorageError


def test_files_are_for_the_owner_only(paths, database):
    database.execute("INSERT INTO folders VALUES ('a', 1)")
    assert paths.data.stat().st_mode & 0o777 == 0o700
    assert {file.stat().st_mode & 0o777 for file in paths.data.glob("limpet.db*")} == {0o600}


def test_many_processes_can_make_the_first_start_at_once(paths):
    script = (
        "import os; from limpet.database import Database; from limpet.paths import Paths;"
        "Database(Paths.discover().database).execute('INSERT INTO folders VALUES (?, 1)', (os.getpid(),))"
    )
    assert [each.wait() for each in [subprocess.Popen([sys.executable, "-c", script]) for _ in range(6)]] == [
        0
    ] * 6
    assert Database(paths.database).value("SELECT count(*) FROM folders") == 6


@pytest.fixture
def later_migrations(tmp_path, monkeypatch, database):
    database.execute("INSERT INTO folders VALUES ('a', 1)")
    database.close()
    monkeypatch.setattr(module, "MIGRATIONS", shutil.copytree(module.MIGRATIONS, tmp_path / "migrations"))
    return module.MIGRATIONS


@pytest.mark.reported("upgrade")
def test_new_migrations_run_in_order_and_keep_the_data(paths, later_migrations):
    (later_migrations / "900_add.sql").write_text("ALTER TABLE folders ADD note TEXT;")
    (later_migrations / "1000_fill.sql").write_text("UPDATE folders SET note = path;")
    assert Database(paths.database).value("SELECT note FROM folders") == "a"


def test_a_failed_migration_changes_nothing(paths, later_migrations):
    (later_migrations / "900_broken.sql").write_text("DELETE FROM folders; SELECT * FROM nowhere;")
    with pytest.raises(sqlite3.OperationalError):
        Database(paths.database)
    (later_migrations / "900_broken.sql").unlink()
    assert Database(paths.database).value("SELECT count(*) FROM folders") == 1


def test_a_newer_database_is_refused_untouched(paths, database):
    database.execute("PRAGMA user_version = 9999")
    database.close()
    before = paths.database.read_bytes()
    with pytest.raises(StorageError, match="newer Limpet"):
        Database(paths.database)
    assert paths.database.read_bytes() == before


def test_a_file_that_is_no_database_gets_a_cure(tmp_path):
    (tmp_path / "limpet.db").write_text("not a database " * 100)
    with pytest.raises(StorageError, match="limpet restore"):
        Database(tmp_path / "limpet.db")


def test_a_full_disk_gets_a_cure_and_rolls_back(database):
    def fill():
        with database.transaction():
            database.execute("INSERT INTO folders VALUES ('a', 1)")
            database.execute("INSERT INTO folders VALUES (?, 1)", ("b" * 100_000,))

    database.execute(f"PRAGMA max_page_count = {database.value('PRAGMA page_count')}")
    with pytest.raises(StorageError, match="The disk is full"):
        fill()
    assert database.value("SELECT count(*) FROM folders") == 0


def test_a_threads_connection_closes_with_the_thread(database):
    opened = []
    thread = threading.Thread(target=lambda: opened.append(database.connection))
    thread.start()
    thread.join()
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        opened[0].execute("SELECT 1")
