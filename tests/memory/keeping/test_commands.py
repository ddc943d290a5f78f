import json
from datetime import datetime

import pytest
from click.testing import CliRunner

from limpet.cli import memory
from limpet.errors import LimpetError, UsageError


@pytest.fixture
def run(configure):
    configure(memory={"embed_provider": "none"})

    def invoke(command, *arguments, stdin=None):
        return CliRunner().invoke(getattr(memory, command), arguments, stdin, catch_exceptions=False).stdout

    return invoke


def test_search_answers_each_line_with_one_object(run):
    saved = run("remember", "--title", "Café", "Meet", "at", "nine").strip()
    found, empty, unrelated = map(
        json.loads, run("search", "--json", "-", stdin="cafe\r\n\nzebra\n").splitlines()
    )
    (hit,) = found["hits"]
    assert (found["query"], hit["id"], hit["source_id"], hit["text"]) == ("cafe", saved, None, "Meet at nine")
    assert datetime.fromisoformat(hit["time"]).tzinfo
    assert empty["hits"] == unrelated["hits"] == []


def test_lists_keep_saved_and_learned_apart(run):
    note = run("remember", "I moved to Porto").strip()
    assert ["moved" in run("memories", *flag) for flag in ([], ["--auto"], ["--all"])] == [True, False, True]
    assert ["live in" in run("memories", *flag) for flag in ([], ["--auto"], ["--all"])] == [
        False,
        True,
        True,
    ]
    fact = run("memories", "--auto").splitlines()[1].split()[0]
    assert f"from your note {note[:8]}" in run("memories", fact)


def test_a_list_that_is_cut_short_says_how_many_are_left(run):
    for thing in ("rope", "tar", "twine"):
        run("remember", f"Buy {thing}")
    listed = CliRunner().invoke(memory.memories, ["--all", "--limit", "1"])
    assert ("twine" in listed.stdout, "tar" in listed.stdout) == (True, False)
    assert "2 older" in listed.stderr


def test_forgetting_needs_a_yes_and_a_known_id(run):
    note = run("remember", "Buy rope").strip()
    with pytest.raises(UsageError, match="--yes"):
        run("forget", note)
    run("forget", note[:4], "--yes")
    with pytest.raises(LimpetError, match="No memory"):
        run("forget", note, "--yes")


@pytest.mark.parametrize("text", [" ", "x" * 1_000_001], ids=["empty", "huge"])
def test_a_note_that_cannot_be_kept_is_refused(run, text):
    with pytest.raises(UsageError):
        run("remember", text)


def test_a_note_can_be_pinned_as_it_is_saved(run):
    assert "10 of 10" in run("memories", run("remember", "--pin", "The lift is out of order").strip())
