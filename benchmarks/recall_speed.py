"""How long a search takes in a large store, beside FTS5's own ranked search on the same texts and questions.

python -m benchmarks.recall_speed DATA_FOLDER WORK_FOLDER [SIZE ...]

Embedding a million turns takes an hour, so the store is the people's turns of the recall sets over and over,
each copy in chats and on days of its own, with the original's vector plus noise. A word is therefore as
common as in the real chats. The stores stay in WORK_FOLDER for the next run.
"""

import argparse
import asyncio
import sqlite3
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.recall import fts5_search, fts5_table
from benchmarks.recall_data import read_chats
from limpet.database import Database
from limpet.memory.recall.meaning import Meaning
from limpet.memory.recall.spaces import Spaces
from limpet.memory.records import Memory
from limpet.memory.store import MemoryStore
from limpet.paths import Paths
from limpet.settings import Settings
from limpet.vault.keys import Keys

YEARS = 5
QUESTIONS = 300


async def fill(store, database, turns, size):
    def copies(start, stop):
        for number in range(start, stop):
            turn, chat = turns[number % len(turns)], number // 24
            said = time.time() - (1 - chat * 24 / size) * YEARS * 365 * 86_400
            yield Memory(kind="turn", text=turn["text"], speaker=turn["speaker"], thread=str(chat), time=said)

    store.add(copies(0, 1))
    await store.index()
    encoder, spaces, random = store.local_encoder, Spaces(database), np.random.default_rng(0)
    space = spaces.find(encoder.name)
    meaning = Meaning(database, space)
    originals = np.array(await encoder.passages([turn["text"][:900] for turn in turns]))
    for start in range(1, size, 5000):
        store.add(copies(start, min(start + 5000, size)))
        waiting = spaces.waiting(space, 5000)
        vectors = originals[[(memory.number - 1) % len(turns) for memory in waiting]]
        vectors += 0.01 * random.standard_normal(vectors.shape, np.float32)
        spaces.store(space, {m: [v] for m, v in zip(waiting, meaning.pack(vectors.tobytes()), strict=True)})
    await store.aclose()


def spread(seconds):
    median, slow = 1000 * np.percentile(seconds, [50, 95])
    return f"median {median:.1f} ms, p95 {slow:.1f} ms"


async def timed(work):
    start = time.perf_counter()
    if asyncio.iscoroutine(started := work()):
        await started
    return time.perf_counter() - start


async def measure(folder, turns, questions, size):
    paths = Paths.discover(folder)
    database = Database(paths.database)
    store = MemoryStore(database, Settings(), Keys(paths), paths)
    if not store.count():
        await fill(store, database, turns, size)
        fts5_table(islice(cycle(turn["text"] for turn in turns), size), folder / "fts5.db").close()
    table = sqlite3.connect(folder / "fts5.db")
    cold = await timed(lambda: store.search("Where did we go on holiday?"))
    ours = [await timed(lambda q=question: store.search(q)) for question in questions]
    theirs = [await timed(lambda q=question: fts5_search(table, q)) for question in questions]
    said = [Memory(kind="turn", text=text, message_id=n) for n, text in enumerate(questions, start=1)]
    adding, in_chat = [], []
    for turn in said:  # As in a chat: the message is stored, searched for, and embedded after the reply.
        adding.append(await timed(lambda t=turn: store.add([t])))
        in_chat.append(await timed(lambda t=turn: store.search(t.text, exclude_messages=[t.message_id])))
        await store.index()
    removing = await timed(lambda: store.remove([said[0].id]))
    store.remove(turn.id for turn in said)
    await store.aclose()
    print(f"{size:,} memories, {paths.database.stat().st_size / 1e6:,.0f} MB")
    print(f"  Limpet: {spread(ours)}; first search of a process {1000 * cold:.0f} ms")
    print(f"  FTS5:   {spread(theirs)}")
    print(f"  adding: {spread(adding)}; then searching: {spread(in_chat)}")
    print(f"  removing {1000 * removing:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("sizes", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    arguments = parser.parse_args()
    chats = read_chats(arguments.data)
    turns = [turn for chat in chats for turn in chat.turns if turn["speaker"] != "assistant"]
    questions = [asked["question"] for chat in chats for asked in chat.questions]
    for size in arguments.sizes:
        sample = questions[:: max(len(questions) // QUESTIONS, 1)]
        asyncio.run(measure(arguments.work / str(size), turns, sample, size))


if __name__ == "__main__":
    main()
