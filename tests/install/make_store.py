"""Makes a small home through the public commands, and keeps it in stores/ with its export.

Run it at each release, and never change what an earlier one left: python -m tests.install.make_store
"""

import os
import shutil
import tarfile
from pathlib import Path

from tests.fakes.command import run, wait_for
from tests.fakes.model_server import Call, ModelServer, Say

STORES = Path(__file__).parent / "stores"
HOME = Path("/tmp/limpet-store")
"""The store names some files by their whole path, so this one tells nothing of who made it."""


def live(model):
    def limpet(*arguments):
        return run(*arguments, cwd=HOME).stdout.strip()

    limpet("setup", "--name", "Noor", "--timezone", "Europe/Lisbon")
    limpet("config", "set", "provider.cost_per_1k_input_tokens", "0.01")
    limpet("config", "set", "provider.cost_per_1k_output_tokens", "0.03")
    (HOME / "SOUL.md").write_text("Be brief, and fond of the sea.\n", encoding="utf-8")
    limpet("remember", "--title", "Spare key", "The spare key is under the blue pot. 鍵は青い鉢の下。")
    limpet("chat", "--session", "home", "I live in Porto. I am allergic to walnuts.")
    call = Call("write_file", {"path": "packing.md", "content": "- tent\n- stove\n"})
    model.script(Say("Writing it.", [call], thinking="A list is wanted."), "The list is in packing.md.")
    limpet("chat", "--session", "trip", "Keep a packing list for the island")
    limpet("grants", "add", "fetch_url", "https://example.org/tides")

    reminder = limpet("jobs", "add", "--cron", "30 8 * * 1", "--say", "Water the ferns")
    task = limpet("jobs", "add", "--at", "2099-03-14T09:00", "--do", "Sum up my week")
    limpet("jobs", "run", reminder)
    model.script("A quiet week.")
    limpet("jobs", "run", task)

    limpet("crab", "new", "Coral", "--interest", "tides")
    call = Call("write_file", {"path": "tides.md", "content": "Two a day.\n"})
    model.script(Say("The moon pulls twice.", [call]), "That is written down.")
    limpet("crab", "run", "Coral", "--cycles", "1")

    # Nobody is there to hear it, so it waits in the outbox.
    limpet("crab", "pause", "Coral")
    limpet("start", "--port", "0")
    limpet("jobs", "add", "--in", "1s", "--say", "Take the bread out")
    wait_for(lambda: "bread" in limpet("jobs", "history"))
    limpet("stop")
    limpet("config", "unset", "server.api_key")


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if Path(member.name).parts[:1] in (("run",), ("limpet.log",)) else member


def main():
    kept = STORES / run("--version").stdout.split()[-1]
    kept.mkdir()
    HOME.mkdir()
    try:
        with ModelServer() as model:
            os.environ.update(model.env(), LIMPET_HOME=str(HOME))
            live(model)
        run("export", kept / "export.tar.gz")
        with tarfile.open(kept / "home.tar.gz", "w:gz") as archive:
            archive.add(HOME, ".", filter=without_owner)
    finally:
        shutil.rmtree(HOME)


if __name__ == "__main__":
    main()
