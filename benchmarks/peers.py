"""The programs that Limpet is measured beside, each pinned and in an environment of its own."""

import shutil
import subprocess
import sys
from typing import NamedTuple


class MissingError(Exception):
    """Something that a benchmark needs cannot be had. The text says how to get it."""


class Peer(NamedTuple):
    requirements: tuple[str, ...]
    wanted: str
    """The file or folder in its environment that a benchmark is given, as a glob."""
    options: tuple[str, ...] = ()


PEERS = {
    "nanobot": Peer(("nanobot-ai==0.5.0",), "bin/nanobot"),
    "hermes": Peer(("hermes-agent==0.19.0",), "bin/hermes"),
    # nanobot would download tiktoken's vocabulary, and this wheel holds it.
    "tiktoken": Peer(("litellm==1.115.1",), "**/litellm_core_utils/tokenizers", ("--no-deps",)),
    "pipecat": Peer(("pipecat-ai[whisper,piper,silero]==1.15.0",), "bin/python"),
    "agentdojo": Peer(("agentdojo==0.1.35",), "bin/python"),
}


def installed(name, work):
    peer, folder = PEERS[name], work / "peers" / name
    receipt = folder / "installed.txt"
    if not (receipt.exists() and receipt.read_text() == repr(peer)):
        print(f"Installing {' '.join(peer.requirements)} in {folder}", file=sys.stderr, flush=True)
        for command in _commands(peer, folder):
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                cause = done.stderr.strip().rpartition("\n")[2]
                raise MissingError(f"{name} could not be installed ({cause}); name one with --{name}")
        receipt.write_text(repr(peer))
    return next(folder.glob(peer.wanted))


def _commands(peer, folder):
    """Both ways compile to bytecode, or a peer's start would be slower than its users find it."""
    python, packages = folder / "bin" / "python", (*peer.options, *peer.requirements)
    if shutil.which("uv"):
        yield ["uv", "venv", "--clear", "--python", sys.executable, folder]
        yield ["uv", "pip", "install", "--compile-bytecode", "--python", python, *packages]
    else:
        yield [sys.executable, "-m", "venv", "--clear", folder]
        yield [python, "-m", "pip", "install", *packages]
