"""HushClaw's data folder: notes, turns, profile, persona, skills and settings."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from limpet.core.origin import OWNER_SCOPE
from limpet.errors import LimpetError, UsageError
from limpet.importers.belongings import own_text, take_persona, take_skills
from limpet.importers.hushclaw_settings import read_settings, take_settings
from limpet.importers.markdown import front_matter
from limpet.importers.sources import Row, Tables, costing_only, files_in, is_own, tables_of, text_of
from limpet.importers.transfer import Transfer, stable_id
from limpet.importers.values import in_words, parsed
from limpet.memory.records import ASSISTANT_SPEAKER, OWNER_SPEAKER, Memory, Wing
from limpet.paths import PERSONA_FILES
from limpet.schedule.phrases import read_cron
from limpet.schedule.store import Schedule
from limpet.schedule.timing import Once, following_owner
from limpet.schedule.work import Rights, Task
from limpet.settings.schema import PermissionSettings

_BOOKKEEPING = {"_compact_archive", "_compact_abstractive", "_skill_usage", "_correction"}
_WINGS: dict[object, Wing] = {
    "preference": "preference",
    "user_model": "personal",
    "project_knowledge": "project",
    "decision": "project",
}
_SPEAKERS = {"user": OWNER_SPEAKER, "assistant": ASSISTANT_SPEAKER}
_PROFILE_IMPORTANCE = 7
_TASK = "paused task"


async def import_hushclaw(transfer: Transfer, path: Path) -> None:
    folder, database = (path.parent, path) if path.suffix == ".db" else (path, path / "memory.db")
    if not any(each.exists() for each in (database, folder / "hushclaw.toml", folder / "notes")):
        raise LimpetError(
            f"{path} holds no memory.db. Name HushClaw's folder, such as ~/.local/share/hushclaw."
        )
    settings = read_settings(transfer, folder)
    transfer.hide_secrets_of(settings)
    notes = {note["note_id"]: note for note in _note_files(transfer, folder)}
    if database.exists():
        with costing_only(transfer, database), tables_of(transfer, database) as tables:
            for row in _note_rows(tables):
                notes[row["note_id"]] = notes.get(row["note_id"], {}) | row
            await _take_tables(transfer, tables, str(database))
    memories = list(_notes(transfer, notes, str(folder)))
    for kind in ("note", "fact"):
        await transfer.keep(kind, (memory for memory in memories if memory.kind == kind))
    for name in PERSONA_FILES:
        take_persona(transfer, name, own_text(transfer, folder / "workspace" / name, folder))
    for skills in ("skills", "user-skills", "workspace/skills"):
        take_skills(transfer, folder / skills, folder)
    take_settings(transfer, settings)


async def _take_tables(transfer: Transfer, tables: Tables, source: str) -> None:
    if not (tables.has("notes") or tables.has("turns")):
        transfer.tally.skip("not HushClaw's database", source)
    await transfer.add("turn", _turns(transfer, tables, source))
    await transfer.keep("fact", _profile(transfer, tables, source))
    for task in tables.all("scheduled_tasks"):
        _take_task(transfer, task)


def _take_task(transfer: Transfer, task: Row) -> None:
    """It comes in paused and with no grants: HushClaw may still be running it, and it costs money."""
    schedule, zone = Schedule(transfer.home.database), ""  # HushClaw goes by this machine's clock.
    job_id, now = stable_id("hushclaw task", task["cron"], task["prompt"])[:8], time.time()
    if schedule.get(job_id):
        transfer.tally.known[_TASK] += 1
        return
    if task.get("run_once") and not task.get("enabled", True):
        transfer.tally.skip("a task for one time that is over", task.get("title"))
        return
    work = Task(transfer.scrub(str(task["prompt"] or "")), Rights(PermissionSettings(), OWNER_SCOPE))
    try:
        cron = read_cron(_usual_cron(str(task["cron"])), zone, now)
        timing = Once(zone, cron.after(now) or now) if task.get("run_once") else following_owner(cron)
        with transfer.home.database.transaction():
            added = schedule.add(work, timing, job_id=job_id)
            schedule.pause(added, "It came from HushClaw. Check its time, then resume it.")
    except (UsageError, ValueError):
        transfer.tally.skip(
            "a scheduled task with no prompt, or a time that cannot be read", task.get("title")
        )
    else:
        transfer.tally.taken[_TASK] += 1


def _usual_cron(expression: str) -> str:
    """HushClaw counts weekdays from Monday, and wants both the day and the weekday to fit."""
    minute, hour, day, month, weekdays = expression.split()
    if weekdays == "*":
        return expression
    if day != "*":
        raise ValueError(expression)
    spans = [span.split("-") for span in weekdays.split(",")]
    shifted = ",".join("-".join(str(int(end) + 1) for end in span) for span in spans)
    return f"{minute} {hour} * {month} {shifted}"


def _note_files(transfer: Transfer, folder: Path) -> Iterator[Row]:
    notes = folder / "notes"
    for file in files_in(transfer, notes) if is_own(transfer, notes, folder) else ():
        if file.suffix.lower() == ".md" and (text := text_of(transfer, file)):
            fields, body = front_matter(text)
            yield {"note_id": stable_id(body), "modified": file.stat().st_mtime, **fields, "body": body}


def _note_rows(tables: Tables) -> Iterator[Row]:
    """Without their empty cells, which the note's file may fill."""
    bodies = {row["note_id"]: row["body"] for row in tables.all("note_bodies")}
    for row in tables.all("notes"):
        cells = row | {"body": bodies.get(row["note_id"])}
        yield {name: cell for name, cell in cells.items() if cell or name == "note_id"}


def _notes(transfer: Transfer, notes: dict[str, Row], source: str) -> Iterator[Memory]:
    for note_id, note in notes.items():
        tags = set(re.findall(r"[\w-]+", str(note.get("tags"))))
        title, text = str(note.get("title", "")), str(note.get("body", "")).strip()
        if tags & _BOOKKEEPING or note.get("memory_kind") == "telemetry":
            transfer.tally.skip("HushClaw's own bookkeeping, or a copy of turns")
        elif not (text or title):
            transfer.tally.skip("the note is empty", note_id)
        else:
            scope = str(note.get("scope"))
            yield Memory(
                id=stable_id("hushclaw note", note_id, text),
                kind="fact" if "_auto_extract" in tags else "note",
                text=text or title,
                title="" if title == text[:60].partition("\n")[0] else title,  # HushClaw's stand-in.
                time=transfer.time(note.get("created"), note.get("modified")),
                scope=scope if scope.startswith("agent:") else OWNER_SCOPE,
                source=source,
                source_id=str(note_id),
                wing=_WINGS.get(note.get("note_type")) or _WINGS.get(note.get("memory_kind")),
            )


def _turns(transfer: Transfer, tables: Tables, source: str) -> Iterator[Memory]:
    removed = _removed(tables)
    total = (
        sum(row["n"] for row in tables.rows("SELECT count(*) AS n FROM turns")) if tables.has("turns") else 0
    )
    for done, turn in enumerate(tables.all("turns", order="ts, rowid"), 1):
        turn_id, text = str(turn["turn_id"]), str(turn["content"] or "").strip()
        if turn_id in removed or (turn["session"], text) in removed:
            transfer.tally.skip("the message was hidden or removed in HushClaw")
        elif turn["role"] not in _SPEAKERS or not text:
            transfer.tally.skip("a tool's output, or an empty turn")
        else:
            yield Memory(
                id=stable_id("hushclaw turn", turn_id, turn["session"], turn["ts"]),
                kind="turn",
                text=text,
                time=transfer.time(turn["ts"]),
                speaker=_SPEAKERS[turn["role"]],
                thread=f"hushclaw:{turn['session']}",
                source=source,
                source_id=turn_id,
            )
        transfer.progress(done, total, "turns")


def _removed(tables: Tables) -> set[object]:
    """A state names `turn:ID` or `event:ID`. An event is tied to its turn only by session and text."""
    removed: set[object] = set()
    for state in tables.all("message_states"):
        if not any(state.get(flag) for flag in ("hidden", "excluded", "purged")):
            continue
        named = str(state["message_id"])
        removed.add(named.removeprefix("turn:"))
        if named.startswith("event:") and tables.has("events"):
            for event in tables.rows("SELECT * FROM events WHERE event_id = ?", named.removeprefix("event:")):
                said = parsed(event["payload_json"])
                if isinstance(said, dict):
                    removed |= {
                        (event["session_id"], str(said.get(key, "")).strip()) for key in ("input", "text")
                    }
                    removed |= {str(value) for key, value in said.items() if key.endswith("turn_id")}
    return removed


def _profile(transfer: Transfer, tables: Tables, source: str) -> Iterator[Memory]:
    for fact in tables.all("user_profile_facts"):
        if value := in_words(parsed(fact["value_json"])):
            category, key = (str(fact[name]).replace("_", " ") for name in ("category", "key"))
            yield Memory(
                id=stable_id("hushclaw profile", category, key, value),
                kind="fact",
                text=f"{key}: {value}",
                title=category,
                time=transfer.time(fact["updated"]),
                source=source,
                wing="preference"
                if category.endswith(("preferences", "style", "avoidances"))
                else "personal",
                importance=_PROFILE_IMPORTANCE,
            )
        else:
            transfer.tally.skip("the profile fact is empty", fact["key"])
