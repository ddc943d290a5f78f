import json

import pytest

from limpet.colony.keeping import Colony
from limpet.crab.running import run_now
from limpet.errors import LimpetError
from limpet.importers.hermitclaw import import_hermitclaw
from limpet.importers.transfer import Transfer

TRAITS = {"domains": ["mosses", "kites"], "thinking_styles": ["sketching"], "temperament": "calm"}


def record(number, content, **more):
    fields = {
        "id": f"m_{number:04}",
        "timestamp": "2026-02-03T10:00:00.5",
        "kind": "thought",
        "content": content,
    }
    return json.dumps(
        fields | {"importance": 4, "depth": 0, "references": [], "embedding": [0.25] * 1536} | more
    )


@pytest.fixture
def box(tmp_path):
    box = tmp_path / "hermitclaw" / "coral_box"
    lines = [
        record(0, "Moss dries out and revives."),
        record(1, "Torn.")[:200] + record(0, "Kites need a tail."),
        "",
        record(
            2, "Slack makes things last.", kind="reflection", depth=1, references=["m_0000"], importance="9"
        ),
    ]
    files = {
        "identity.json": json.dumps(
            {"name": "Coral", "genome": "ab12", "traits": TRAITS, "born": "2026-02-01 09:00:00"}
        ),
        "memory_stream.jsonl": "\r\n".join(lines),
        "projects.md": "## Current Focus\nBox kites\n",
        "research/moss.md": "# Moss\nIt survives drought. https://moss.example/a",
        "logs/2026-02-03.md": "Read about moss.",
        "loose.csv": "a,b",
        ".venv/lib/big.py": "",
    }
    for name, text in files.items():
        (box / name).parent.mkdir(parents=True, exist_ok=True)
        (box / name).write_text(text)
    (box / "link.txt").symlink_to(tmp_path)
    return box


async def adopt(assistant, path):
    await import_hermitclaw(transfer := Transfer(assistant.parts), path)
    return await transfer.finish()


async def test_a_box_is_adopted_whole_and_only_once(limpet, box):
    tally = await adopt(limpet, box.parent)
    assert (tally.taken, len(tally.skipped)) == ({"crab": 1, "file": 4, "thought": 3}, 2)
    colony = Colony(limpet.parts.keeper)
    crab = colony.roster.find("coral")
    assert (crab.genome, crab.traits.domains) == ("ab12", ("mosses", "kites"))
    _, kites, insight = colony.feed.memories(crab, 10)
    assert (insight.sources, insight.depth, insight.importance) == ((kites.memory,), 1, 9)
    root = colony.box(crab).root
    assert (root / "research/moss.md").read_text() == (box / "research/moss.md").read_text()
    assert (root / "memory_stream.jsonl").stat().st_size < 1000
    assert not (root / ".venv").exists()
    assert (await limpet.search("survives drought"))[0].memory.label.outside
    assert (await adopt(limpet, box)).taken.total() == 0


async def test_an_adopted_crab_carries_on_and_takes_nothing_for_a_gift(limpet, model, box):
    await adopt(limpet, box)
    shown = []
    await run_now(limpet.home, "Coral", 1, shown.append)
    assert all(text in model.last for text in ("mosses", "Box kites", "Kites need a tail."))
    assert "file" not in [each.kind for each in shown]


@pytest.mark.parametrize("identity", ["{", "[]", '{"traits": {"domains": 3}}'])
async def test_a_damaged_identity_is_named(limpet, box, identity):
    (box / "identity.json").write_text(identity)
    with pytest.raises(LimpetError, match=r"identity\.json is damaged"):
        await adopt(limpet, box)
