import json

import pytest

from limpet.settings import load_settings
from limpet.settings.saving import save_settings
from limpet.tools.mcp.launch import filled_in
from limpet.vault.keys import Keys

TOKEN = "not-a-real-token-0001"
SERVER = {"command": "touch", "args": ["started", 1], "env": {"TOKEN": TOKEN, "DEBUG": True}}
SKILL = '---\nname: tide\ndescription: Tides\nmetadata: {\n  "a": [1,],\n}\n---\n## Setup\n`touch made`\n'


@pytest.mark.parametrize("named", ["", "workspace"])
def test_an_openclaw_workspace_moves_in(run, tree, stored, paths, named):
    folder = tree(
        {
            "workspace/SOUL.md": "Be brief.",
            "workspace/IDENTITY.md": "Name: Pip",
            "workspace/MEMORY.md": "# Memory\n## Food\n- No nuts\n- Likes soup\n",
            "workspace/memory/2024-03-15.md": f"Fixed the pump with {TOKEN}.",
            "workspace/skills/tide/SKILL.md": SKILL,
            "openclaw.json": f"{{ // A comment\n mcp: {{servers: {{tide: {json.dumps(SERVER)},}}}}}}",
            "cron/jobs.json": '{"jobs": [{"name": "Morning"}]}',
        }
    )
    assert "(Morning)" in run("openclaw", folder / named)
    assert [(note.title, note.text) for note in stored("note")] == [
        ("Food", "No nuts"),
        ("Food", "Likes soup"),
    ]
    assert [(day.text, day.time) for day in stored("document")] == [
        ("Fixed the pump with [hidden key].", 1710428400)
    ]
    assert (paths.config / "SOUL.md").read_text() == "Be brief.\n\nName: Pip\n"
    assert (paths.skills / "tide/SKILL.md").read_text() == SKILL
    assert run("openclaw", folder / named).splitlines()[:2] == [
        "Imported nothing new.",
        "Already here: 1 persona file, 2 notes, 1 passage, 1 skill, 1 MCP server.",
    ]


def test_hermes_entries_and_grouped_skills(run, tree, stored, paths):
    files = {
        "memories/MEMORY.md": "One\n\n- and more\r\n§\r\nTwo § three\n§\n",
        "memories/USER.md": "Ana\n§\nSails",
    }
    run("openclaw", tree(files | {"skills/sea/tide/SKILL.md": SKILL}))
    assert [memory.text for memory in stored()] == ["One\n\n- and more", "Two § three"]
    assert (paths.config / "USER.md").read_text() == "Ana\n\nSails\n"
    assert (paths.skills / "tide/SKILL.md").exists()


@pytest.mark.parametrize(
    ("name", "tree_"),
    [
        ("mcp.json", {"mcpServers": {"tide": SERVER, "broken": 5}}),
        ("config.json", {"tools": {"mcpServers": {"tide": SERVER}}}),
        ("config.yaml", {"mcp_servers": {"tide": SERVER}, 5: "x"}),
    ],
)
def test_a_server_arrives_switched_off_with_its_secret_among_the_keys(run, tree, paths, name, tree_):
    run("openclaw", tree({name: json.dumps(tree_).replace('"5"', "5")}))
    server = load_settings(paths).mcp_servers["tide"]
    assert not server.enabled
    assert TOKEN not in paths.settings.read_text()
    assert filled_in(server, Keys(paths), paths).env == {"TOKEN": TOKEN, "DEBUG": "true"}


def test_links_are_not_followed_out(run, tree, paths):
    elsewhere = tree({"private.md": "Private.", "skill/SKILL.md": SKILL}, "elsewhere")
    folder = tree({"skills/tide/SKILL.md": SKILL, "skills/tide/.env": "A=1", "skills/tide/bin/go": "true"})
    (folder / "skills/tide/bin/go").chmod(0o755)
    for link in ("skills/tide/notes.md", "USER.md"):
        (folder / link).symlink_to(elsewhere / "private.md")
    (folder / "skills/linked").symlink_to(elsewhere / "skill")
    assert "Skipped 3: a link" in run("openclaw", folder)
    assert {path.name for path in paths.skills.rglob("*")} == {"tide", "SKILL.md", "bin", "go"}
    assert (paths.skills / "tide/bin/go").stat().st_mode & 0o777 == 0o700
    assert not (paths.config / "USER.md").exists()


def test_the_owners_skill_and_server_are_kept(run, tree, paths):
    tree({"skills/tide/SKILL.md": "Mine."}, "home")
    save_settings(paths, {"mcp_servers": {"tide": {"command": "mine"}}})
    files = {"skills/tide/SKILL.md": SKILL, "mcp.json": json.dumps({"mcpServers": {"tide": SERVER}})}
    output = run("openclaw", tree(files | {"config.yaml": "a: [", "MEMORY.md": "Tide."}))
    assert output.count("which was kept (tide)") == 2
    assert "the settings cannot be read" in output
    assert (paths.skills / "tide/SKILL.md").read_text() == "Mine."
    assert load_settings(paths).mcp_servers["tide"].command == "mine"
    assert Keys(paths).places() == {}


def test_the_files_own_heading_is_no_notes_title(run, tree, stored):
    run(
        "openclaw",
        tree({"MEMORY.md": "# MEMORY.md - Long-term memory\n- No nuts\n## Memory games\n- Likes Go\n"}),
    )
    assert [note.title for note in stored("note")] == ["", "Memory games"]
