"""A real Postgres of one's own on a free loopback port, and real workers for it."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from limpet.paths import Paths
from limpet.settings.saving import save_settings
from limpet.workers.postgres import PASSWORD
from tests.fakes.command import LIMPET, wait_for


def programs():
    """The folder of `initdb`, or None. Debian keeps it off the path."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Cluster:
    def __init__(self, **options):
        self.password = secrets.token_hex(12)
        self._options = options
        self._as = {"user": "postgres"} if os.geteuid() == 0 else {}  # It refuses to run as root.
        self._server = None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="limpet-postgres-"))
        (self.folder / "password").write_text(self.password)
        if self._as:
            shutil.chown(self.folder, **self._as)
        initdb = [
            programs() / "initdb",
            "-D",
            "data",
            "-U",
            "limpet",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        ]
        initdb += ["--auth=scram-sha-256", "--pwfile=password"]
        subprocess.run(initdb, cwd=self.folder, check=True, capture_output=True, **self._as)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        flags = [f"--{name}={value}" for name, value in (options | self._options).items()]
        self._server = subprocess.Popen(
            [programs() / "postgres", "-D", "data", *flags],
            cwd=self.folder,
            stderr=subprocess.DEVNULL,
            **self._as,
        )
        self.pid = self._server.pid
        wait_for(self._answers)

    def stop(self):
        self._server.send_signal(2)  # "Fast": it closes every connection.
        self._server.wait()

    @contextmanager
    def frozen(self):
        """Its connections stay open, and nothing answers on them."""
        server = psutil.Process(self.pid)
        server.suspend()
        children = server.children()
        try:
            for each in children:
                with suppress(psutil.NoSuchProcess):
                    each.suspend()
            yield
        finally:
            for each in (*children, server):
                with suppress(psutil.NoSuchProcess):
                    each.resume()

    def address(self, database="postgres"):
        return f"postgresql://limpet@127.0.0.1:{self.port}/{database}"

    def rows(self, query, database="postgres"):
        with psycopg.connect(self.address(database), password=self.password, autocommit=True) as connection:
            cursor = connection.execute(query)
            return cursor.fetchall() if cursor.description else []

    def _answers(self):
        assert self._server.poll() is None, "Postgres did not start"
        try:
            return self.rows("SELECT 1")
        except psycopg.OperationalError:
            return False


class WorkerProcess:
    """`limpet worker`, with a home of its own."""

    def __init__(self, cluster, home, name, *options, database="postgres", env=None, **settings):
        self.name, self.paths = name, Paths.discover(home)
        save_settings(self.paths, {"workers": {"postgres": cluster.address(database)}, **settings})
        self._said = self.paths.data / "said.txt"
        with self._said.open("w") as said:
            self.process = subprocess.Popen(
                [*LIMPET, "worker", "--name", name, *options],
                env=os.environ | {"LIMPET_HOME": str(home), PASSWORD: cluster.password} | (env or {}),
                stdin=subprocess.DEVNULL,
                stderr=said,
            )

    @property
    def said(self):
        return self._said.read_text()

    def wait_until_ready(self, times=1):
        wait_for(lambda: self.said.count("is ready") >= times or self.process.poll() is not None)
        assert self.process.poll() is None, self.said

    def kill(self):
        self.process.kill()
        self.process.wait()
