"""How well `limpet route` sorts HWU64's requests, and how quickly.

    python -m benchmarks.routing DATA_FOLDER

The examples and thresholds were tuned on the rows whose text has an even CRC-32; the rest are held out.
A request is routed wrongly when it gets any specialist but the one that `expected` names, so a request
to skip a track counts against `system`. The lenient count lets `system` have the other audio intents.
The requests have no closing marks, so the held-out ones are also sent with a question mark or a full stop.
"""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

OTHER_AUDIO = ("music_", "play_radio", "play_podcasts", "play_audiobook")
SETTINGS = {"encoder": "", "keywords": '[memory]\nembed_provider = "none"\n'}
QUESTION = re.compile(
    r"(wh(at|o|en|ere|y|ich)|how|is|are|am|do|does|did|can|could|will|would|should|have|has)\b"
)


def expected(intent):
    if intent.startswith(("calendar_", "email_")):
        return "calendar"
    return "system" if intent.startswith("audio_volume_") or intent == "play_music" else None


def route(home, texts):
    started = time.perf_counter()
    output = subprocess.run(
        [sys.executable, "-m", "limpet", "route", "--json", "-"],
        input="".join(f"{text}\n" for text in texts),
        env=os.environ | {"LIMPET_HOME": home},
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout
    return [json.loads(line)["agent"] for line in output.splitlines()], time.perf_counter() - started


def summary(routed):
    def found(name):
        agents = [agent for intent, agent in routed if expected(intent) == name]
        return agents.count(name) / len(agents)

    wrong = [(intent, agent) for intent, agent in routed if agent not in (None, expected(intent))]
    fair = sum(agent == "system" and intent.startswith(OTHER_AUDIO) for intent, agent in wrong)
    return (
        f"calendar {found('calendar'):.1%}, system {found('system'):.1%}, "
        f"wrong {len(wrong) / len(routed):.2%} (lenient {(len(wrong) - fair) / len(routed):.2%})"
    )


def marked(text):
    return text.rstrip(" ?.!") + ("?" if QUESTION.match(text.lower()) else ".")


def main(data):
    with (data / "intents.csv").open(encoding="utf-8", newline="") as file:
        rows = [(row["intent"], row["text"]) for row in csv.DictReader(file)]
    tuned_on, held_out = ([row for row in rows if zlib.crc32(row[1].encode()) % 2 == odd] for odd in (0, 1))
    parts = {
        "tuned on": tuned_on,
        "held out": held_out,
        "held out, with closing marks": [(intent, marked(text)) for intent, text in held_out],
    }
    texts = [text for part in parts.values() for _, text in part]
    for method, settings in SETTINGS.items():
        with tempfile.TemporaryDirectory() as home:
            Path(home, "limpet.toml").write_text(settings)
            route(home, [])  # Downloads and fits, the first time.
            _, start_up = route(home, ["hello"])
            agents, seconds = route(home, texts)
        print(f"{method}: {1000 * seconds / len(texts):.1f} ms a request; {start_up:.2f} s for one alone")
        rest = iter(agents)
        for name, part in parts.items():
            print(f"  {name}, {len(part)} rows: {summary([(intent, next(rest)) for intent, _ in part])}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
