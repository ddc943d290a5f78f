"""llama.cpp's server as a program of its own, so that a crash or an idle spell frees all its memory.

It reads one line of JSON, answers with its address, and serves until its standard input closes,
which the operating system sees to however the parent ends.
"""

import json
import os
import sys
import threading
from typing import Any

import xllamacpp


def main() -> None:
    order = json.loads(sys.stdin.buffer.readline())
    watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    watcher.start()
    if sys.platform == "linux":
        # Loading holds the GIL, so the watcher cannot act. The signal for a closed pipe is fatal by itself.
        import fcntl

        fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what llama.cpp prints belongs in the log
    server = xllamacpp.Server(_parameters(order))
    print(server.listening_address, file=answers, flush=True)
    watcher.join()


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def _parameters(order: dict[str, Any]) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path = order["model"]
    params.mmproj.path = order["projector"]
    params.n_ctx = order["window"]
    for name, value in order["sampling"].items():
        setattr(params.sampling, name, value)

    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [order["key"]]
    params.cors_origins = ""
    params.cors_credentials = False
    params.ui = False
    params.endpoint_slots = False
    params.offline = True
    params.verbosity = 1  # errors only

    # When a side call takes the one slot, the chat's prompt moves to this cache, and back afterwards.
    params.n_parallel = 1
    params.cache_ram_mib = order["cache_mib"]
    params.n_ctx_checkpoints = 4  # tens of megabytes each for a recurrent model; the default is 32
    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    params.prefill_assistant = False
    params.warmup = False
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = order["threads"]
    return params


if __name__ == "__main__":
    main()
