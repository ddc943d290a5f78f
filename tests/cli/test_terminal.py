import threading

import pytest
from rich.console import Console

from limpet.cli.terminal.markdown import MarkdownStream, rendered
from limpet.cli.wording import approval_text, status_line
from limpet.core.events import Approval, ToolCalled
from limpet.settings import load_settings
from tests.fakes.command import Terminal, run
from tests.fakes.model_server import Call, Say


def test_a_chat_streams_steers_stops_and_asks(server, either_way):
    gate = threading.Event()
    server.script(
        "# Title\n\nSome **bold** Vec<String> \x1b]0;evil\x07",
        Say("Pondering this", gate=gate, gate_after=1),
        "Steered reply",
        Say("Endless talk", gate=threading.Event(), gate_after=1),
        Say(calls=[Call("read_file", {"path": __file__})]),
    )
    with Terminal() as terminal:
        terminal.sees("›")
        terminal.types("Two\\\rlines")
        shown = terminal.sees("tokens in")
        assert ("bold Vec<String>" in shown, "\x1b]" in shown) == (True, False)
        assert server.chats[0].last_text.endswith("Two\nlines")

        terminal.types("Think")
        terminal.sees("Pondering")
        terminal.types("Faster")
        terminal.sees("\x1b[1mFaster")
        gate.set()
        terminal.sees("Steered reply")
        terminal.sees("tokens in")

        terminal.types("Talk")
        terminal.sees("Endless")
        terminal.child.sendintr()
        terminal.sees("Stopped.")

        terminal.types("Read")
        terminal.sees("Allow?")
        terminal.types("y")
        terminal.types("/exit")
        assert terminal.ends() == 0
    assert "import threading" in server.chats[-1].text


def test_a_reminder_is_shown_at_the_prompt_without_a_turn(server, either_way):
    with Terminal() as terminal:
        terminal.sees("›")
        terminal.types("remind me in 2 seconds to stir the soup")
        terminal.sees("Reminder: stir the soup")
    assert not server.chats


def test_slash_commands_work_in_a_pipe(server):
    lines = [
        "/remember The boat is at berth 12",
        "/search boat",
        "/memories --all",
        "/model other",
        "Where is the boat?",
        "/debug",
        "/usage",
        "/new",
        "/etc/hosts is what?",
        "/sessions",
        "/serch",
        "/help",
        "/exit",
        "Never sent",
    ]
    done = run(stdin="\n".join(lines))
    assert done.stdout.count("berth 12") == 3
    assert all(text in done.stdout for text in ("This chat:", "Where is the boat?", "/forget"))
    assert "Did you mean /search?" in done.stderr
    assert [request.json["model"] for request in server.chats] == ["other", "test-model"]


def test_slash_commands_list_what_was_learned_and_find_what_was_typed_into_a_file(server, paths):
    run("remember", "I moved to Porto")
    learned = run(stdin="/memories --auto").stdout
    assert ("I live in Porto" in learned, "I moved" in learned) == (True, False)
    (paths.notes / "boat.md").write_text("The boat is at berth 12")
    assert "berth 12" in run(stdin="/search boat").stdout


def test_a_resumed_chat_shows_its_end_and_goes_on(server):
    run("chat", "--session", "garden", "About tomatoes")
    with Terminal("sessions", "resume", "gar") as terminal:
        terminal.sees("About tomatoes")
        terminal.types("More")
        terminal.sees("tokens in")
    assert server.chats[1].extends(server.chats[0])


@pytest.mark.parametrize(("key", "provider"), [("\r", "ollama"), ("n", None)])
def test_the_first_run_waits_for_one_key(server, paths, monkeypatch, key, provider):
    paths.settings.write_text("[memory]\nembed_provider = 'none'")
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    with Terminal("chat", "hello") as terminal:
        assert "Ollama" in terminal.sees("Press Enter")
        assert not server.chats
        terminal.child.send(key)
        terminal.ends()
    assert (load_settings(paths).provider.name, len(server.chats)) == (provider, bool(provider))


def test_a_project_folder_is_asked_about_once(server, tmp_path):
    (tmp_path / "project" / ".git").mkdir(parents=True)
    server.script("Hi.", Say(calls=[Call("write_file", {"path": "a.txt", "content": "a"})]))
    with Terminal("chat", "hello", cwd=tmp_path / "project") as terminal:
        terminal.sees("[y]es")
        terminal.child.send("y")
        terminal.ends()
    with Terminal("chat", "Go", cwd=tmp_path / "project") as terminal:
        assert "May Limpet" not in terminal.sees("tokens in")
    assert (tmp_path / "project" / "a.txt").exists()


def test_markdown_is_printed_in_whole_blocks():
    text, stream = "Intro\n\n1. one\n\n2. two\n\n```\na\n\nb\n```\n\nEnd\n", MarkdownStream()
    blocks = [block.strip() for block in [*map(stream.feed, text), stream.flush()] if block]
    assert blocks == ["Intro", "1. one\n\n2. two", "```\na\n\nb\n```", "End"]


def test_an_approval_hides_nothing():
    approval = Approval(1, "s", "run_shell", {"command": "rm a\r\x1b[2Kls\u202e"}, "Run?", "why", None)
    assert "rm a\\r\\x1b[2Kls\\u202e" in approval_text(approval)


def test_undo_takes_back_only_this_chats_change(server, paths):
    for name in ("other", "own"):
        server.script(Say(calls=[Call("write_file", {"path": name, "content": "a"})]), "Done.")
    done = run(stdin="Save one\n/new\nSave another\n/undo\n/undo\n/usage")
    assert [each.name for each in paths.workspace.iterdir()] == ["other"]
    assert ("nothing to undo" in done.stderr, "cost unknown" in done.stdout) == (True, True)


def test_a_specialists_own_model_is_the_one_that_is_named(server, configure):
    configure(gateway={"agents": [{"name": "coding", "model": "stronger"}]})
    assert "openai-compatible:stronger" in run("text", "--agent", "coding").stderr


def test_the_lines_of_an_address_stay_lines():
    assert rendered(Console(), "12 Quay Street\nLooe") == "12 Quay Street\nLooe"


def test_a_tool_line_names_the_arguments_after_the_first():
    called = ToolCalled("1", "run_shell", {"command": "ls", "unsandboxed": True})
    assert status_line(called) == "→ run_shell ls unsandboxed=true"
