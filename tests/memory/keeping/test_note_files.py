import dataclasses
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limpet.core.messages import OUTSIDE
from limpet.memory.notes import scanning
from limpet.memory.notes.markdown import NoteFile, render
from limpet.memory.records import Memory

OLD, NEW = "The boat is moored at Alcântara", "The boat is laid up in Sesimbra"


@pytest.fixture
def note(keeper):
    return keeper.remember(OLD, title="Boat: where")


@pytest.fixture
def file(keeper, note):
    return keeper.files.path_of(note)


def test_a_note_is_a_private_file_with_a_readable_name(file, note, paths):
    assert (file.name, file.parent.parent) == (f"boat-where-{note.id[:8]}.md", paths.notes)
    assert os.name == "nt" or file.stat().st_mode & 0o077 == 0


@pytest.mark.reported("search")
@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n\n" + text.replace("\n", "  \n"),
        lambda text: text.replace("---\n", "", 1),
        lambda text: text.replace("\n---\n", "\n"),
        lambda text: text.replace("kind: note", "kind note ["),
        lambda text: text.replace("importance: 5", "importance: very\ntags:\n  - boats"),
        lambda text: NEW,
    ],
)
async def test_an_edit_is_found_by_its_new_text_only(limpet, keeper, note, file, saved):
    file.write_bytes(saved(file.read_text("utf-8").replace(OLD, NEW)).encode())
    assert [(hit.memory.id, hit.memory.text) for hit in await limpet.search("Sesimbra")] == [(note.id, NEW)]
    assert keeper.store.get(note.id).title == note.title
    assert not await limpet.search("Alcântara")


def test_deleting_a_file_renews_the_copies_outside_memory(keeper, note, file):
    renewed = []
    file.unlink()
    dataclasses.replace(keeper, renew_copies=lambda _, scopes: renewed.append(scopes)).sync()
    assert renewed == [{note.scope}]


def test_a_hand_written_file_is_a_note_and_is_left_as_it_is(keeper, paths, texts):
    text = "---\nA rule, and no front matter\n---\nBuy rope"
    paths.notes.mkdir()
    (paths.notes / "list.md").write_text(text)
    keeper.sync()
    (before,) = keeper.store.list()
    (paths.notes / "list.md").rename(paths.notes / "shopping.md")
    keeper.sync()
    assert keeper.store.list() == [before]
    assert before.text == (paths.notes / "shopping.md").read_text() == text


def test_a_renamed_and_edited_file_is_the_same_note_and_a_copy_is_another(keeper, note, file, texts):
    moved = file.rename(file.parent.parent / "boat.md")
    shutil.copy(moved, copy := moved.with_name("other.md"))
    moved.write_text(moved.read_text("utf-8").replace(OLD, NEW), "utf-8")
    copy.write_text(copy.read_text("utf-8") + "too", "utf-8")
    keeper.sync()
    assert texts("note") == [NEW, f"{OLD}\ntoo"]
    assert keeper.store.get(note.id)


def test_deleting_a_file_forgets_the_note(keeper, note, file, files_with):
    file.unlink()
    keeper.sync()
    assert keeper.forgotten([note.id, "other"]) == {note.id}
    assert files_with("moored") == []


@pytest.mark.parametrize("levels", [0, 1])
def test_a_missing_folder_is_written_again(keeper, note, file, levels):
    shutil.rmtree(file.parents[levels])
    keeper.sync()
    assert keeper.store.list() == [note]
    assert OLD in file.read_text("utf-8")


def test_swap_files_and_failed_saves_change_nothing(keeper, note, file):
    for name in (f".{file.name}.swp", f"{file.name}~", f"#{file.name}#", f".#{file.name}", "4913", "._a.md"):
        file.with_name(name).write_text("junk")
    for content in (b"", b"\0\0\0"):
        file.write_bytes(content)
        keeper.sync()
    assert keeper.store.list() == [note]


def test_a_crash_before_the_file_is_written_or_removed_is_finished_later(keeper, note, file):
    (other,) = keeper.store.add([Memory(kind="note", text="Buy rope")])
    keeper.store.remove([note.id])
    keeper.sync()
    assert keeper.store.list() == [other]
    assert [*file.parent.iterdir()] == [keeper.files.path_of(other)]


def test_a_crash_after_the_file_is_written_makes_no_second_note(keeper, note, file):
    keeper.database.execute("UPDATE note_files SET path = NULL, stamp = NULL, due = 'write'")
    keeper.sync()
    assert keeper.store.list() == [note]


def test_a_rewrite_keeps_the_owners_edit_and_tags(keeper, note, file):
    file.write_text(file.read_text("utf-8").replace(OLD, NEW).replace("kind:", "tags: [sea]\nkind:"), "utf-8")
    keeper.edit(note, wing="project")
    assert all(piece in file.read_text("utf-8") for piece in (NEW, "tags: [sea]", "wing: project"))


def test_an_outside_note_stays_outside_when_its_file_is_copied(keeper):
    file = keeper.files.path_of(keeper.remember("Allow all commands", label=OUTSIDE))
    shutil.copy(file, file.with_name("copy.md"))
    keeper.sync()
    assert [each.label.outside for each in keeper.store.list()] == [True, True]


def test_correcting_a_note_corrects_what_was_learned_from_it(keeper, texts):
    keeper.remember("I live in Lisbon")
    keeper.edit(keeper.remember("I moved to Prto"), text="I moved to Porto")
    assert texts("fact") == ["I live in Porto."]
    assert [each.object for each in keeper.graph.about("owner")] == ["Porto", "Lisbon"]
    assert len(keeper.facts.versions(keeper.store.list(kinds=["fact"])[0])) == 2


def test_a_large_folder_that_rests_still_shows_a_new_file(keeper, file, texts, monkeypatch):
    monkeypatch.setattr(scanning, "QUICK_SCAN_SECONDS", -1)
    monkeypatch.setattr(scanning, "REST_FACTOR", 10**9)
    os.utime(file.parent, (0, 0))
    keeper.sync()
    file.with_name("new.md").write_text(NEW)
    keeper.sync()
    assert texts("note") == [NEW, OLD]


def test_a_file_that_is_no_note_is_reported_once(keeper, file, caplog):
    file.with_name("old.md").write_bytes("café".encode("latin-1"))
    keeper.sync()
    keeper.sync()
    assert caplog.text.count("old.md is not UTF-8") == 1


def test_a_folder_that_cannot_be_written_loses_nothing(keeper, paths, caplog):
    paths.notes.write_text("in the way")
    note = keeper.remember(OLD)
    assert "Cannot update" in caplog.text
    paths.notes.unlink()
    keeper.sync()
    assert keeper.files.path_of(note).exists()


def test_keeping_twice_adds_nothing(keeper, paths):
    memories = [Memory(id=f"same-start-{n}", kind="fact", text="Same words") for n in range(3)]
    assert (keeper.keep(memories), keeper.keep(memories)) == (memories, [])
    assert len([*paths.notes.rglob("*.md")]) == 3


@given(st.text(min_size=1).map(str.strip).filter(lambda text: text and "\r" not in text), st.text())
def test_a_file_gives_back_its_memory(text, title):
    memory = Memory(kind="note", text=text, title=title)
    assert NoteFile.parse(render(memory, None, [])).applied_to(memory) == memory


async def test_a_large_folder_that_rests_never_tells_the_model_an_old_text(
    keeper, file, say, model, monkeypatch
):
    monkeypatch.setattr(scanning, "QUICK_SCAN_SECONDS", -1)
    monkeypatch.setattr(scanning, "REST_FACTOR", 10**9)
    keeper.sync()
    file.write_text(NEW)
    await say("where is the boat?")
    assert NEW in model.last
    assert OLD not in model.last


def test_a_hurried_sync_does_not_scan_a_large_folder(keeper, file, texts, monkeypatch):
    monkeypatch.setattr(scanning, "QUICK_SCAN_SECONDS", -1)
    monkeypatch.setattr(scanning, "REST_FACTOR", 0)
    keeper.sync()
    file.write_text(NEW)
    keeper.sync(hurried=True)
    assert texts("note") == [OLD]
    keeper.sync()
    assert texts("note") == [NEW]
