import json
import resource
import signal
import threading
from itertools import pairwise

import pytest

from limpet.paths import write_private
from tests.fakes.command import run, spawn, wait_for
from tests.fakes.model_server import Call, Fail, Say


def test_pipes_get_the_result_alone(server, either_way, tmp_path):
    server.script(Say("Looking.", calls=[Call("get_time")]), "It is late.", "Streamed words.", "As events.")
    first = run("chat", "--session", "s", "-", stdin="Tell me something\n")
    assert first.stdout == "It is late.\n"
    assert all(text in first.stderr for text in ("get_time", "tokens in"))
    (tmp_path / "list.txt").write_text("Milk and eggs")
    assert (
        run("chat", "--session", "s", "--stream", "--attach", "list.txt", "More").stdout
        == "Streamed words.\n"
    )
    events = [
        json.loads(line) for line in run("chat", "--session", "s", "--json", "More").stdout.splitlines()
    ]
    assert (events[0], events[-1]["text"]) == ({"type": "session", "session_id": "s"}, "As events.")
    assert "Milk and eggs" in server.chats[-1].text
    assert all(later.extends(earlier) for earlier, later in pairwise(server.chats))


def test_failures_get_one_line_and_their_own_status(server, either_way, configure):
    server.script(Fail(401), Say("The safe dose is 1", cut=True))
    for expected in ("limpet keys set", "cut off"):
        failed = run("chat", "Go", status=1)
        assert (failed.stdout, failed.stderr.count("\n")) == ("", 1)
        assert expected in failed.stderr
    run("chat", " ", status=2)
    run("chat", "--agent", "nobody", "Go", status=2)
    configure(budget={"daily_tokens": 1})
    assert "budget.daily_tokens" in run("chat", "Go", status=3).stderr


def test_without_a_terminal_what_needs_approval_is_refused(server, either_way):
    server.script(Say(calls=[Call("read_file", {"path": __file__})]))
    assert run("chat", "Go").stderr.count("approval") == 1


def test_interrupting_stops_the_turn(server, either_way):
    server.script(Say("Never ends", gate=threading.Event()))
    with spawn("chat", "--session", "s", "First") as chat:
        wait_for(lambda: server.chats)
        chat.send_signal(signal.SIGINT)
        assert "Traceback" not in chat.communicate()[1]
    assert run("chat", "--session", "s", "Second").stdout == "OK.\n"


def test_hello_is_one_small_request_with_200_tools_and_50_skills(server, paths):
    tools = "".join(f"@tool\ndef gadget_{n}(size: int):\n    'Polish a gadget.'\n" for n in range(200))
    write_private(paths.tools / "gadgets.py", f"from limpet import tool\n{tools}")
    for n in range(50):
        write_private(
            paths.skills / f"s{n}" / "SKILL.md", f"---\nname: s{n}\ndescription: A skill.\n---\nDo it."
        )
    run("chat", "hello")
    [request] = server.chats
    assert len(request.raw) <= 4800
    assert len(json.loads(run("tools", "list", "--json").stdout)) > 200


def test_after_a_kill_the_words_are_kept_and_a_side_effect_is_not_repeated(server, paths, tmp_path):
    write_private(
        paths.tools / "pay.py",
        "import time\nfrom limpet import tool\n@tool(effect='draft')\ndef pay():\n"
        f"    with open({str(tmp_path / 'paid')!r}, 'a') as file: file.write('x')\n    time.sleep(60)",
    )
    server.script(Say("Slow", gate=threading.Event()), Say(calls=[Call("pay")]))
    for words, has_happened in (("First words", lambda: server.chats), ("Pay", (tmp_path / "paid").exists)):
        with spawn("chat", "--session", "s", words) as chat:
            wait_for(has_happened)
            chat.kill()
    assert "unknown" in run("chat", "--session", "s", "Well?").stderr
    assert all(text in server.chats[-1].text for text in ("First words", "unknown"))
    assert (tmp_path / "paid").read_text() in ("", "x")
    assert json.loads(run("audit", "--json").stdout)[0]["state"] == "unknown"
    assert not server.rejections


def test_several_processes_share_one_chat(server):
    server.default = lambda request: f"Re {request.last_text[-2:]}"
    chats = [spawn("chat", "--session", "s", f"m{n}") for n in range(4)]
    assert [chat.communicate()[0] for chat in chats] == [f"Re m{n}\n" for n in range(4)]
    assert all(later.extends(earlier) for earlier, later in pairwise(server.chats))


def test_a_full_disk_gets_one_line_and_the_chat_goes_on(server):
    run("chat", "--session", "s", "First")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    failed = run("chat", "--session", "s", "word " * 10_000, status=1, preexec_fn=little_room)
    assert ("disk" in failed.stderr, failed.stderr.count("\n")) == (True, 1)
    run("chat", "--session", "s", "Second")
    assert "First" in server.chats[-1].text


@pytest.mark.parametrize(
    "command", [("chat", "hi"), ("usage",), ("config", "show"), ("serve", "--no-browser")]
)
def test_broken_settings_name_the_line(paths, command):
    write_private(paths.settings, "[budget]\ndaily_ust = 1")
    assert "line 2" in run(*command, status=1).stderr
