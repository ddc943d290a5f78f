"""From a name to files, and the default's fallback, against a fake hub."""

import asyncio
import json
import os
import subprocess
import sys
import threading
import time

import gguf
import numpy as np
import pytest

from limpet.core.model import ModelError
from limpet.errors import LimpetError
from limpet.models.local import LocalModel, default_model, tryout, weights
from limpet.models.local.default import fetch_default
from limpet.models.local.recipes import SMOLLM2, SMOLLM3
from limpet.models.local.weights import HubName, choose
from limpet.net.hub import HubUnreachableError
from limpet.paths import Paths
from limpet.progress import silent
from limpet.settings import Settings
from tests.fakes.hub import fake_hub

GB = 10**9
FILES = [
    "README.md",
    "M-4B-BF16.gguf",
    "M-4B-IQ4_XS.gguf",
    "M-4B-Q4_K_M.gguf",
    "M-4B-UD-Q4_K_XL.gguf",
    "m-4b.q6_k.gguf",
    "Q8_0/M-4B-Q8_0-00001-of-00002.gguf",
    "Q8_0/M-4B-Q8_0-00002-of-00002.gguf",
    "mmproj-BF16.gguf",
    "mmproj-F16.gguf",
]
SPLIT = FILES[6:8]
DEFAULT_REPO = "unsloth/Qwen3.5-4B-GGUF"


def gguf_repository():
    return {name: b"GGUF" + name.encode() for name in FILES}


def tryout_repository():
    """One attention matrix whose every row holds its own number."""
    rows = np.arange(32, dtype=np.float32).repeat(32)
    data = (rows.view(np.uint32) >> 16).astype("<u2").tobytes()
    entry = {"dtype": "BF16", "shape": [32, 32], "data_offsets": [0, len(data)]}
    header = json.dumps({"__metadata__": {}, "model.layers.0.self_attn.q_proj.weight": entry}).encode()
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "max_position_embeddings": 64,
        "num_hidden_layers": 1,
    }
    rest = {"num_attention_heads": 4, "num_key_value_heads": 4, "rope_theta": 1e4, "rms_norm_eps": 1e-5}
    documents = {
        "config.json": {**sizes, **rest, "model_type": "llama", "bos_token_id": 0, "eos_token_id": 1},
        "tokenizer.json": {"model": {"vocab": {"b": 1, "a": 0}, "merges": ["a b"]}, "added_tokens": []},
        "tokenizer_config.json": {"chat_template": "{{ messages }}"},
    }
    files = {name: json.dumps(document).encode() for name, document in documents.items()}
    return files | {"model.safetensors": len(header).to_bytes(8, "little") + header + data}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.setattr(weights, "total_memory", lambda: 16 * GB)
    with fake_hub(monkeypatch, tmp_path / "cache") as hub:
        hub.repos = {"acme/m": gguf_repository(), tryout.NAME: tryout_repository()}
        yield hub


@pytest.fixture
def paths(hub):
    return Paths.discover()


def a_day_passes(paths):
    os.utime(paths.data / "local-model-refused", (0, time.time() - 25 * 3600))


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("acme/m", ["M-4B-Q4_K_M.gguf"]),
        ("acme/m:q4_k_m", ["M-4B-Q4_K_M.gguf"]),
        ("acme/m:Q6_K", ["m-4b.q6_k.gguf"]),
        ("acme/m:UD-Q4_K_XL", ["M-4B-UD-Q4_K_XL.gguf"]),
        ("acme/m:BF16", ["M-4B-BF16.gguf"]),
        ("acme/m:Q8_0", SPLIT),
        (f"acme/m/{SPLIT[1]}", SPLIT),
        ("acme/m/M-4B-IQ4_XS.gguf", ["M-4B-IQ4_XS.gguf"]),
        ("hf.co/acme/m:IQ4_XS", ["M-4B-IQ4_XS.gguf"]),
        ("https://huggingface.co/acme/m/tree/main", ["M-4B-Q4_K_M.gguf"]),
        ("https://huggingface.co/acme/m/resolve/main/M-4B-BF16.gguf?download=true", ["M-4B-BF16.gguf"]),
    ],
)
def test_a_model_is_named_as_people_copy_it(name, files):
    source = HubName.parse(name)
    assert source.repo == "acme/m"
    assert choose(source, FILES) == (files, "mmproj-F16.gguf")


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("acme/m:Q2_K", "has no Q2_K. It has: BF16, IQ4_XS, Q4_K_M"),
        ("acme/missing", "refuses acme/missing"),
        ("models/typo.gguf", "no model file at"),
        ("~/models/typo.gguf", "no model file at"),
        ("llama3", "no model file at"),
        (tryout.NAME + ":Q4_K_M", "holds no GGUF"),
    ],
)
async def test_a_named_model_is_never_swapped(hub, paths, name, complaint):
    with pytest.raises(ModelError, match=complaint):
        await LocalModel(name, Settings(), paths).profile()
    assert hub.transfers == []


def test_a_repository_is_fetched_once_with_all_its_parts(hub):
    found = weights.fetch("acme/m:Q8_0", silent)
    assert [name for name, _ in hub.transfers] == [*SPLIT, "mmproj-F16.gguf"]
    hub.requests.clear()
    assert weights.fetch("acme/m:Q8_0", silent) == found
    assert hub.requests == []


def test_a_folder_gives_its_model_and_projector(tmp_path):
    for name in ("m-Q4_0.gguf", "mmproj-f16.gguf"):
        (tmp_path / name).write_bytes(b"GGUF")
    found = weights.fetch(str(tmp_path), silent)
    assert (found.files, found.projector) == ((tmp_path / "m-Q4_0.gguf",), tmp_path / "mmproj-f16.gguf")


def test_a_missing_part_is_named(tmp_path):
    (first := tmp_path / "m-00001-of-00002.gguf").write_bytes(b"GGUF")
    with pytest.raises(LimpetError, match="m-00002-of-00002"):
        weights.fetch(str(first), silent)


def test_a_model_larger_than_the_memory_is_not_downloaded(hub, monkeypatch):
    monkeypatch.setattr(weights, "total_memory", lambda: 5)
    with pytest.raises(LimpetError, match="smaller model"):
        weights.fetch("acme/m", silent)
    assert hub.transfers == []


@pytest.mark.parametrize(("memory", "size"), [(2, "0.8B"), (3.8, "2B"), (7.6, "4B"), (64, "4B")])
def test_the_default_leaves_half_the_memory_free(monkeypatch, memory, size):
    monkeypatch.setattr(weights, "total_memory", lambda: memory * GB)
    assert f"-{size}-" in default_model().name
    assert default_model().size_bytes < 0.56 * memory * GB


def test_a_refused_default_gives_the_try_out_and_then_needs_no_network(hub, paths):
    assert fetch_default(paths, silent).name == tryout.NAME
    hub.requests.clear()
    assert fetch_default(paths, silent).name == tryout.NAME
    assert hub.requests == []


def test_the_model_is_named_for_what_will_answer(hub, paths):
    model = LocalModel(None, Settings(), paths)
    fetch_default(paths, silent)
    assert model.name == f"local:{tryout.NAME}"
    hub.repos[DEFAULT_REPO] = gguf_repository()
    a_day_passes(paths)
    fetch_default(paths, silent)
    assert model.name == f"local:{DEFAULT_REPO}:Q4_K_M"


def test_an_outage_on_the_first_run_is_an_error_not_a_downgrade(hub, paths):
    hub.status = 503
    with pytest.raises(HubUnreachableError):
        fetch_default(paths, silent)


def test_the_try_out_carries_on_offline(hub, paths):
    fetch_default(paths, silent)
    a_day_passes(paths)
    hub.status = 503
    assert fetch_default(paths, silent).name == tryout.NAME


def test_the_confirmed_default_and_no_other_is_picked_up_later(hub, paths, monkeypatch, caplog):
    fetch_default(paths, silent)
    hub.repos[DEFAULT_REPO] = hub.repos["unsloth/Qwen3.5-2B-GGUF"] = gguf_repository()
    monkeypatch.setattr(weights, "total_memory", lambda: 4 * GB)
    a_day_passes(paths)
    assert fetch_default(paths, silent).name == f"{DEFAULT_REPO}:Q4_K_M"
    assert "replaces the try-out" in caplog.text


def test_a_repository_that_lists_but_refuses_its_files_promises_nothing(hub, paths, caplog):
    fetch_default(paths, silent)
    hub.repos[DEFAULT_REPO] = gguf_repository()
    hub.gated.add(DEFAULT_REPO)
    a_day_passes(paths)
    assert fetch_default(paths, silent).name == tryout.NAME
    assert caplog.text == ""


def test_conversion_interleaves_the_halves_of_each_head(hub, paths):
    (tensor,) = gguf.GGUFReader(SMOLLM2.fetch(paths, silent).files[0]).tensors
    rows = gguf.dequantize(tensor.data, tensor.tensor_type)[:, 0].round().tolist()
    assert (tensor.name, rows[:10]) == ("blk.0.attn_q.weight", [0, 4, 1, 5, 2, 6, 3, 7, 8, 12])


async def test_smollm3_is_converted_from_its_originals_when_it_is_named(hub, paths):
    files = tryout_repository()
    tokenizer = {
        "model": {"vocab": {"a": 0, "b": 1}, "merges": [["a", "b"]]},
        "added_tokens": [{"id": 2, "content": "<tool_call>", "special": False}],
    }
    first = files.pop("model.safetensors")
    hub.repos[SMOLLM3.name] = files | {
        "config.json": files["config.json"].replace(b"llama", b"smollm3"),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": b"{}",
        "chat_template.jinja": b"{{ tools }}",
        "model-00001-of-00002.safetensors": first,
        "model-00002-of-00002.safetensors": first.replace(b"q_proj", b"k_proj"),
    }
    heard = []
    (file,) = (await LocalModel(SMOLLM3.name, Settings(), paths, heard.append)._fetch()).files
    converted = gguf.GGUFReader(file)
    assert [each.tensor_type.name for each in converted.tensors] == ["Q4_0", "Q8_0"]
    assert [
        converted.fields[f"tokenizer.{key}"].contents()
        for key in ("ggml.token_type", "ggml.merges", "chat_template")
    ] == [
        [gguf.TokenType.NORMAL, gguf.TokenType.NORMAL, gguf.TokenType.USER_DEFINED],
        ["a b"],
        "{{ tools }}",
    ]
    assert heard[-1].done == heard[-1].total
    assert list(paths.cache.rglob("*.safetensors")) == []


async def test_cancelling_returns_at_once_and_ends_the_download(hub, paths):
    hub.repos["acme/m"]["M-4B-Q4_K_M.gguf"] = bytes(4 << 20)
    hub.stall_after = 1 << 20
    seen, loop, stalled = [], asyncio.get_running_loop(), asyncio.Event()

    def report(progress):
        seen.append(threading.current_thread())
        if progress.done == hub.stall_after:
            loop.call_soon_threadsafe(stalled.set)

    loading = asyncio.create_task(LocalModel("acme/m", Settings(), paths, report).profile())
    await stalled.wait()
    loading.cancel()
    with pytest.raises(asyncio.CancelledError):
        await loading
    hub.release.set()
    seen[0].join()
    assert [file.suffix for file in paths.cache.glob("models/acme/m/*") if file.stat().st_size] == [".part"]


def test_importing_loads_nothing_heavy():
    code = "import sys, limpet.models.local; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"numpy", "gguf", "xllamacpp", "huggingface_hub", "aiohttp", "psutil"}
