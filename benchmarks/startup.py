"""Whole-process time for --help and for one message, beside nanobot and Hermes."""

import random
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import REPLY, Limpet, arguments, medians, programs, sentence, show
from tests.fakes.model_server import ModelServer


def main():
    options = arguments(__doc__)
    with tempfile.TemporaryDirectory() as scratch, ModelServer(default=REPLY) as server:
        everyone = programs(options, Path(scratch), server)
        show(
            "--help",
            medians(options.runs, {each.name: partial(each.run, "--help") for each in everyone}),
            "s",
            3,
        )

        full, dice = Limpet(Path(scratch) / "full", server), random.Random(2)
        full.fill(10_000)
        actions = {"Limpet with 10,000 memories": lambda: full.say(f"Is it true that {sentence(dice)}")}
        actions |= {each.name: partial(each.say, "hello") for each in everyone}
        show("One message", medians(options.runs, actions), "s", 3)


if __name__ == "__main__":
    main()
