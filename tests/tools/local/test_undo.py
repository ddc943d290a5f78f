import asyncio
import shutil
import time

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from limpet.cli.undo import undo
from limpet.core.effects import Effect
from limpet.core.origin import Origin
from limpet.core.tool import ToolError
from limpet.errors import LimpetError
from limpet.files.undo import pruning, snapshots
from limpet.files.undo.log import UndoLog


def state(folder):
    def content(path):
        return path.readlink() if path.is_symlink() else path.read_bytes() if path.is_file() else None

    return {path: (path.lstat().st_mode, content(path)) for path in folder.rglob("*")}


async def test_writes_are_undone_one_by_one_after_a_restart(hands):
    file = hands.put("a", "first")
    await hands("write_file", path="a", content="second")
    await hands("write_file", path="new/deep/b", content="x")
    hands.restart()
    await hands("undo")
    assert [each.name for each in hands.workspace.iterdir()] == ["a"]
    await hands("undo")
    assert file.read_text() == "first"
    with pytest.raises(LimpetError, match="nothing to undo"):
        await hands("undo")


_NAMES = st.sampled_from(["a", "d", "d/b", "d/e", "link", "$'\\xff\\n'", "n/m"])
_STEPS = st.sampled_from(
    [
        "rm -rf {0}",
        "mv {0} {1}",
        "echo x >> {0}",
        "mkdir -p {0}",
        "ln -s {0} {1}",
        "chmod 500 {0}",
        "cp -r {0} {1}",
    ]
)


@settings(max_examples=25)
@given(st.lists(st.builds(str.format, _STEPS, _NAMES, _NAMES), min_size=1, max_size=6))
async def test_undo_takes_back_whatever_a_command_did(hands, bubblewrap, steps):
    shutil.rmtree(hands.workspace)
    hands.put("a").chmod(0o755)
    hands.put("d/b", b"\0\1")
    (hands.workspace / "link").symlink_to("d")
    before = state(hands.workspace)
    if "Files changed" in (await hands.sh(";".join(steps))).text:
        assert not (await hands("undo")).is_error
    assert state(hands.workspace) == before


async def test_a_change_that_keeps_size_and_date_is_seen(hands, bubblewrap):
    file = hands.put("a", "one")
    await hands.sh("touch -r a /tmp/t; printf two > a; touch -r /tmp/t a")
    await hands("undo")
    assert file.read_text() == "one"


async def test_the_owners_later_edit_is_left_alone(hands, bubblewrap):
    await hands.sh("mkdir d; echo x | tee a b d/c")
    edited, added = hands.put("a", "mine"), hands.put("d/mine")
    result = await hands("undo")
    assert result.is_error
    assert f"--force 1`): {edited}" in result.text
    assert set(hands.workspace.rglob("*")) == {edited, added, added.parent}


async def test_undo_follows_no_link_put_there_since(hands, owner):
    hands.put("d/a", "old")
    await hands("write_file", path="d/a", content="new")
    (hands.workspace / "d").rename(owner / "d")
    (hands.workspace / "d").symlink_to(owner / "d")
    assert (await hands("undo")).is_error
    assert (owner / "d/a").read_text() == "new"


async def test_undo_is_judged_by_its_paths_and_keeps_to_its_chat(hands):
    await hands("write_file", path="a", content="x")
    action = hands.judge("undo")[1].action
    assert (action.effect, action.targets) == (Effect.WRITE_FILE, (str(hands.workspace / "a"),))
    guest = Origin(channel="group", workspace=hands.workspace, guest=True)
    for given_ in ({}, {"change": 1, "origin": guest}, {"change": 10**30}):
        with pytest.raises(LimpetError, match="There is no"):
            await hands("undo", session_id="other", **given_)


async def test_a_spoilt_copy_is_never_put_back(hands):
    file = hands.put("a", "old")
    await hands("write_file", path="a", content="new")
    next((hands.paths.data / "undo/copies").iterdir()).write_text("")
    assert "No copy" in (await hands("undo")).text
    assert file.read_text() == "new"


async def test_too_large_a_folder_is_not_undoable_but_small_files_still_come_back(
    hands, bubblewrap, monkeypatch
):
    monkeypatch.setattr(snapshots, "MAX_BYTES", 100)
    big, small = hands.put("big", "x" * 200), hands.put("small")
    assert not hands.judge("run_shell", command="ls")[1].action.undoable
    assert "too large" in (await hands.sh("rm big small")).text
    assert f"No copy was kept of: {big}" in (await hands("undo")).text
    assert small.exists()


async def test_a_folder_that_grew_since_it_was_judged_is_judged_again(hands, bubblewrap, monkeypatch):
    async def refuse(action):
        raise ToolError(f"undoable={action.undoable}")

    await hands.sh("true")
    monkeypatch.setattr(snapshots, "MAX_BYTES", 100)
    big = hands.put("big", "x" * 200)
    with pytest.raises(ToolError, match="undoable=False"):
        await hands.sh("rm big", permit=refuse)
    assert big.exists()


async def test_pruning_drops_the_oldest_and_keeps_the_rest_whole(hands, bubblewrap, monkeypatch):
    file = hands.put("a", "0" * 100)
    for number in "1234":
        await hands("write_file", path="a", content=number * 100)
    await hands.sh("true")
    history = UndoLog(hands.database, hands.paths)
    monkeypatch.setattr(pruning, "IN_USE_SECONDS", 0)
    monkeypatch.setattr(pruning, "MAX_BYTES", 300)
    pruning.prune(hands.database, history.copies)
    assert [change.id for change in history.recent(9)] == [4, 3]
    assert len(list(history.copies.folder.iterdir())) == 3

    next_month = time.time() + pruning.KEEP_SECONDS + 1
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda: next_month)
        pruning.prune(hands.database, history.copies)
    assert not list(history.copies.folder.iterdir())
    await hands.sh("rm a")
    await hands("undo")
    assert file.read_text() == "4" * 100


def test_the_command_lists_refuses_forces_and_redoes(hands):
    file = hands.put("a", "first")
    asyncio.run(hands("write_file", path="a", content="second"))
    file.write_text("the owner's")
    run = CliRunner().invoke
    assert "write " in run(undo, ["--list"]).output
    assert run(undo, ["--list", "1"]).output == f"{file}\n"
    assert run(undo).exit_code == 1
    assert file.read_text() == "the owner's"
    assert "To redo it, undo 2" in run(undo, ["--force"]).output
    assert file.read_text() == "first"
    run(undo, ["2"])
    assert file.read_text() == "the owner's"


async def test_a_change_that_was_redone_is_the_next_to_be_undone(hands):
    await hands("write_file", path="a.txt", content="first")
    await hands("write_file", path="b.txt", content="second")
    await hands("undo")
    await hands("undo", change=3)
    await hands("undo")
    assert [each.name for each in hands.workspace.iterdir()] == ["a.txt"]


async def test_a_write_that_changes_nothing_is_not_a_change_to_undo(hands):
    for _ in range(2):
        await hands("write_file", path="a.txt", content="same")
    await hands("undo")
    assert not (hands.workspace / "a.txt").exists()
