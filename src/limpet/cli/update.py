"""`limpet update`."""

import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import psutil
from filelock import FileLock, Timeout

from limpet.backup.layout import BEFORE_UPDATE
from limpet.cli.common import say
from limpet.cli.service import stop_service
from limpet.errors import LimpetError, UsageError, one_line
from limpet.installation.programs import run
from limpet.installation.source import Source
from limpet.installation.updating import LIMPET, Update
from limpet.paths import Paths, private_folder
from limpet.server.units import UNIT_MARK, user_unit
from limpet.system.presence import HANDOVER, find_service


@click.command()
@click.argument("source", required=False, type=click.Path())
@click.option("--no-backup", is_flag=True, help="For data that this version cannot open.")
def update(source: str | None, no_backup: bool) -> None:
    """Upgrade from where Limpet was installed, or from SOURCE: a wheel, a git URL or a checkout.

    It makes a backup first, keeps your extras and restarts the service. If it fails, the old version stays.
    """
    paths, recorded = Paths.discover(), Source.of("limpet")
    if not (origin := Source.typed(source) if source else recorded):
        raise UsageError(
            "Where this Limpet came from was not recorded. Name a wheel, a git URL or a checkout."
        )
    if recorded and origin.url == recorded.url:
        origin = recorded
    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGHUP):  # Like Ctrl-C, these bring the old version back.
            signal.signal(number, signal.default_int_handler)
    with _alone(paths), tempfile.TemporaryDirectory(dir=paths.run) as scratch:
        say(f"Looking at {origin}.")
        pending = Update(origin, Path(scratch))
        if not pending.prepare():
            click.echo("Already up to date.")
            return
        backup = None if no_backup else _back_up(paths)
        with _service_paused(paths):
            say("Installing.")
            try:
                pending.apply(backup)
            except (LimpetError, OSError) as error:
                raise LimpetError(f"{one_line(error)} The old version is still in place.") from error
            click.echo(f"Updated to {run(*LIMPET, '--version')}.")


@contextmanager
def _alone(paths: Paths) -> Iterator[None]:
    try:
        held = FileLock(private_folder(paths.run) / "update.lock", mode=0o600).acquire(blocking=False)
    except Timeout:
        raise LimpetError("Another update is under way. Wait for it to finish.") from None
    with held:
        yield


def _back_up(paths: Paths) -> Path:
    file = paths.data / time.strftime(f"{BEFORE_UPDATE}%Y-%m-%d-%H%M%S.tar.gz")
    try:
        run(*LIMPET, "export", file)
    except LimpetError:
        raise LimpetError(
            "The backup failed, so nothing was changed. --no-backup goes without one."
        ) from None
    say(f"Your data is backed up in {file}. Delete it once you no longer need it.")
    return file


@contextmanager
def _service_paused(paths: Paths) -> Iterator[None]:
    """It comes back as it was started: by the system, or with its own options and variables."""
    if not (service := find_service(paths)):
        yield
        return
    process = psutil.Process(service.pid)
    variables, words = process.environ(), process.cmdline()
    variables.pop(HANDOVER, None)  # The system still lists it, but that socket closes with the service.
    folder = process.cwd() if Path(process.cwd()).is_dir() else None
    if platform := variables.get(UNIT_MARK):
        command = user_unit(platform).start
    else:
        options = [word for word in words[words.index("serve") + 1 :] if word != "--no-browser"]
        command = [*LIMPET, "start", *options, "--port", str(service.port)]
    stop_service(paths, service)
    try:
        yield
    finally:
        if subprocess.run(command, env=variables, cwd=folder, check=False).returncode:
            say("The service did not start again. `limpet logs` may say why.")
