"""Outside text stays outside text, whatever file it passes through."""

import os
import time

import pytest

from limpet.core.messages import OUTSIDE, PRIVATE
from limpet.files.labels import FileLabels


async def is_outside(hands, path):
    return (await hands("read_file", path=str(path))).label.outside


async def test_the_owners_files_are_private_and_not_outside(hands, bubblewrap):
    await hands("write_file", path="a", content="x")
    for result in (await hands("read_file", path="a"), await hands("list_dir"), await hands.sh("cat a")):
        assert result.label == PRIVATE


async def test_every_way_of_reading_brings_the_label_back(hands, bubblewrap):
    hands.put("mine", "own words")
    await hands("write_file", path="d/page", content="their words", label=OUTSIDE)
    hands.restart()
    assert await is_outside(hands, "d/page")
    assert (await hands("list_dir")).label.outside
    assert (await hands("search_files", query="their")).label.outside
    assert (await hands.sh("cat d/*")).label.outside
    assert not (await hands("search_files", query="own")).label.outside
    assert not await is_outside(hands, "mine")


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("cp d/page b", "b"),
        ("mv d e", "e/page"),
        ("cat d/page >> mine", "mine"),
        ("ln -s d/page b", "b"),
        ("mv d node_modules", "node_modules/page"),
    ],
)
async def test_the_label_follows_what_the_shell_does_in_a_clean_chat(hands, bubblewrap, command, path):
    hands.put("mine")
    hands.put("untouched")
    await hands("write_file", path="d/page", content="x", label=OUTSIDE)
    await hands.sh(command)
    assert await is_outside(hands, path)
    assert not await is_outside(hands, "untouched")


async def test_an_edit_keeps_the_label_a_rewrite_clears_it_and_undo_restores_it(hands):
    await hands("write_file", path="a", content="x y", label=OUTSIDE)
    await hands("edit_file", path="a", old="x", new="z")
    assert await is_outside(hands, "a")
    await hands("write_file", path="a", content="clean")
    assert not await is_outside(hands, "a")
    await hands("undo")
    assert await is_outside(hands, "a")


async def test_the_shell_is_clean_again_once_the_outside_files_are_gone(hands, bubblewrap):
    await hands.sh("mkdir __pycache__; echo x | tee a __pycache__/b", label=OUTSIDE)
    await hands.sh("rm -r a __pycache__")
    await hands.sh("mkdir __pycache__")
    assert not (await hands.sh("ls")).label.outside


async def test_downloads_and_mail_are_outside(hands, bubblewrap, owner):
    (owner / "Downloads").mkdir()
    (owner / "Downloads/a").write_text("x")
    assert await is_outside(hands, owner / "Downloads/a")
    assert (await hands.sh("ls", readable=(hands.workspace, owner))).label.outside
    assert not (await hands.sh("ls")).label.outside
    os.setxattr(hands.put("saved"), "user.xdg.origin.url", b"https://example.com")
    assert await is_outside(hands, "saved")
    assert (await hands.sh("ls")).label.outside
    assert (await hands.sh("ls", writable=())).label.outside
    assert await is_outside(hands, hands.put("letter.eml"))


async def test_what_a_command_wrote_before_a_crash_is_outside(hands, bubblewrap):
    hands.put("old")
    time.sleep(0.03)
    FileLabels(hands.database).mark_folder(hands.workspace, since=time.time_ns() - 15_000_000)
    hands.put("new")
    assert await is_outside(hands, "new")
    await hands.sh("true")
    assert (await is_outside(hands, "new"), await is_outside(hands, "old")) == (True, False)


def test_marks_follow_a_restored_home(database, tmp_path):
    labels = FileLabels(database)
    labels.set([tmp_path / "old/a", tmp_path / "older/a"], outside=True)
    labels.move(tmp_path / "old", tmp_path / "new")
    assert [labels.is_marked(tmp_path / name / "a") for name in ("old", "older", "new")] == [
        False,
        True,
        True,
    ]
