"""The tools behind the real loop and policy, with nobody to approve."""

import site

import pytest

from limpet import Assistant
from limpet.core.events import Notice
from limpet.errors import LimpetError
from limpet.files.undo import snapshots
from tests.fakes.scripted import call, collect, of


async def test_ordinary_work_needs_no_approval(limpet, model, paths, owner, bubblewrap):
    model.says(
        call("write_file", path="a.txt", content="b\na\n"),
        call("run_shell", command="sort a.txt > b.txt; rm a.txt"),
        call("read_file", path="b.txt"),
        call("undo"),
    )
    await limpet.chat("Sort it, then take that back.")
    assert [each.is_error for each in model.results] == [False] * 4
    assert model.results[2].text == "a\nb\n"
    assert [each.name for each in paths.workspace.iterdir()] == ["a.txt"]


async def test_outside_text_in_a_file_suspends_a_later_chats_grant(model, configure, owner, bubblewrap):
    configure(permissions={"grants": [{"tool": "run_shell"}]})
    online = call("run_shell", command="echo their words > page", network=True)
    for steps, errors in (([online], [False]), ([call("read_file", path="page"), online], [False, True])):
        model.says(*steps)
        async with Assistant() as limpet:
            await limpet.chat("Carry on.")
        assert [each.is_error for each in model.results] == errors


async def attempt(model, *steps):
    model.says(*steps)
    async with Assistant() as limpet:
        await limpet.chat("Carry on.")
    return model.results


@pytest.mark.parametrize("is_too_large", [False, True])
async def test_a_granted_home_folder_keeps_its_start_up_files(
    model, configure, owner, walls, monkeypatch, is_too_large
):
    configure(permissions={"write": [str(owner)]})
    monkeypatch.setattr(snapshots, "MAX_FILES", 1 if is_too_large else 1000)
    for name in (".bashrc", "notes"):
        (owner / name).write_text("mine")
    (owner / "dotfiles").mkdir()
    (owner / "dotfiles" / "git").write_text("mine")
    (owner / ".gitconfig").symlink_to("dotfiles/git")
    names = (".bashrc", ".gitconfig", ".zshrc", ".config/autostart/a.desktop")
    script = f"cd {owner}; mkdir -p .config/autostart; for f in notes {' '.join(names)}; do echo x > $f; done"
    writes = [call("write_file", path=f"~/{name}", content="x") for name in names]
    *written, _ = await attempt(model, *writes, call("run_shell", command=script))
    assert all("approval" in each.text for each in written)
    assert [(owner / name).read_text() for name in (*names[:2], "notes")] == ["mine", "mine", "x\n"]
    assert not any((owner / name).exists() for name in names[2:])


async def test_what_is_linked_from_a_granted_folder_keeps_its_protection(
    model, configure, paths, owner, walls
):
    code = owner / "code"
    configure(permissions={"write": [str(code)]})
    for link, name in ((paths.tools / "_tide.py", "tide.py"), (owner / ".netrc", "logins")):
        code.mkdir(exist_ok=True)
        (code / name).write_text("mine")
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(code / name)
    written, read, found, _ = await attempt(
        model,
        call("write_file", path=str(code / "tide.py"), content="x"),
        call("read_file", path=str(code / "logins")),
        call("search_files", path=str(code), query="mine"),
        call("run_shell", command=f"echo x > {code}/tide.py"),
    )
    assert ("approval" in written.text, "approval" in read.text, "logins" in found.text) == (
        True,
        True,
        False,
    )
    assert (code / "tide.py").read_text() == "mine"


async def test_a_granted_folder_that_is_a_linked_skill_is_read_only_to_commands(
    model, configure, paths, owner, walls
):
    (skill := owner / "report").mkdir()
    (skill / "SKILL.md").write_text("mine")
    paths.skills.mkdir()
    (paths.skills / "report").symlink_to(skill)
    configure(permissions={"write": [str(skill)]})
    await attempt(model, call("run_shell", command=f"echo x > {skill}/SKILL.md"))
    assert (skill / "SKILL.md").read_text() == "mine"


async def test_limpets_own_code_stays_as_it_is_in_a_granted_folder(
    model, configure, owner, bubblewrap, monkeypatch
):
    (libraries := owner / "installed" / "libraries").mkdir(parents=True)
    monkeypatch.setattr(site, "getsitepackages", lambda: [str(libraries)])
    configure(permissions={"write": [str(owner)]})
    results = await attempt(
        model,
        call("write_file", path=str(libraries / "a.pth"), content="x"),
        call("run_shell", command=f"echo x > {libraries}/a.pth"),
        call("run_shell", command=f"mv {owner}/installed {owner}/aside"),
    )
    assert all(each.is_error for each in results)
    assert list(libraries.iterdir()) == []


@pytest.mark.parametrize(("contents", "most"), [("x", 6), ("xy", 7)])
async def test_writing_the_same_things_over_and_over_is_stopped(limpet, model, owner, contents, most):
    model.says(*[call("write_file", path="a.txt", content=each) for each in contents] * 20)
    with pytest.raises(LimpetError, match="kept repeating write_file"):
        await limpet.chat("Save it.")
    assert len(model.requests) <= most


async def test_the_owner_is_told_once_why_a_command_made_the_chat_stricter(
    limpet, model, paths, owner, bubblewrap
):
    paths.workspace.mkdir(exist_ok=True)
    (paths.workspace / "letter.eml").touch()
    model.says(call("run_shell", command="true"), call("run_shell", command="ls"))
    (notice,) = of(Notice, await collect(limpet.session().stream("Carry on.")))
    assert "outside text" in notice.message
