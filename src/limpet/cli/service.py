"""Running the service: in this terminal, in the background, or from login."""

import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from limpet.cli.common import print_json, printable, say
from limpet.cli.options import json_option
from limpet.errors import LimpetError
from limpet.paths import Paths, private_folder
from limpet.server.links import new_link
from limpet.system.presence import Presence, find_service
from limpet.voice import require_extra

PATIENCE_SECONDS = 30
POLL_SECONDS = 0.05
FOLLOW_SECONDS = 0.5

host_option = click.option("--host", help="The address to listen on. Beyond loopback, set up TLS first.")
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), help="The port to listen on; 0 takes any free one."
)


@click.command()
@host_option
@port_option
@click.option("--no-browser", is_flag=True, help="Only print the sign-in link.")
def serve(host: str | None, port: int | None, no_browser: bool) -> None:
    """Run the service here and open the app, signed in. If it is running already, only open the app."""
    paths = Paths.discover()

    def ready(service: Presence) -> None:
        say(f"Limpet is at {service.url}. This link signs you in, once:")
        link = new_link(paths, service.url)
        click.echo(link)
        if not no_browser:
            import threading
            import webbrowser

            threading.Thread(target=webbrowser.open, args=(link,), daemon=not running).start()

    running = find_service(paths)
    if running and host in (None, running.host) and port in (None, running.port):
        ready(running)
    else:
        from limpet.server.process import run_service

        run_service(paths, host, port, ready)


@click.command()
@host_option
@port_option
@click.option("--voice", is_flag=True, help="Also listen for the wake phrase.")
def start(host: str | None, port: int | None, voice: bool) -> None:
    """Start the service in the background. `limpet serve` then opens the app."""
    paths = Paths.discover()
    if voice:
        require_extra()
    if service := find_service(paths):
        say(f"Already running at {service.url}.{' To add voice, run `limpet stop` first.' * voice}")
        return
    options = [*(["--host", host] if host else []), *([] if port is None else ["--port", str(port)])]
    errors = private_folder(paths.run) / "service.err"
    with errors.open("wb") as stderr:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "limpet", "serve", "--no-browser", *options],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            env=os.environ | ({"LIMPET_VOICE": "true"} if voice else {}),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    # Its file, not its lock: trying the lock now could keep it from the service.
    _wait_until(lambda: child.poll() is not None or (paths.presence.exists() and bool(find_service(paths))))
    if not (service := find_service(paths)):
        said = errors.read_text("utf-8", "replace").strip().rpartition("\n")[2].removeprefix("limpet: ")
        if not said:  # On a full disk it could not even say so; then neither can this.
            errors.write_text("\n")
        raise LimpetError(said or "The service did not start. `limpet logs` may say why.")
    say(f"Running at {service.url}. `limpet serve` opens the app.")


@click.command()
def stop() -> None:
    """Stop the service. A turn in progress is cut off, and nothing that you said is lost."""
    paths = Paths.discover()
    if service := find_service(paths):
        stop_service(paths, service)
    say("Stopped." if service else "Not running.")


def stop_service(paths: Paths, service: Presence) -> None:
    import psutil

    process = psutil.Process(service.pid)
    process.terminate()
    if not _wait_until(lambda: find_service(paths) is None):
        process.kill()


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the service is running. The exit status is 1 if it is not."""
    from limpet.cli.channels import channel_states, state_line

    paths = Paths.discover()
    service = find_service(paths)
    channels = channel_states(paths) if service else []
    workers = _workers(paths)
    if as_json:
        print_json(
            {
                "running": bool(service),
                **{name: getattr(service, name, None) for name in ("url", "pid", "started")},
                "channels": channels,
                "workers": workers,
            }
        )
    elif service:
        since = time.strftime("%Y-%m-%d %H:%M", time.localtime(service.started))
        click.echo(f"Running at {service.url} since {since} (process {service.pid}).")
        for channel in channels:
            click.echo(state_line(channel))
    else:
        click.echo("Not running. `limpet start` starts it.")
    if workers and not as_json:
        click.echo(printable("\n".join(workers)))
    if not service:
        raise click.exceptions.Exit(1)


def _workers(paths: Paths) -> list[str]:
    from limpet.settings import SettingsError, load_settings
    from limpet.vault.keys import Keys
    from limpet.workers.status import worker_lines

    try:
        return [each.text for each in worker_lines(load_settings(paths), Keys(paths))]
    except SettingsError:  # A broken file says nothing of whether the service runs.
        return []


@click.command()
@click.option("--lines", "-n", type=click.IntRange(min=1), default=50, show_default=True, help="How many.")
@click.option("--follow", "-f", is_flag=True, help="Keep printing until Ctrl-C.")
def logs(lines: int, follow: bool) -> None:
    """Show the end of the log."""
    log = Paths.discover().log
    if not log.exists():
        say("The log is empty.")
        return
    shown_to = _show_log(log, 0, lines)
    while follow:
        time.sleep(FOLLOW_SECONDS)
        with suppress(FileNotFoundError):  # A full log is set aside, and a new one begun.
            shown_to = _show_log(log, shown_to if shown_to <= log.stat().st_size else 0)


def _show_log(log: Path, start: int, last_lines: int | None = None) -> int:
    """Returns where it ended."""
    with log.open("rb") as file:
        file.seek(start)
        click.echo(printable(b"".join(deque(file, last_lines)).decode(errors="replace")), nl=False)
        return file.tell()


@click.group()
def service() -> None:
    """Have systemd or launchd start the service at login."""


@service.command()
def install() -> None:
    """Write the user unit, and print its path and the command that switches it on."""
    from limpet.server.units import user_unit

    unit = user_unit(sys.platform)
    unit.path.parent.mkdir(parents=True, exist_ok=True)
    unit.path.write_text(unit.text, encoding="utf-8")
    click.echo(unit.path)
    say(f"Switch it on with: {unit.enable}")
    say("It does not see this shell's variables, so store your API key with `limpet keys set`.")


@service.command()
def uninstall() -> None:
    """Remove the user unit."""
    from limpet.server.units import user_unit

    unit = user_unit(sys.platform)
    unit.path.unlink(missing_ok=True)
    say(f"Removed. If it is still running: {unit.disable}")


def _wait_until(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return met
