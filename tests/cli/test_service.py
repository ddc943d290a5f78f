import json
import os
import signal
import socket
import ssl
import subprocess
import threading
from urllib.request import urlopen

import docx
import psutil
import pytest

from limpet.paths import private_folder
from limpet.settings import load_settings
from limpet.system.presence import HANDOVER, find_service
from tests.fakes.command import Terminal, run, spawn, wait_for
from tests.fakes.model_server import Call, Say
from tests.fakes.programs import require_program


def test_start_status_and_stop(server, paths):
    run("status", status=1)
    run("start", "--port", "0")
    try:
        url = json.loads(run("status", "--json").stdout)["url"]
        assert urlopen(f"{url}/healthz").status == 200
        assert run("serve", "--no-browser").stdout.startswith(f"{url}/signin?token=")
        assert load_settings(paths).server.api_key not in run("logs").stdout + run("config", "show").stdout
    finally:
        run("stop")
    run("status", status=1)


def test_a_taken_port_is_named(server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in run("start", "--port", str(taken.getsockname()[1]), status=1).stderr


def test_when_the_service_is_killed_the_terminal_goes_on_alone(server, service, paths):
    server.script(Say("Slow", gate=threading.Event()))
    with spawn("chat", "--session", "s", "Precious words") as chat:
        wait_for(lambda: server.chats)
        os.kill(find_service(paths).pid, signal.SIGKILL)
        assert "service stopped" in chat.communicate()[1]
    run("chat", "--session", "s", "go on")
    assert "Precious words" in server.chats[-1].text


def test_a_model_named_in_the_shell_is_used_although_a_service_runs(server, service, monkeypatch):
    monkeypatch.setenv("LIMPET_MODEL", "mine")
    run("chat", "hello")
    assert server.chats[0].json["model"] == "mine"


def test_an_idle_service_lets_go_and_keeps_its_port(server, configure, paths):
    configure(server={"idle_seconds": 1})
    run("start", "--port", "0")
    try:
        before = find_service(paths)
        server.script(Say(calls=[Call("read_file", {"path": "a.docx"})]))
        docx.Document().save(private_folder(paths.workspace) / "a.docx")
        run("chat", "Read it")
        wait_for(lambda: "Idle" in paths.log.read_text())
        wait_for(lambda: HANDOVER in psutil.Process(before.pid).environ())
        assert find_service(paths) == before  # Also before the fresh one has taken the lock.
        assert urlopen(f"{before.url}/healthz").status == 200
        assert find_service(paths) == before
        assert len(server.chats) == 2
    finally:
        run("stop")


def test_tls(server, configure, paths, tmp_path):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout k.pem -out c.pem -subj /CN=a -addext"
    command = [require_program("openssl"), *request.split(), "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, check=True, capture_output=True)
    configure(server={"tls_certificate": str(tmp_path / "c.pem"), "tls_key": str(tmp_path / "k.pem")})
    run("start", "--port", "0")
    try:
        trust = ssl.create_default_context(cafile=tmp_path / "c.pem")
        assert urlopen(f"{find_service(paths).url}/healthz", context=trust).status == 200
    finally:
        run("stop")


@pytest.mark.parametrize(
    "command",
    [
        ("chat", "hi"),
        ("text",),
        ("agents", "run", "writer", "hi"),
        ("agents", "pipeline", "writer", "hi"),
        ("passphrase", "remove"),
    ],
)
def test_a_passphrase_stops_scripts_without_the_server_key(server, paths, monkeypatch, command):
    run("passphrase", "set", stdin="fifty red crabs\n")
    monkeypatch.setenv("LIMPET_SERVER_KEY", "a guess")
    assert "passphrase" in run(*command, status=1).stderr
    assert not server.chats
    monkeypatch.delenv("LIMPET_SERVER_KEY")
    monkeypatch.setenv("LIMPET_SERVER_KEY", load_settings(paths).server.api_key)
    run(*command)


def test_a_passphrase_is_asked_for_on_a_terminal(server):
    run("passphrase", "set", stdin="fifty red crabs\n")
    with Terminal("chat", "hi") as terminal:
        for phrase in ("forty red crabs", "50 Red Crabs!"):
            terminal.sees("Passphrase:")
            terminal.types(phrase)
        terminal.sees("OK.")
