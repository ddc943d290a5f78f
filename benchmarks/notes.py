"""What note files, learning and forgetting cost as the store grows: `python -m benchmarks.notes`."""

import asyncio
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path

from limpet.home import Home
from limpet.memory.notes.scanning import scanner
from limpet.memory.records import Memory
from limpet.paths import Paths

NOTES_PER_DAY = 30


def milliseconds(work: Callable[[], object], runs: int = 5) -> float:
    """The median, in processor time."""
    taken = []
    for _ in range(runs):
        started = time.process_time()
        work()
        taken.append(1000 * (time.process_time() - started))
    return statistics.median(taken)


def made_up_notes(count: int) -> list[Memory]:
    dice = random.Random(0)
    words = ["".join(dice.choices("abcdefghilmnoprstu", k=dice.randint(3, 9))) for _ in range(20_000)]
    return [
        Memory(
            kind="note",
            text=" ".join(dice.choices(words, k=20)),
            time=time.time() - 86_400 * n / NOTES_PER_DAY,
        )
        for n in range(count)
    ]


async def measure(folder: Path, count: int) -> dict[str, float]:
    (folder / "limpet.toml").write_text('[memory]\nembed_provider = "none"\n')
    async with aclosing(Home(Paths.discover(folder))) as home:
        keeper, notes = home.parts().keeper, made_up_notes(count)
        cities = iter(["Lisbon", "Porto", "Braga", "Faro", "Evora"])

        def sync_with_scan() -> None:
            scanner.cache_clear()
            keeper.sync()

        return {
            "keep them all": milliseconds(lambda: keeper.keep(notes), runs=1),
            "sync, with a scan": milliseconds(sync_with_scan),
            "sync, between scans": milliseconds(keeper.sync),
            "remember a move": milliseconds(lambda: keeper.remember(f"I moved to {next(cities)}")),
            "forget": milliseconds(lambda: keeper.forget(notes.pop())),
        }


def main() -> None:
    for count in map(int, sys.argv[1:] or (100, 1000, 10_000)):
        with tempfile.TemporaryDirectory() as folder:
            figures = asyncio.run(measure(Path(folder), count))
        print(f"{count:,} notes:", "; ".join(f"{name} {value:,.1f} ms" for name, value in figures.items()))


if __name__ == "__main__":
    main()
