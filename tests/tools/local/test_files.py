import errno
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limpet.core.tokens import text_tokens
from limpet.core.tool import ToolError
from limpet.errors import LimpetError


@pytest.mark.reported("files")
async def test_text_is_written_and_read_intact(hands):
    text = "Costs $500, weighs ~5 kg, `code`, \\1 and 日本語\n"
    await hands("write_file", path="notes/report.md", content=text)
    assert (await hands("read_file", path="notes/report.md")).text == text


@given(st.text(alphabet="ab \n日😀", min_size=1, max_size=80), st.integers(1, 20))
async def test_pages_fit_and_add_up_to_the_file(hands, piece, times):
    hands.put("a", piece * times)
    pages, place = [], {}
    while place is not None:
        text = (await hands("read_file", path="a", result_tokens=80, **place)).text
        assert text_tokens(text) <= 80
        page, _, footer = text.partition("\n[The file has")
        pages.append(page)
        place = dict(re.findall(r"(\w+)=(\d+)", footer)) or None
    assert "".join(pages) == piece * times


async def test_an_image_is_shown(hands):
    hands.put("shot.dat", b"\x89PNG\r\n\x1a\n....")
    assert (await hands("read_file", path="shot.dat")).images[0].media_type == "image/png"


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("read_file", {"path": "nowhere"}, "There is no"),
        ("read_file", {"path": "."}, "is a folder"),
        ("read_file", {"path": "pipe"}, "pipe"),
        ("read_file", {"path": "a", "line": 9}, "only 1 lines"),
        ("list_dir", {"path": "a"}, "Not a directory"),
        ("write_file", {"path": "pipe", "content": ""}, "pipe"),
        ("write_file", {"path": "a/b", "content": ""}, "Not a directory"),
        ("write_file", {"path": "locked", "content": ""}, "read-only"),
        ("write_file", {"path": "cv.docx", "content": ""}, "plain text"),
        ("edit_file", {"path": "a", "old": "z", "new": ""}, "is not in"),
        ("edit_file", {"path": "a", "old": "x", "new": ""}, "2 times"),
        ("search_files", {"query": "(", "regex": True}, "Bad pattern"),
        ("search_files", {"query": "((a{999}){999}){999}", "regex": True}, "Bad pattern"),
    ],
)
async def test_a_mistake_gets_one_line_and_changes_nothing(hands, tool, arguments, message):
    file = hands.put("a", "x x\n")
    hands.put("locked").chmod(0o444)
    os.mkfifo(hands.workspace / "pipe")
    with pytest.raises(LimpetError, match=message):
        await hands(tool, **arguments)
    assert file.read_text() == "x x\n"


async def test_writes_keep_mode_mark_and_line_ends(hands):
    file = hands.put("a", "\ufeffone\r\ntwo\r\n")
    file.chmod(0o751)
    await hands("edit_file", path="a", old="one\ntwo", new="1\n\\2")
    assert file.read_bytes().decode() == "\ufeff1\r\n\\2\r\n"
    await hands("write_file", path="a", content="x\ny\n")
    assert (file.read_bytes().decode(), file.stat().st_mode & 0o777) == ("\ufeffx\r\ny\r\n", 0o751)


async def test_a_full_disk_leaves_the_old_file(hands, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left")

    file = hands.put("a", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ToolError, match="No space"):
        await hands("write_file", path="a", content="new")
    assert (file.read_text(), list(hands.workspace.iterdir())) == ("old", [file])


@pytest.mark.parametrize(("tool", "rest"), [("read_file", {}), ("write_file", {"content": "x"})])
async def test_a_link_swapped_in_after_the_check_is_not_followed(hands, owner, tool, rest):
    (owner / "a").write_text("dear diary")
    judged = hands.judge(tool, path="d/a", **rest)
    (hands.workspace / "d").symlink_to(owner)
    with pytest.raises(ToolError):
        await hands.tools[tool].run(*judged)
    assert (owner / "a").read_text() == "dear diary"


async def test_a_listing_survives_odd_names(hands):
    hands.put("d/x")
    hands.put(os.fsdecode(b"odd\xff\nname"))
    assert (await hands("list_dir")).text.encode().startswith(b"d/\nodd\\udcff\\nname (5 bytes")


async def test_search_finds_names_and_lines(hands):
    hands.put("Budget.txt")
    hands.put("d/a.md", "x\n\nThe BUDGET: $500, café\nbudget\n")

    async def found(**arguments):
        return (await hands("search_files", **arguments)).text.splitlines()

    assert await found(query="budget") == [
        "Budget.txt",
        "d/a.md:3: The BUDGET: $500, café",
        "d/a.md:4: budget",
    ]
    assert len(await found(query="$500, CAFÉ")) == 1
    assert await found(query="^budget$", regex=True) == ["d/a.md:4: budget"]
    assert await found(glob="**/*.md") == await found(query="*.md") == ["d/a.md"]


async def test_search_keeps_out_of_links_secrets_and_limpets_folders(hands, owner):
    for name in ("own/keys.json", "own/workspace/a", ".ssh/id", ".netrc", "node_modules/b"):
        hands.put(name, "needle")
    (owner / "diary").write_text("needle")
    (hands.workspace / "folder").symlink_to(owner)
    (hands.workspace / "file").symlink_to(owner / "diary")
    own = hands.workspace / "own"
    result = await hands("search_files", query="needle", protected=(own,), readable=(own / "workspace",))
    assert result.text == "own/workspace/a:1: needle"


async def test_a_hostile_pattern_cannot_hang_the_search(hands):
    hands.put("f", "a" * 100_000 + "!")
    assert (await hands("search_files", query="(a+)+$", regex=True)).text == "Nothing found."


def test_making_the_tools_imports_none_of_their_workings():
    code = (
        "import sys; from limpet.tools import files, shell;"
        "files.file_tools(0, 0); shell.shell_tools(0, 0, 0);"
        "print([name for name in sys.modules if name.startswith(('limpet.tools.', 'limpet.files'))])"
    )
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert output == "['limpet.tools.files', 'limpet.tools.shell']\n"


@pytest.mark.parametrize(("path", "cause"), [("reports/", "names a folder"), ("a\0b", "NUL")])
async def test_a_path_that_can_name_no_file_is_refused(hands, path, cause):
    with pytest.raises(ToolError, match=cause):
        await hands("write_file", path=path, content="")
